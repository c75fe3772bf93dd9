#include "wire/mysql/binlog_events.h"

#include <fmt/core.h>
#include <zlib.h>

#include "sql/types/sql_error.h"
#include "wire/mysql/byte_reader.h"
#include "wire/mysql/packed_values.h"

namespace freshet::mysql {
namespace {

constexpr size_t kTableIdBytes = 6;
constexpr size_t kFlagsOffset = 17;
constexpr uint64_t kMaxMappedColumns = 4096;  // The servers' own limit.

uint16_t FlagsOf(std::string_view event) {
  return static_cast<uint16_t>(ByteReader(event.substr(kFlagsOffset)).Little(2));
}

// MariaDB's log_bin_compress.
std::string_view Inflate(std::string_view bytes, std::string& scratch) {
  ByteReader in(bytes);
  uLongf size = in.Big(in.Byte() & 7);
  if (size > kMaxEventBytes) ThrowDamaged("it would inflate beyond 1 GB");
  scratch.resize(size);
  if (uncompress(reinterpret_cast<Bytef*>(scratch.data()), &size,
                 reinterpret_cast<const Bytef*>(in.rest().data()), in.rest().size()) != Z_OK)
    ThrowDamaged("it does not inflate");
  return {scratch.data(), size};
}

// The variables have no lengths, but the servers write these before any others.
void ReadStatusVariables(ByteReader in, QueryEvent& query) {
  enum Code : uint8_t { kFlags = 0, kSqlMode = 1, kIncrement = 3, kCharset = 4, kCatalog = 6 };
  while (!in.empty()) {
    switch (in.Byte()) {
      case kFlags:
      case kIncrement:
        in.Take(4);
        break;
      case kSqlMode:
        query.sql_mode = in.Little(8);
        break;
      case kCatalog:
        in.Take(in.Byte());
        break;
      case kCharset:
        query.client_collation = static_cast<unsigned>(in.Little(2));
        return;
      default:
        return;
    }
  }
}

PackedColumn FixedColumn(PackedType type, size_t bytes) {
  return {.type = type, .value_bytes = static_cast<uint8_t>(bytes)};
}

PackedColumn StringColumn(PackedType type, uint64_t most_bytes) {
  return {.type = type, .prefix_bytes = static_cast<uint8_t>(most_bytes > 255 ? 2 : 1)};
}

PackedColumn TemporalColumn(PackedType type, size_t whole_bytes, uint8_t scale) {
  if (scale > kMaxTimePrecision) ThrowDamaged("a time has too many decimals");
  PackedColumn column = FixedColumn(type, whole_bytes + (scale + 1) / 2);
  column.scale = scale;
  return column;
}

PackedColumn DecimalColumn(ByteReader& metadata) {
  PackedColumn column{.type = PackedType::kDecimal};
  column.precision = metadata.Byte();
  column.scale = metadata.Byte();
  column.value_bytes = static_cast<uint8_t>(PackedDecimalBytes(column.precision, column.scale));
  return column;
}

// CHAR, ENUM and SET share a code. Two bits of the real one hold the top of a long CHAR's size.
PackedColumn CharColumn(ByteReader& metadata) {
  const uint8_t first = metadata.Byte();
  const uint8_t size = metadata.Byte();
  const auto type = static_cast<PackedType>(first | 0x30);
  if (type != PackedType::kEnum && type != PackedType::kSet)
    return StringColumn(PackedType::kString, size | ((first & 0x30) ^ 0x30) << 4);
  if (size == 0 || size > 8) ThrowDamaged("an ENUM or a SET has no valid size");
  return FixedColumn(type, size);
}

PackedColumn ReadPackedColumn(PackedType type, ByteReader& metadata) {
  switch (type) {
    case PackedType::kNull:
      return FixedColumn(type, 0);
    case PackedType::kTiny:
    case PackedType::kYear:
      return FixedColumn(type, 1);
    case PackedType::kShort:
      return FixedColumn(type, 2);
    case PackedType::kInt24:
    case PackedType::kDate:
      return FixedColumn(type, 3);
    case PackedType::kLong:
      return FixedColumn(type, 4);
    case PackedType::kLongLong:
      return FixedColumn(type, 8);
    case PackedType::kFloat:
    case PackedType::kDouble:
      metadata.Byte();
      return FixedColumn(type, type == PackedType::kFloat ? 4 : 8);
    case PackedType::kTime:
      return TemporalColumn(type, 3, metadata.Byte());
    case PackedType::kTimestamp:
      return TemporalColumn(type, 4, metadata.Byte());
    case PackedType::kDatetime:
      return TemporalColumn(type, 5, metadata.Byte());
    case PackedType::kBit: {
      const bool has_odd_bits = metadata.Byte() > 0;
      const size_t bytes = metadata.Byte() + size_t{has_odd_bits};
      if (bytes > 8) ThrowDamaged("a BIT is too long");
      return FixedColumn(type, bytes);
    }
    case PackedType::kDecimal:
      return DecimalColumn(metadata);
    case PackedType::kVarchar:
    case PackedType::kCompressedVarchar:
      return StringColumn(type, metadata.Little(2));
    case PackedType::kString:
      return CharColumn(metadata);
    case PackedType::kBlob:
    case PackedType::kCompressedBlob:
    case PackedType::kGeometry:
    case PackedType::kJson:
    case PackedType::kVector: {
      const uint8_t prefix_bytes = metadata.Byte();
      if (prefix_bytes == 0 || prefix_bytes > 4) ThrowDamaged("a BLOB has no valid size");
      return {.type = type, .prefix_bytes = prefix_bytes};
    }
    default:  // The old times among them, whose size MariaDB does not log.
      throw SqlError(SqlState::kFeatureNotSupported,
                     fmt::format("the binlog has a column of type {}, which cannot be read",
                                 static_cast<int>(type)));
  }
}

}  // namespace

void ThrowDamaged(std::string_view cause) {
  throw SqlError(SqlState::kDataCorrupted, fmt::format("a binlog event is damaged: {}", cause));
}

Event Event::Parse(std::string_view bytes) {
  constexpr uint16_t kArtificial = 0x20;
  ByteReader in(ByteReader(bytes).Take(kEventHeaderBytes));
  Event event{.bytes = bytes};
  event.timestamp = static_cast<uint32_t>(in.Little(4));
  event.type = static_cast<EventType>(in.Byte());
  in.Take(4);  // The id of the server that first wrote it.
  event.size = static_cast<uint32_t>(in.Little(4));
  event.end_offset = static_cast<uint32_t>(in.Little(4));
  const bool is_heartbeat =
      event.type == EventType::kHeartbeat || event.type == EventType::kHeartbeatV2;
  const bool is_repeated = event.type == EventType::kFormatDescription && event.end_offset == 0;
  event.is_in_file = (FlagsOf(bytes) & kArtificial) == 0 && !is_heartbeat && !is_repeated;
  return event;
}

bool IsHarmless(const Event& event) {
  constexpr uint16_t kIgnorable = 0x80;
  // Stops, what goes with a statement (its variables, its text, a loaded file), GTIDs and their
  // lists, group replication's bookkeeping, checkpoints and the start of encryption.
  constexpr std::string_view kTypes =
      "\x03\x05\x09\x0b\x0d\x0e\x11\x1c\x1d\x21\x22\x23\x24\x25\x2a"
      "\xa0\xa1\xa3\xa4";
  return kTypes.find(static_cast<char>(event.type)) != std::string_view::npos ||
         (FlagsOf(event.bytes) & kIgnorable) != 0;
}

Rotation ParseRotation(const Event& event) {
  ByteReader in(event.body());
  const uint64_t offset = in.Little(8);
  return {offset, in.rest()};
}

GroupStart ParseGroupStart(const Event& event) {
  constexpr uint8_t kStandalone = 1;
  constexpr uint8_t kHasCommitId = 2;
  constexpr uint8_t kPreparesXa = 64;
  constexpr uint8_t kHasXid = kPreparesXa | 128;
  constexpr uint8_t kStartsOrUndoesAlter = 2 | 8;
  ByteReader in(event.body());
  in.Take(12);  // The sequence number and the domain.
  const uint8_t flags = in.Byte();
  if ((flags & kHasCommitId) != 0) in.Take(8);
  const uint8_t more_flags = (flags & kHasXid) != 0 || in.empty() ? 0 : in.Byte();
  return {.is_standalone = (flags & kStandalone) != 0,
          .is_tentative = (more_flags & kStartsOrUndoesAlter) != 0,
          .is_xa = (flags & kPreparesXa) != 0};
}

bool CommitsInOnePhase(const Event& event) { return ByteReader(event.body()).Byte() != 0; }

QueryEvent ParseQuery(const Event& event, std::string& scratch) {
  ByteReader in(event.body());
  in.Take(8);  // The thread and the duration.
  const uint8_t database_bytes = in.Byte();
  in.Take(2);  // The error code.
  const uint64_t variables_bytes = in.Little(2);
  if (event.type == EventType::kExecuteLoad) in.Take(13);
  QueryEvent query;
  ReadStatusVariables(ByteReader(in.Take(variables_bytes)), query);
  query.database = in.Take(database_bytes);
  in.Take(1);
  query.text = event.type == EventType::kCompressedQuery ? Inflate(in.rest(), scratch) : in.rest();
  return query;
}

uint64_t TableIdOf(const Event& event) { return ByteReader(event.body()).Little(kTableIdBytes); }

MappedTable ParseTableMap(const Event& event) {
  ByteReader in(event.body());
  in.Take(kTableIdBytes + 2);
  MappedTable table;
  table.database = in.Take(in.Packed());
  in.Take(1);
  table.name = in.Take(in.Packed());
  in.Take(1);
  table.description = in.rest();
  return table;
}

MappedColumns ParseMappedColumns(std::string_view description) {
  constexpr uint8_t kNamesField = 4;
  ByteReader in(description);
  const std::string_view types = in.Take(in.Packed());
  if (types.empty() || types.size() > kMaxMappedColumns) ThrowDamaged("it has no valid width");
  ByteReader metadata(in.Take(in.Packed()));
  MappedColumns mapped;
  mapped.columns.reserve(types.size());
  for (const char type : types)
    mapped.columns.push_back(ReadPackedColumn(static_cast<PackedType>(type), metadata));
  in.Bitmap(types.size());  // Of those that may be NULL.
  while (!in.empty()) {
    const uint8_t kind = in.Byte();
    ByteReader field(in.Take(in.Packed()));
    while (kind == kNamesField && !field.empty())
      mapped.names.emplace_back(field.Take(field.Packed()));
  }
  if (!mapped.names.empty() && mapped.names.size() != types.size())
    ThrowDamaged("it names only some columns");
  return mapped;
}

RowChange RowChangeOf(EventType type) {
  switch (type) {
    case EventType::kWriteRowsV1:
    case EventType::kWriteRows:
    case EventType::kCompressedWriteRows:
      return RowChange::kInsert;
    case EventType::kUpdateRowsV1:
    case EventType::kUpdateRows:
    case EventType::kPartialUpdateRows:
    case EventType::kCompressedUpdateRows:
      return RowChange::kUpdate;
    case EventType::kDeleteRowsV1:
    case EventType::kDeleteRows:
    case EventType::kCompressedDeleteRows:
      return RowChange::kDelete;
    default:
      return RowChange::kNone;
  }
}

RowsEvent ParseRows(const Event& event, std::string& scratch) {
  const bool is_compressed = event.type >= EventType::kCompressedWriteRows;
  ByteReader in(event.body());
  in.Take(kTableIdBytes + 2);
  if (event.type >= EventType::kWriteRows && !is_compressed) in.Take(in.Little(2) - 2);
  RowsEvent rows{.change = RowChangeOf(event.type), .column_count = in.Packed()};
  rows.is_partial = event.type == EventType::kPartialUpdateRows;
  if (rows.column_count > kMaxMappedColumns) ThrowDamaged("it has no valid width");
  if (rows.change != RowChange::kInsert) rows.before_columns = in.Bitmap(rows.column_count);
  if (rows.change != RowChange::kDelete) rows.after_columns = in.Bitmap(rows.column_count);
  rows.images = is_compressed ? Inflate(in.rest(), scratch) : in.rest();
  return rows;
}

}  // namespace freshet::mysql
