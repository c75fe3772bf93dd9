// The types of a statement's parameters, as declared or as learnt from their places.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "sql/expr/expr.h"

namespace freshet {

class Parameters {
 public:
  Parameters() = default;  // As in a simple query, where there are none.
  explicit Parameters(std::vector<Type> declared)
      : usage_(Usage::kAllowed), types_(std::move(declared)) {}

  // For a definition, which outlives the values.
  void Forbid() { usage_ = Usage::kForbidden; }

  // $number, of unknown type until some use has settled it.
  Expr Use(uint32_t number, size_t position);

  // Settles an unknown use. Throws if another was settled differently in the meantime.
  Expr Settle(Parameter parameter, Type type, size_t position);

  // Notes a use that says nothing of the type, as in $1 IS NULL. It stays unknown, so the statement
  // must be bound again once the final types are known.
  void LeaveUnsettled() { has_unsettled_uses_ = true; }
  bool has_unsettled_uses() const { return has_unsettled_uses_; }

  // With text for those that nothing settled.
  std::vector<Type> FinalTypes() const;

 private:
  enum class Usage : uint8_t { kNone, kAllowed, kForbidden };

  Usage usage_ = Usage::kNone;
  std::vector<Type> types_;
  bool has_unsettled_uses_ = false;
};

}  // namespace freshet
