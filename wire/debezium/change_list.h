// What the readers of both encodings share: the kinds of event, and all of an Upserts but its
// columns.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "sql/types/sql_error.h"
#include "sql/types/upserts.h"

namespace freshet {

// What Debezium sends for a large value that an update left alone, which PostgreSQL does not log.
inline constexpr std::string_view kUnavailableValue = "__debezium_unavailable_value";

enum class ChangeOp : uint8_t { kRead, kCreate, kUpdate, kDelete, kTruncate, kMessage };

// Throws SqlError if it is none of Debezium's.
ChangeOp ParseChangeOp(std::string_view op);

// Why a message is broken.
SqlError NotAChangeEvent();
SqlError NoRowAfter();
SqlError NoKeyToDelete();
SqlError KeyLacksColumn(std::string_view column);

class ChangeList {
 public:
  // An event's `lsn` is its place in the upstream's log, which the halves of a change of key share.
  void AddDelete(std::optional<int64_t> lsn);

  // `replaces_key` says that it takes the place of the row that was just deleted.
  void AddUpsert(bool replaces_key);

  // Of the last row.
  void Keep(uint32_t column);

  bool ends_with_delete() const { return !weights_.empty() && weights_.back() < 0; }
  bool JustDeletedAt(std::optional<int64_t> lsn) const {
    return ends_with_delete() && lsn == delete_lsn_;
  }

  size_t size() const { return weights_.size(); }
  size_t bytes() const { return size() * sizeof(int64_t) + kept_.size() * sizeof(KeptValue); }

  // Leaves the list empty.
  Upserts Finish(std::vector<Column> columns);

 private:
  std::vector<int64_t> weights_;
  std::vector<KeptValue> kept_;
  std::optional<int64_t> delete_lsn_;
  bool replaces_key_ = false;
};

}  // namespace freshet
