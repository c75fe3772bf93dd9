// Finds the percentiles that a view can keep without collecting each group into an array.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sql/plan/plan.h"
#include "sql/types/array.h"

namespace freshet {

// percentile_cont or percentile_disc of a column of arrays, at valid and constant fractions.
struct PercentileCall {
  uint32_t column;
  bool is_continuous;
  std::vector<std::optional<double>> fractions;
  std::optional<std::vector<ArrayDimension>> dimensions;  // If the fractions are an array.
};

std::optional<PercentileCall> AsPercentile(const Expr& expr);

// Whether `plan` is a Project that gives only columns of the Aggregate beneath it, and at least one
// percentile of values that this collects. A view runs the two as one operator.
bool PicksPercentiles(const Plan& plan);

}  // namespace freshet
