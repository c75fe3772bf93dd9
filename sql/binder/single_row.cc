#include "sql/binder/single_row.h"

#include <algorithm>
#include <optional>
#include <set>

#include "sql/binder/columns.h"
#include "sql/binder/correlation.h"
#include "sql/expr/analyze.h"

namespace freshet {
namespace {

using ColumnSet = std::set<uint32_t>;

bool IsInteger(TypeId id) { return id >= TypeId::kInt16 && id <= TypeId::kInt64; }

// The column that `expr` gives, perhaps through a cast that keeps different values apart.
std::optional<uint32_t> AsColumn(const Expr& expr) {
  if (const auto* column = std::get_if<ColumnRef>(&expr.node)) return column->index;
  if (!std::holds_alternative<Cast>(expr.node)) return std::nullopt;
  const TypeId from = expr.args[0].type.id;
  const bool keeps_apart = (IsInteger(from) && IsInteger(expr.type.id)) ||
                           (from == TypeId::kVarchar && expr.type.id == TypeId::kText);
  return keeps_apart ? AsColumn(expr.args[0]) : std::nullopt;
}

void AddFixedColumns(const Filter& filter, ColumnSet& fixed) {
  for (const Expr& term : SplitConjuncts(filter.predicate)) {
    if (!IsEqualityTerm(term) || VolatilityOf(term) == Volatility::kVolatile) continue;
    for (const size_t side : {0U, 1U}) {
      const std::optional<uint32_t> column = AsColumn(term.args[side]);
      if (column && !ReadsColumns(term.args[1 - side])) fixed.insert(*column);
    }
  }
}

// Whether no two rows agree in all of `fixed`.
bool IsUnique(const Plan& plan, ColumnSet fixed) {
  if (const auto* scan = std::get_if<Scan>(&plan.node)) {
    ColumnSet stored;
    for (const uint32_t column : fixed) stored.insert(scan->columns[column]);
    return scan->layout.arrangement == Arrangement::kKeyed &&
           std::ranges::all_of(scan->layout.key,
                               [&](uint32_t key) { return stored.contains(key); });
  }
  if (const auto* values = std::get_if<Values>(&plan.node)) return values->rows.size() <= 1;
  if (const auto* aggregate = std::get_if<Aggregate>(&plan.node)) {
    const auto is_key = [&](uint32_t column) { return column < aggregate->keys.size(); };
    return std::ranges::count_if(fixed, is_key) == std::ssize(aggregate->keys);
  }
  if (const auto* project = std::get_if<Project>(&plan.node)) {
    ColumnSet below;
    for (const uint32_t column : fixed) {
      if (const std::optional<uint32_t> read = AsColumn(project->exprs[column]))
        below.insert(*read);
    }
    return IsUnique(plan.inputs[0], std::move(below));
  }
  if (const auto* filter = std::get_if<Filter>(&plan.node)) AddFixedColumns(*filter, fixed);
  const auto* limit = std::get_if<Limit>(&plan.node);
  if (limit != nullptr && limit->count && FoldConstants(*limit->count) == MakeBigint(1))
    return true;
  const bool keeps_rows = Is<Filter>(plan) || Is<Limit>(plan) || Is<Sort>(plan) || Is<Let>(plan);
  return keeps_rows && IsUnique(plan.inputs.back(), std::move(fixed));
}

}  // namespace

bool GivesAtMostOneRow(const Plan& plan) { return IsUnique(plan, {}); }

}  // namespace freshet
