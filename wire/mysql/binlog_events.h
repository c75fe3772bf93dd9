// The events of MySQL's and MariaDB's binlogs. What is parsed points into the event's bytes, and
// damage throws XX001.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace freshet::mysql {

enum class EventType : uint8_t {
  kQuery = 2,
  kRotate = 4,
  kFormatDescription = 15,
  kXid = 16,
  kExecuteLoad = 18,
  kTableMap = 19,
  kWriteRowsV1 = 23,
  kUpdateRowsV1 = 24,
  kDeleteRowsV1 = 25,
  kIncident = 26,
  kHeartbeat = 27,
  kWriteRows = 30,
  kUpdateRows = 31,
  kDeleteRows = 32,
  kXaPrepare = 38,
  kPartialUpdateRows = 39,
  kTransactionPayload = 40,
  kHeartbeatV2 = 41,

  // MariaDB's.
  kGtid = 162,
  kCompressedQuery = 165,
  kCompressedWriteRows = 166,
  kCompressedUpdateRows = 167,
  kCompressedDeleteRows = 168,
};

inline constexpr size_t kEventHeaderBytes = 19;
inline constexpr uint32_t kFirstEventOffset = 4;
inline constexpr uint64_t kMaxEventBytes = uint64_t{1} << 30;  // The servers' own limit.

struct Event {
  // The checksum must be off already. The header's size still counts it.
  static Event Parse(std::string_view bytes);

  std::string_view body() const { return bytes.substr(kEventHeaderBytes); }

  std::string_view bytes;
  uint32_t timestamp = 0;
  EventType type{};
  uint32_t size = 0;
  uint32_t end_offset = 0;  // In its file, modulo 2^32.
  bool is_in_file = false;  // Or else the server made it up for this connection.
};

// Whether an event of an unknown type, or of none above, can be passed over.
bool IsHarmless(const Event& event);

struct Rotation {
  uint64_t offset = 0;
  std::string_view file;
};
Rotation ParseRotation(const Event& event);

// What begins each group of events in MariaDB.
struct GroupStart {
  bool is_standalone = false;  // One statement, with no commit after it.
  bool is_tentative = false;   // The start or the rollback of a two-phase ALTER.
  bool is_xa = false;          // It ends with a kXaPrepare.
};
GroupStart ParseGroupStart(const Event& event);

bool CommitsInOnePhase(const Event& event);  // Of a kXaPrepare.

inline bool IsQuery(EventType type) {
  return type == EventType::kQuery || type == EventType::kCompressedQuery ||
         type == EventType::kExecuteLoad;
}

struct QueryEvent {
  std::string_view database;
  std::string_view text;
  uint64_t sql_mode = 0;
  unsigned client_collation = 0;
};
QueryEvent ParseQuery(const Event& event, std::string& scratch);

enum class PackedType : uint8_t {
  kTiny = 1,
  kShort = 2,
  kLong = 3,
  kFloat = 4,
  kDouble = 5,
  kNull = 6,
  kOldTimestamp = 7,
  kLongLong = 8,
  kInt24 = 9,
  kDate = 10,
  kOldTime = 11,
  kOldDatetime = 12,
  kYear = 13,
  kVarchar = 15,
  kBit = 16,
  kTimestamp = 17,
  kDatetime = 18,
  kTime = 19,
  kCompressedBlob = 140,
  kCompressedVarchar = 141,
  kVector = 242,
  kJson = 245,
  kDecimal = 246,
  kEnum = 247,
  kSet = 248,
  kBlob = 252,
  kString = 254,
  kGeometry = 255,
};

// How a column's values lie in a row.
struct PackedColumn {
  PackedType type{};
  uint8_t prefix_bytes = 0;  // Of each value's length. If 0, all have `value_bytes`.
  uint8_t value_bytes = 0;
  uint8_t precision = 0;  // Of a decimal.
  uint8_t scale = 0;      // Of a decimal, or of seconds.
};

// Of a table map or of rows.
uint64_t TableIdOf(const Event& event);

struct MappedTable {
  std::string_view database;
  std::string_view name;
  std::string_view description;  // For ParseMappedColumns.
};
MappedTable ParseTableMap(const Event& event);

struct MappedColumns {
  std::vector<PackedColumn> columns;
  std::vector<std::string> names;  // Only with binlog_row_metadata = FULL.
};
MappedColumns ParseMappedColumns(std::string_view description);

enum class RowChange : uint8_t { kNone, kInsert, kUpdate, kDelete };
RowChange RowChangeOf(EventType type);

struct RowsEvent {
  RowChange change = RowChange::kNone;
  size_t column_count = 0;
  bool is_partial = false;  // Its JSON values may be differences, which RowImage cannot read.
  std::string_view before_columns;  // Bitmaps of those that each image has.
  std::string_view after_columns;
  std::string_view images;
};
RowsEvent ParseRows(const Event& event, std::string& scratch);

}  // namespace freshet::mysql
