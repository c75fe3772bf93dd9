#include "wire/delta/commit.h"

#include <fmt/core.h>

#include <cmath>
#include <optional>

#include "wire/delta/schema.h"

namespace freshet::delta {
namespace {

using parquet::Kind;

constexpr size_t kColumnsWithStatistics = 32;  // Delta's default.
constexpr int kExactDecimalDigits = 15;        // Some readers take a bound for a double.
constexpr int64_t kMillisPerDay = kMicrosPerDay / 1000;

void AddItem(std::string_view item, std::string& list) {
  if (!list.empty()) list += ',';
  list += item;
}

std::string QuotedList(const std::vector<std::string>& texts) {
  std::string list;
  for (const std::string& text : texts) AddItem(Quoted(text), list);
  return list;
}

std::string ProtocolJson(const Protocol& protocol, bool lists_reader_features) {
  std::string members = fmt::format(R"("minReaderVersion":{},"minWriterVersion":{})",
                                    protocol.reader_version, protocol.writer_version);
  if (!protocol.features.empty()) {
    const std::string features = QuotedList(protocol.features);
    if (lists_reader_features) members += fmt::format(R"(,"readerFeatures":[{}])", features);
    members += fmt::format(R"(,"writerFeatures":[{}])", features);
  }
  return '{' + members + '}';
}

std::string MetadataMembers(const Metadata& metadata) {
  std::string configuration;
  for (const auto& [key, value] : metadata.configuration)
    AddItem(Quoted(key) + ':' + Quoted(value), configuration);
  return fmt::format(R"("id":{},"schemaString":{},"partitionColumns":[{}],"configuration":{{{}}})",
                     Quoted(metadata.id), Quoted(metadata.schema),
                     QuotedList(metadata.partition_columns), configuration);
}

// Nothing unless the year has four digits.
std::optional<std::string> DayText(int64_t unix_days, std::string_view time) {
  const int64_t days = unix_days + kUnixEpochMicros / kMicrosPerDay;
  if (days < DaysFromCivil({1, 1, 1}) || days > DaysFromCivil({9999, 12, 31})) return std::nullopt;
  const CivilDate date = CivilFromDays(static_cast<int32_t>(days));
  return fmt::format(R"("{:04}-{:02}-{:02}{}")", date.year, date.month, date.day, time);
}

// Bounds have milliseconds, so they are rounded outwards.
std::optional<std::string> TimestampBound(int64_t micros, bool is_upper, bool is_utc) {
  const int64_t millis = is_upper ? -FloorDivide(-micros, 1000) : FloorDivide(micros, 1000);
  const int64_t days = FloorDivide(millis, kMillisPerDay);
  const int64_t time = millis - days * kMillisPerDay;
  return DayText(days,
                 fmt::format("T{:02}:{:02}:{:02}.{:03}{}", time / 3'600'000, time / 60'000 % 60,
                             time / 1000 % 60, time % 1000, is_utc ? "Z" : ""));
}

std::optional<std::string> BoundJson(const parquet::Field& column,
                                     const parquet::Statistics& statistics, bool is_upper) {
  const auto integer =
      static_cast<int64_t>(is_upper ? statistics.greatest_integer : statistics.least_integer);
  switch (column.kind) {
    case Kind::kInt8:
    case Kind::kInt16:
    case Kind::kInt32:
    case Kind::kInt64:
      return std::to_string(integer);
    case Kind::kFloat:
    case Kind::kDouble: {
      const double bound = is_upper ? statistics.greatest_float : statistics.least_float;
      if (statistics.has_nan || std::isinf(bound)) return std::nullopt;
      if (bound == 0) return is_upper ? "0.0" : "-0.0";
      return fmt::format("{:.16e}", bound);
    }
    case Kind::kDecimal: {
      if (column.precision > kExactDecimalDigits) return std::nullopt;
      std::string text;
      AppendNumeric(Numeric::Small(integer, column.scale), text);
      return text;
    }
    case Kind::kString: {
      const std::optional<std::string> bound =
          is_upper ? statistics.UpperBytes() : statistics.LowerBytes();
      return bound ? std::optional(Quoted(*bound)) : std::nullopt;
    }
    case Kind::kDate:
      return DayText(integer, "");
    case Kind::kInstant:
    case Kind::kLocalTimestamp:
      return TimestampBound(integer, is_upper, column.kind == Kind::kInstant);
    default:
      return std::nullopt;
  }
}

}  // namespace

std::string StatisticsJson(std::span<const parquet::Field> columns,
                           const parquet::WrittenFile& file) {
  std::string least;
  std::string greatest;
  std::string nulls;
  for (size_t i = 0; i < std::min(columns.size(), kColumnsWithStatistics); ++i) {
    if (!columns[i].is_leaf()) continue;
    const parquet::Statistics& statistics = file.statistics[i];
    const std::string key = Quoted(columns[i].name) + ':';
    AddItem(key + std::to_string(statistics.nulls), nulls);
    if (statistics.values == 0) continue;
    const std::optional<std::string> lower = BoundJson(columns[i], statistics, false);
    const std::optional<std::string> upper = BoundJson(columns[i], statistics, true);
    if (!lower || !upper) continue;
    AddItem(key + *lower, least);
    AddItem(key + *upper, greatest);
  }
  return fmt::format(
      R"({{"numRecords":{},"minValues":{{{}}},"maxValues":{{{}}},"nullCount":{{{}}}}})", file.rows,
      least, greatest, nulls);
}

std::string CreateCommit(const Protocol& protocol, const Metadata& metadata, int64_t now) {
  return fmt::format(
      R"({{"commitInfo":{{"timestamp":{0},"operation":"CREATE TABLE","operationParameters":{{}},)"
      R"("engineInfo":"Freshet"}}}})"
      "\n"
      R"({{"protocol":{1}}})"
      "\n"
      R"({{"metaData":{{{2},"format":{{"provider":"parquet","options":{{}}}},"createdTime":{0}}}}})"
      "\n",
      now, ProtocolJson(protocol, /*lists_reader_features=*/true), MetadataMembers(metadata));
}

std::string AppendCommit(const TableState& state, std::span<const AddedFile> files, int64_t now) {
  std::string actions =
      fmt::format(R"({{"commitInfo":{{"timestamp":{0},"operation":"STREAMING UPDATE",)"
                  R"("operationParameters":{{"outputMode":"Append"}},"isBlindAppend":true,)"
                  R"("engineInfo":"Freshet","{1}":{{"protocol":{2},"metaData":{{{3}}}}}}}}})"
                  "\n"
                  R"({{"txn":{{"appId":{4},"version":{5},"lastUpdated":{0}}}}})"
                  "\n",
                  now, kRecapMember, ProtocolJson(*state.protocol, /*lists_reader_features=*/false),
                  MetadataMembers(*state.metadata), Quoted(state.application), *state.position);
  for (const AddedFile& file : files) {
    actions +=
        fmt::format(R"({{"add":{{"path":{},"partitionValues":{{}},"size":{},"modificationTime":{},)"
                    R"("dataChange":true,"stats":{}}}}})"
                    "\n",
                    Quoted(file.name), file.bytes, now, Quoted(file.statistics));
  }
  return actions;
}

}  // namespace freshet::delta
