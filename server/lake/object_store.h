// The files of one table, wherever they are kept.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace freshet {

// For one thread. Names are relative to the table, and a failure throws SqlError.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  // Gives `visit` names within `folder` ("" or "name/") that sort after `after`, in any order,
  // until it returns false. What is listed is durable. A subfolder comes as its name or as its
  // files'.
  virtual void List(const std::string& folder, const std::string& after,
                    const std::function<bool(std::string_view)>& visit) = 0;

  // Nothing if there is no such file. Throws if it is longer than the limit.
  virtual std::optional<std::string> Read(const std::string& name, size_t limit_bytes) = 0;

  // Fewer bytes at the file's end. A negative offset counts from there.
  virtual std::string ReadRange(const std::string& name, int64_t offset, size_t bytes) = 0;

  // Durably, under a name that has never been used. A failure may leave a part of it.
  virtual void Put(const std::string& name, std::string_view bytes) = 0;

  // Durably and all at once, or false if another writer has the name. After a failure it may be
  // there or not, and may yet appear.
  virtual bool PutIfAbsent(const std::string& name, std::string_view bytes) = 0;

  // Tries for half a second at most, even after a cancellation, and never throws.
  virtual void Discard(const std::string& name) = 0;
};

}  // namespace freshet
