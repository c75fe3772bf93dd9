// A barrier keeps the conditions of a query away from the rows that a view leaves out, where an
// error could quote them. It is a Limit that limits nothing, and the optimizer removes it once the
// conditions have their places.
#pragma once

#include <optional>
#include <utility>
#include <variant>

#include "sql/plan/build.h"
#include "sql/plan/plan.h"

namespace freshet {

inline Plan MakeBarrier(Plan input) {
  return MakeLimit(std::move(input), std::nullopt, std::nullopt);
}

inline bool IsBarrier(const Plan& plan) {
  const auto* limit = std::get_if<Limit>(&plan.node);
  return limit != nullptr && !limit->count && !limit->offset && limit->locking.empty();
}

}  // namespace freshet
