#include "sql/optimizer/estimates.h"

#include <algorithm>

#include "sql/functions/function.h"

namespace freshet {
namespace {

// A view is planned once, often before its tables are filled, so a small size says little.
constexpr double kLeastRows = 1000;
constexpr double kSourceRows = 1e9;  // A stream has no end.
constexpr double kBytesPerColumn = 8;

constexpr double kEqualShare = 0.1;
constexpr double kOtherShare = 0.5;
constexpr double kGroupsPerRow = 0.25;

double RowsOf(const Scan& scan, const StoredBytes& stored_bytes) {
  if (!stored_bytes || scan.layout.arrangement == Arrangement::kSystem) return kLeastRows;
  if (scan.layout.arrangement == Arrangement::kSource) return kSourceRows;
  return std::max(GuessRowCount(scan.layout, stored_bytes(scan.relation)), kLeastRows);
}

}  // namespace

double GuessRowCount(const Layout& layout, size_t stored_bytes) {
  const double row_bytes = kBytesPerColumn * static_cast<double>(layout.types.size() + 2);
  return static_cast<double>(stored_bytes) / row_bytes;
}

double Selectivity(const Expr& condition) {
  if (const auto* call = std::get_if<Call>(&condition.node)) {
    const bool picks_few = call->function->name == "=" || call->function->name == "~~";
    return picks_few ? kEqualShare : kOtherShare;
  }
  if (IsForm(condition, Form::kIn))
    return std::min(kEqualShare * static_cast<double>(condition.args.size() - 1), kOtherShare);
  const bool is_and = IsForm(condition, Form::kAnd);
  if (!is_and && !IsForm(condition, Form::kOr)) return kOtherShare;
  double all = 1;
  double none = 1;
  for (const Expr& term : condition.args) {
    const double share = Selectivity(term);
    all *= share;
    none *= 1 - share;
  }
  return is_and ? all : 1 - none;
}

Estimate EstimateRows(const Plan& plan, const StoredBytes& stored_bytes) {
  if (const auto* scan = std::get_if<Scan>(&plan.node)) return {RowsOf(*scan, stored_bytes)};
  if (plan.inputs.empty()) return {kLeastRows};
  if (Is<Let>(plan)) return EstimateRows(plan.inputs.back(), stored_bytes);

  Estimate estimate = EstimateRows(plan.inputs[0], stored_bytes);
  const auto* join = std::get_if<Join>(&plan.node);
  if (const auto* filter = std::get_if<Filter>(&plan.node)) {
    const double share = Selectivity(filter->predicate);
    estimate = {estimate.rows * share, estimate.share * share};
  } else if (const auto* aggregate = std::get_if<Aggregate>(&plan.node)) {
    estimate = {aggregate->keys.empty() ? 1 : estimate.rows * kGroupsPerRow};
  } else if (join == nullptr || GivesPairs(join->kind)) {
    // A join is taken to follow a foreign key of its larger input.
    for (const Plan& input : std::span(plan.inputs).subspan(1))
      estimate.rows = std::max(estimate.rows, EstimateRows(input, stored_bytes).rows);
  }
  return estimate;
}

}  // namespace freshet
