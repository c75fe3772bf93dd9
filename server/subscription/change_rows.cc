#include "server/subscription/change_rows.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "sql/types/encoding.h"
#include "sql/types/numeric.h"
#include "sql/types/value.h"

namespace freshet {
namespace {

Column TimestampColumn(int64_t timestamp, size_t rows) {
  return Value::Of(TypeId::kNumeric, Numeric::FromInt64(timestamp)).Repeat(rows);
}

Batch BeginChangeRows(const ChangeFormat& format, int64_t timestamp, size_t count) {
  Batch rows{{TimestampColumn(timestamp, count)}, std::vector<int64_t>(count, 1)};
  if (format.progress) rows.columns.push_back(Value::Of(TypeId::kBool, false).Repeat(count));
  return rows;
}

Batch MakeDiffRows(const Batch& changes, const ChangeFormat& format, int64_t timestamp) {
  Batch rows = BeginChangeRows(format, timestamp, changes.size());
  ColumnBuilder diffs(TypeId::kInt64, changes.size());
  std::ranges::copy(changes.weights, diffs.Extend<int64_t>(changes.size()).begin());
  rows.columns.push_back(diffs.Finish());
  rows.columns.insert(rows.columns.end(), changes.columns.begin(), changes.columns.end());
  return rows;
}

// What one version does to a key, as rows of its changes. It has neither row if it had or gets
// several.
struct KeyChange {
  uint32_t first;
  std::optional<uint32_t> before;
  std::optional<uint32_t> after;
};

std::vector<KeyChange> GroupByKey(const Batch& changes, std::span<const uint32_t> key) {
  const ByteRows keys = EncodeKeys(changes.Select(key).columns, changes.size());
  std::vector<KeyChange> groups;
  for (uint32_t row = 0; row < changes.size();) {
    KeyChange group{row};
    bool is_violation = false;
    for (; row < changes.size() && keys[row] == keys[group.first]; ++row) {
      const int64_t weight = changes.weights[row];
      std::optional<uint32_t>& side = weight < 0 ? group.before : group.after;
      is_violation = is_violation || side.has_value() || std::abs(weight) != 1;
      side = row;
    }
    groups.push_back(is_violation ? KeyChange{group.first} : group);
  }
  return groups;
}

std::string_view StateOf(const KeyChange& change, ast::ChangeEnvelope envelope) {
  if (!change.after) return change.before ? "delete" : "key_violation";
  return change.before || envelope == ast::ChangeEnvelope::kUpsert ? "upsert" : "insert";
}

void AddSide(const Batch& values, std::span<const KeyChange> groups,
             std::optional<uint32_t> KeyChange::*side, Batch& rows) {
  std::vector<uint32_t> picked;
  picked.reserve(groups.size());
  for (const KeyChange& group : groups) picked.push_back((group.*side).value_or(group.first));
  for (const Column& column : values.columns) {
    ColumnBuilder builder(column.type(), picked.size());
    builder.AppendCopies(column, picked);
    for (size_t row = 0; row < groups.size(); ++row) {
      if (!(groups[row].*side)) builder.SetNull(row);
    }
    rows.columns.push_back(builder.Finish());
  }
}

Batch MakeKeyedRows(const Batch& changes, const ChangeFormat& format, int64_t timestamp) {
  const std::vector<KeyChange> groups = GroupByKey(changes, format.key);
  Batch rows = BeginChangeRows(format, timestamp, groups.size());
  ColumnBuilder states(TypeId::kText, groups.size());
  std::vector<uint32_t> newest;  // Equal keys may be written differently.
  newest.reserve(groups.size());
  for (const KeyChange& group : groups) {
    states.Append(StateOf(group, format.envelope));
    newest.push_back(group.after.value_or(group.first));
  }
  rows.columns.push_back(states.Finish());
  for (const uint32_t column : format.key)
    rows.columns.push_back(changes.columns[column].Take(newest));
  const Batch values = changes.Select(format.values);
  if (format.envelope == ast::ChangeEnvelope::kDebezium)
    AddSide(values, groups, &KeyChange::before, rows);
  AddSide(values, groups, &KeyChange::after, rows);
  return rows;
}

}  // namespace

Batch MakeChangeRows(const Batch& changes, const ChangeFormat& format, int64_t timestamp) {
  return format.envelope == ast::ChangeEnvelope::kDiff ? MakeDiffRows(changes, format, timestamp)
                                                       : MakeKeyedRows(changes, format, timestamp);
}

ProgressRows::ProgressRows(std::span<const Type> types) : row_{.weights = {1}} {
  for (const Type type : types) row_.columns.push_back(Value::Null(type).column());
  row_.columns[1] = Value::Of(TypeId::kBool, true).column();
}

Batch ProgressRows::At(int64_t timestamp) const {
  Batch row = row_;
  row.columns[0] = TimestampColumn(timestamp, 1);
  return row;
}

}  // namespace freshet
