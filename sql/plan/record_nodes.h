// The plan nodes over logs of records, in which order counts and a null value is a row of its own.
// A table is such a log too: each record replaces its key's last. Times are in milliseconds.
//
// Their plans are made ready to run, and the optimizer leaves them as they are. Every input and
// output starts with the columns of record_head. Only the dataflow runs them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/functions/record_aggregate.h"
#include "sql/plan/relation_id.h"

namespace freshet {

namespace record_head {
inline constexpr uint32_t kTime = 0;       // bigint, never NULL or negative
inline constexpr uint32_t kDeleted = 1;    // boolean, never NULL
inline constexpr uint32_t kHeaders = 2;    // Passed on from the record that causes an output.
inline constexpr uint32_t kPartition = 3;  // integer; likewise
inline constexpr uint32_t kWidth = 4;
}  // namespace record_head

// After its head, each input of a join has `keys` columns to match by, then `own_keys` columns if
// it is a table whose key those are not, and then its values. The result has the head, the matched
// keys or for kForeignKey the left input's own, and then both inputs' values.
struct RecordJoin {
  // The numbers are stored: add, never renumber.
  enum class Kind : uint8_t { kStreamTable = 0, kStreams = 1, kTables = 2, kForeignKey = 3 };

  bool operator==(const RecordJoin&) const = default;
  bool takes_time_order() const { return kind <= Kind::kStreams; }
  uint32_t OwnKeys(size_t side) const {
    return side == (kind == Kind::kForeignKey ? 0 : 1) ? own_keys : 0;
  }
  uint32_t FirstValue(size_t side) const { return record_head::kWidth + keys + OwnKeys(side); }
  uint32_t ResultKeys() const { return kind == Kind::kForeignKey ? own_keys : keys; }

  Kind kind = Kind::kStreamTable;
  uint32_t keys = 1;  // Only the first can be NULL.
  uint32_t own_keys = 0;
  bool keeps_left = false;
  bool keeps_right = false;

  // Of kStreams.
  int64_t before = 0;
  int64_t after = 0;
  int64_t grace = 0;
  bool waits = false;  // A row without a match is given after the grace, and not at once.
};

struct RecordWindow {
  bool operator==(const RecordWindow&) const = default;
  bool is_session() const { return advance == 0; }

  int64_t size = 0;  // Or the gap of a session.
  int64_t advance = 0;
  int64_t grace = 0;
  bool gives_once = false;  // When it closes.

  // A key's records share a partition, whose time alone then closes its windows.
  bool closes_by_partition = false;

  // For the list of late rows.
  RelationId origin{};
  std::vector<std::string> key_names;
};

// Its input has the keys after the head, none NULL, and may take rows back. It gives a table: the
// head, the keys, a window's start and end, and the calls.
struct RecordGroups {
  bool operator==(const RecordGroups&) const = default;

  uint32_t keys = 1;
  std::vector<RecordCall> calls;
  std::optional<RecordWindow> window;
};

// The key of a table. If it `lasts`, the first of its columns is a window's end, and it is
// forgotten when a record comes that is so much later than that.
struct TableKey {
  bool operator==(const TableKey&) const = default;

  std::vector<uint32_t> columns;
  std::optional<int64_t> lasts;
};

// Gives each key's last record of a step, and a tombstone only where it has given a value.
struct NetRecords {
  bool operator==(const NetRecords&) const = default;

  TableKey key;
};

// Turns a table's records into changes of its rows.
struct LatestRows {
  bool operator==(const LatestRows&) const = default;

  TableKey key;
  bool takes_new_head = false;  // A row that is taken back has the head of what replaces it.
};

struct Records {
  bool operator==(const Records&) const = default;

  std::variant<RecordJoin, RecordGroups, NetRecords, LatestRows> kind;
};

// For EXPLAIN: its line, the names of its columns, and what it keeps.
std::string DescribeRecords(const Records& node, std::span<const std::vector<std::string>> inputs,
                            std::vector<std::string>& columns);
std::string_view StateOfRecords(const Records& node, bool& ends);

}  // namespace freshet
