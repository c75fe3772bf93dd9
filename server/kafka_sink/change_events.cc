#include "server/kafka_sink/change_events.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "sql/types/record.h"

namespace freshet {
namespace {

enum EventField : uint8_t { kBeforeField, kAfterField, kSourceField };

Column RepeatedText(std::string_view text, size_t rows) {
  ColumnBuilder column(TypeId::kText, rows);
  const std::string_view copy = column.arena().Copy(text);
  std::ranges::fill(column.Extend<std::string_view>(rows), copy);
  return column.Finish();
}

Column RepeatedInteger(int64_t value, size_t rows) {
  ColumnBuilder column(TypeId::kInt64, rows);
  std::ranges::fill(column.Extend<int64_t>(rows), value);
  return column.Finish();
}

Column RepeatedNull(Type type, size_t rows) {
  ColumnBuilder column(type, rows);
  for (size_t row = 0; row < rows; ++row) column.AppendNull();
  return column.Finish();
}

}  // namespace

std::vector<MessageField> ChangeEventFields(std::span<const MessageField> row, bool are_brief) {
  std::vector<RecordField> parts;
  parts.reserve(row.size());
  for (const MessageField& field : row) parts.push_back({field.name, field.type});
  const Type image = RecordType(std::move(parts));
  if (are_brief) return {{"before", image}, {"after", image}, {"op", TypeId::kText}};
  const Type source = RecordType(
      {{"connector", TypeId::kText}, {"table", TypeId::kText}, {"ts_ms", TypeId::kInt64}});
  return {{"before", image},
          {"after", image},
          {"source", source, /*not_null=*/true},
          {"op", TypeId::kText, /*not_null=*/true},
          {"ts_ms", TypeId::kInt64}};
}

ChangeEvents::ChangeEvents(const SinkBatch& batch, std::span<const uint32_t> columns,
                           std::span<const MessageField> event_fields, std::string_view table) {
  const size_t rows = batch.rows.size();
  const Column images =
      RecordsOf(batch.rows.Select(columns).columns, rows, event_fields[kAfterField].type);
  const Column nothing = RepeatedNull(images.type(), rows);
  if (event_fields[kSourceField].type.id != TypeId::kRecord) {
    creates = {{nothing, images, RepeatedText("c", rows)}, batch.rows.weights};
    deletes = {{images, nothing, RepeatedText("d", rows)}, batch.rows.weights};
    return;
  }
  std::vector<uint32_t> previous(rows);
  std::iota(previous.begin() + 1, previous.end(), 0);

  const int64_t millis = TimestampOf(batch.version);
  const std::array origin = {RepeatedText("freshet", 1), RepeatedText(table, 1),
                             RepeatedInteger(millis, 1)};
  const Column source =
      RecordsOf(origin, 1, event_fields[kSourceField].type).Take(std::vector<uint32_t>(rows));
  const Column times = RepeatedInteger(millis, rows);

  const auto events = [&](const Column& before, const Column& after, std::string_view op) {
    return Batch{{before, after, source, RepeatedText(op, rows), times}, batch.rows.weights};
  };
  creates = events(nothing, images, batch.is_snapshot ? "r" : "c");
  deletes = events(images, nothing, "d");
  updates = events(images.Take(previous), images, "u");
}

}  // namespace freshet
