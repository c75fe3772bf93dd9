// A run is an immutable, sorted set of changes to one keyspace: the unit that is written, logged
// and merged in place of single rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

namespace freshet::storage {

class Run;
using RunPtr = std::shared_ptr<const Run>;

size_t RunBytes(const Run& run);

// Collects changes in any order of keys. Changes to one key take effect in the order given.
class RunBuilder {
 public:
  RunBuilder();
  RunBuilder(RunBuilder&&) noexcept;
  RunBuilder& operator=(RunBuilder&&) noexcept;
  ~RunBuilder();

  void Put(std::string_view key, std::string_view value);
  void Delete(std::string_view key);

  // Adds to the bag (bag.h) under `key`. A key whose weights all cancel is absent.
  void Append(std::string_view key, std::string_view row, int64_t weight);
  void AppendBag(std::string_view key, std::string_view bag);

  bool empty() const;
  size_t bytes() const;

  // Leaves the builder empty and holding no memory.
  RunPtr Finish();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet::storage
