#include "server/messages/generated_column.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "server/messages/column_roles.h"
#include "sql/expr/analyze.h"
#include "sql/expr/evaluate.h"
#include "sql/types/wall_time.h"

namespace freshet {
namespace {

constexpr size_t kShownFailureBytes = 256;

Expr OverInputs(const Expr& expression, std::span<const uint32_t> inputs, size_t width) {
  std::vector<uint32_t> places(width);
  for (uint32_t place = 0; place < inputs.size(); ++place) places[inputs[place]] = place;
  return FoldConstants(RemapColumns(expression, places));
}

// Such as a record's time, of which its text says nothing.
bool ReadsOnlyHiddenColumns(const Relation& source, std::span<const uint32_t> inputs) {
  const auto is_hidden = [&](uint32_t column) { return source.columns[column].hidden; };
  return !inputs.empty() && std::ranges::all_of(inputs, is_hidden);
}

}  // namespace

GeneratedColumn::GeneratedColumn(const Relation& source, uint32_t column)
    : field_(FieldOfColumn(source, column)),
      column_(column),
      inputs_(ColumnsRead(*source.columns[column].generated)),
      expression_(OverInputs(*source.columns[column].generated, inputs_, source.columns.size())),
      shows_record_((field_.not_null || CanFail(expression_) ||
                     source.feed.format == MessageFormat::kDebezium) &&
                    !ReadsOnlyHiddenColumns(source, inputs_)) {}

void GeneratedColumn::Compute(DecodedRows& rows, FaultList& faults) const {
  Batch& batch = rows.upserts.rows;
  RowErrors errors;
  const EvalContext context{.transaction_start = WallTime(SystemClock())};  // For proctime().
  const Column values =
      Evaluate({&expression_, 1}, batch.Select(inputs_), context, &errors).front();
  batch.columns[column_] = values;

  // The rows whose value does not count, or has been found not to fit.
  std::vector<bool> settled(batch.size());
  for (size_t row = 0; row < batch.size(); ++row) settled[row] = batch.weights[row] < 0;
  FollowMisfits(settled, faults);
  FollowKept(rows, settled, faults);
  for (const RowError& failure : errors) {
    if (!settled[failure.row]) Fail(rows, failure.row, failure.error.message(), faults);
    settled[failure.row] = true;
  }
  if (!field_.not_null || values.null_bits() == nullptr) return;
  for (uint32_t row = 0; row < batch.size(); ++row) {
    if (values.IsNull(row) && !settled[row]) Fail(rows, row, "the column is NOT NULL", faults);
  }
}

bool GeneratedColumn::Reads(uint32_t column) const {
  return std::ranges::binary_search(inputs_, column);
}

void GeneratedColumn::FollowMisfits(std::vector<bool>& settled, FaultList& faults) const {
  const size_t count = faults.misfits().size();
  for (size_t index = 0; index < count; ++index) {
    const Misfit misfit = faults.misfits()[index];
    if (settled[misfit.row] || !Reads(misfit.column)) continue;
    settled[misfit.row] = true;
    faults.AddMisfit({misfit.row, column_});
  }
}

// It is unchanged if all its inputs are. If only some are, their values are not to be had here.
void GeneratedColumn::FollowKept(DecodedRows& rows, std::vector<bool>& settled,
                                 FaultList& faults) const {
  std::map<uint32_t, std::vector<KeptValue>> kept_inputs;  // By row.
  for (const KeptValue& kept : rows.upserts.kept) {
    if (!settled[kept.row] && Reads(kept.column)) kept_inputs[kept.row].push_back(kept);
  }
  for (const auto& [row, kept] : kept_inputs) {
    settled[row] = true;
    if (kept.size() == inputs_.size()) {
      rows.upserts.kept.push_back({row, column_, kept.front().from_row});
    } else {
      Fail(rows, row,
           "the change leaves out one of its inputs as unchanged; compute it in a view, or set "
           "REPLICA IDENTITY FULL upstream",
           faults);
    }
  }
}

void GeneratedColumn::Fail(const DecodedRows& rows, uint32_t row, std::string_view cause,
                           FaultList& faults) const {
  const DecodeFault fault{.message = fmt::format("could not compute column \"{}\": {}", field_.name,
                                                 Excerpt(cause, kShownFailureBytes)),
                          .misfit_columns = {0}};
  const std::string_view record = shows_record_ ? rows.records[row] : "";
  faults.Add({.offset = rows.offsets[row], .value = record}, row, fault, {&column_, 1});
}

}  // namespace freshet
