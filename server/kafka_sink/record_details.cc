#include "server/kafka_sink/record_details.h"

#include "sql/types/map.h"
#include "sql/types/sql_error.h"

namespace freshet {

RecordDetails::RecordDetails(const Relation& sink, const std::string& zone) {
  for (uint32_t column = 0; column < sink.columns.size(); ++column) {
    const std::optional<Inclusion>& included = sink.columns[column].included;
    if (included && included->part == MessagePart::kTimestamp) time_ = column;
    if (included && included->part == MessagePart::kHeaderMap) headers_ = column;
  }
  if (time_ && !zone.empty() && sink.columns[*time_].type.id == TypeId::kTimestamp)
    zone_ = TimeZone::ForSetting(zone);
}

int64_t RecordDetails::MillisOf(const Batch& rows, size_t row) const {
  constexpr int64_t kMicrosPerMilli = 1000;
  if (!time_ || rows.columns[*time_].IsNull(row)) return 0;
  int64_t micros = rows.columns[*time_].values<int64_t>()[row];
  if (zone_) micros = zone_->FromLocal({micros}).micros;
  if (micros < kUnixEpochMicros || __builtin_sub_overflow(micros, kUnixEpochMicros, &micros))
    throw SqlError(SqlState::kDataException, "the time of a message cannot be before 1970");
  return micros / kMicrosPerMilli;
}

size_t RecordDetails::Measure(const Batch& rows, size_t row) const {
  MillisOf(rows, row);
  // A cell's offset takes as many bytes as any length of a name or a value does in a record.
  return headers_ ? rows.columns[*headers_].values<std::string_view>()[row].size() : 0;
}

void RecordDetails::Add(const Batch& rows, size_t row, kafka::RecordList& out) const {
  const Map headers{headers_ ? rows.columns[*headers_].values<std::string_view>()[row] : ""};
  out.details.push_back({MillisOf(rows, row), out.headers.size(), headers.size()});
  const auto copy = [&](std::string_view bytes) {
    out.bytes += bytes;
    return kafka::RecordList::Extent{out.bytes.size() - bytes.size(), bytes.size()};
  };
  for (size_t index = 0; index < headers.size(); ++index) {
    out.headers.push_back({.name = copy(headers.key(index))});
    if (const Cell value = headers.value(index)) out.headers.back().value = copy(*value);
  }
}

}  // namespace freshet
