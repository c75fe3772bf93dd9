#include "sql/dataflow/late_rows.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "sql/catalog/keyspaces.h"
#include "sql/expr/build.h"
#include "sql/expr/evaluate.h"
#include "sql/types/encoding.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

constexpr std::string_view kLateCountKey = "n";

// NULL for a row that JSON cannot hold.
Column LateRowsAsJson(const Batch& rows, const Lateness& lateness) {
  std::vector<RecordField> fields;
  std::vector<Expr> values;
  for (size_t i = 0; i < lateness.shown.size(); ++i) {
    const Type type = rows.columns[lateness.shown[i]].type();
    fields.push_back({lateness.names[i], type});
    values.push_back(MakeColumn(lateness.shown[i], type));
  }
  const Expr json =
      MakeCall("to_jsonb", MakeRecord(RecordType(std::move(fields)), std::move(values)));
  RowErrors errors;
  return Evaluate({&json, 1}, rows, {}, &errors)[0];
}

}  // namespace

std::vector<Type> LateEntryTypes() {
  std::vector<Type> types;
  std::ranges::transform(kLoggedStamps, std::back_inserter(types), StampType);
  types.insert(types.end(), {TypeId::kJsonb, TypeId::kInt64});
  return types;
}

int64_t ReadLateCount(const storage::KeyspaceView& late_rows) {
  const std::optional<std::string> record = late_rows.Get(kLateCountKey);
  if (!record) return 0;
  const char* in = record->data();
  return static_cast<int64_t>(ReadVarint(in));
}

LateRows::LateRows(const JobContext& context)
    : writer_(context, LateRowsKeyspace(context.job)),
      count_(ReadLateCount(writer_.Head())),
      stored_count_(count_) {}

void LateRows::Add(const Batch& changes, std::span<const uint32_t> rows, const Lateness& lateness) {
  if (rows.empty()) return;
  const Batch late = changes.Take(rows);
  ColumnBuilder weights(TypeId::kInt64, late.size());
  std::ranges::copy(late.weights, weights.Extend<int64_t>(late.size()).begin());
  const Column fields[] = {late.columns[lateness.watermark], late.columns[lateness.event_time],
                           late.columns[lateness.origin],    late.columns[lateness.offset],
                           LateRowsAsJson(late, lateness),   weights.Finish()};
  const ByteRows entries = EncodeRows(fields, late.size());

  const std::lock_guard lock(mutex_);
  std::string key;
  for (size_t row = 0; row < entries.size(); ++row) {
    key = kLateEntryPrefix;
    AppendBigEndian(static_cast<uint64_t>(count_), key);
    writer_.run().Put(key, entries[row]);
    count_ += std::abs(late.weights[row]);
  }
  writer_.StageIfLarge();
}

void LateRows::Flush() {
  if (std::exchange(stored_count_, count_) == count_) return;
  std::string record;
  AppendVarint(static_cast<uint64_t>(count_), record);
  writer_.run().Put(kLateCountKey, record);
  writer_.Stage();
}

}  // namespace freshet
