#include "sql/query/point_read.h"

#include <algorithm>
#include <string>

#include "sql/expr/analyze.h"
#include "sql/plan/expressions.h"
#include "sql/query/key_ranges.h"
#include "sql/query/keyed_rows.h"
#include "sql/query/streams.h"

namespace freshet {
namespace {

std::optional<Batch> TryReadRow(const Scan& scan, const storage::KeyspaceView& rows,
                                const EvalContext& context) {
  const std::optional<std::string> key = EncodeKeyPrefix(scan, context);
  std::optional<std::string> bag;
  if (key && !rows.TryGet(*key, bag)) return std::nullopt;
  BagDecoder decoder;
  if (bag) decoder.Add(*bag);
  return decoder.Finish(scan.layout, scan.columns);
}

// Runs a node on its whole input, which is one row or none, and so in order already.
void Apply(const Plan& plan, Batch& batch, const EvalContext& context) {
  bool keeps_row = true;
  if (const auto* project = std::get_if<Project>(&plan.node)) {
    batch.columns = Evaluate(project->exprs, batch, context);
  } else if (const auto* filter = std::get_if<Filter>(&plan.node)) {
    keeps_row = !SelectRows(filter->predicate, batch, context).empty();
  } else if (const auto* limit = std::get_if<Limit>(&plan.node)) {
    const RowRange range = EvaluateLimit(*limit, context);
    keeps_row = range.first == 0 && range.end > 0;
  }
  if (!keeps_row) batch = batch.Take({});
}

}  // namespace

std::optional<RelationId> PointReadRelation(const Plan& plan) {
  // The others may need an Environment, and may wait.
  const auto is_immutable = [](const Expr* expr) {
    return VolatilityOf(*expr) == Volatility::kImmutable;
  };
  if (!std::ranges::all_of(ExpressionsOf(plan), is_immutable)) return std::nullopt;
  if (const auto* scan = std::get_if<Scan>(&plan.node))
    return HasWholeKey(*scan) ? std::optional(scan->relation) : std::nullopt;
  const auto* limit = std::get_if<Limit>(&plan.node);
  const bool only_limits = limit != nullptr && limit->locking.empty();
  if (Is<Project>(plan) || Is<Filter>(plan) || Is<Sort>(plan) || only_limits)
    return PointReadRelation(plan.inputs[0]);
  return std::nullopt;
}

std::optional<Batch> TryPointRead(const Plan& plan, const storage::KeyspaceView& rows,
                                  const EvalContext& context) {
  if (const auto* scan = std::get_if<Scan>(&plan.node)) return TryReadRow(*scan, rows, context);
  std::optional<Batch> batch = TryPointRead(plan.inputs[0], rows, context);
  if (batch) Apply(plan, *batch, context);
  return batch;
}

}  // namespace freshet
