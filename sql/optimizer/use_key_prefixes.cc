#include <algorithm>
#include <optional>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/optimizer/passes.h"
#include "sql/optimizer/terms.h"

namespace freshet {
namespace {

// Removes a term that says what the relation's column `wanted` equals, and returns that value.
std::optional<Expr> TakeValueOf(uint32_t wanted, const Scan& scan, Terms& terms) {
  // A key is computed before any term runs, so it would escape the guard in $1 <> 0 AND id = 9 /
  // $1.
  const bool may_be_guarded = !std::ranges::all_of(terms, ReadsColumns);
  for (auto term = terms.begin(); term != terms.end(); ++term) {
    if (!IsEquality(*term)) continue;
    for (const size_t side : {0U, 1U}) {
      const auto* column = std::get_if<ColumnRef>(&WithoutLosslessCasts(term->args[side]).node);
      if (column == nullptr || scan.columns[column->index] != wanted) continue;
      Expr value = term->args[1 - side];
      if (ReadsColumns(value) || (may_be_guarded && CanFail(value))) continue;
      terms.erase(term);
      return value;
    }
  }
  return std::nullopt;
}

}  // namespace

Plan UseKeyPrefixes(Plan plan) {
  for (Plan& input : plan.inputs) input = UseKeyPrefixes(std::move(input));
  if (!Is<Filter>(plan) || !Is<Scan>(plan.inputs[0])) return plan;
  Scan& scan = std::get<Scan>(plan.inputs[0].node);
  if (scan.layout.arrangement != Arrangement::kKeyed) return plan;

  Terms terms = SplitConjuncts(std::move(std::get<Filter>(plan.node).predicate));
  while (scan.key_prefix.size() < scan.layout.key.size()) {
    std::optional<Expr> value = TakeValueOf(scan.layout.key[scan.key_prefix.size()], scan, terms);
    if (!value) break;
    scan.key_prefix.push_back(std::move(*value));
  }
  return ApplyTerms(std::move(plan.inputs[0]), std::move(terms));
}

}  // namespace freshet
