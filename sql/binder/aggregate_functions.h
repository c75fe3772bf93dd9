// The aggregates of SQL: the arguments that each takes, and how it is made of primitives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "sql/binder/lifted_aggregate.h"
#include "sql/binder/overloads.h"

namespace freshet {

// Collects the primitives of one call. Their arguments read the call's as columns.
class AggregateRecipe {
 public:
  // `arguments` outlive it.
  AggregateRecipe(std::span<const Expr> arguments, std::vector<SortOrder> orders)
      : arguments_(arguments), orders_(std::move(orders)) {}

  const std::vector<SortOrder>& orders() const { return orders_; }  // Of WITHIN GROUP.
  size_t argument_count() const { return arguments_.size() - window_keys_; }
  Expr Argument(uint32_t index) const;
  const Expr& DefinitionOf(uint32_t index) const { return arguments_[index]; }  // Over the input.

  // Gives the primitive's result, for the expression that makes the aggregate's.
  Expr Add(AggregateKind kind, std::optional<Expr> argument);
  Expr Add(LiftedAggregate part);

  // Orders rows as they arrived or, under OVER, as the window does.
  // A view refuses rows without an order of arrival if it `is_needed`.
  Expr Sequence(bool is_needed = false) const;

  // The last `count` arguments are not the call's, but the ascending sort keys of its window.
  void SetWindowKeys(uint32_t count) { window_keys_ = count; }

  // Whether DISTINCT is written, and left to a function of kRowsInSequence.
  bool is_distinct() const { return is_distinct_; }
  void SetDistinct() { is_distinct_ = true; }

  void MakeDistinct();  // Of the primitives so far.

  std::vector<LiftedAggregate> parts() && { return std::move(parts_); }

 private:
  std::span<const Expr> arguments_;
  std::vector<SortOrder> orders_;
  std::vector<LiftedAggregate> parts_;
  uint32_t window_keys_ = 0;
  bool is_distinct_ = false;
};

enum class AggregateInput : uint8_t {
  kRows,
  kDistinctRows,    // As if DISTINCT were written.
  kRowsInSequence,  // It sees every row even with DISTINCT, since the first of equal ones counts.
  kOrderedSet,      // The last argument is that of WITHIN GROUP, and `make` sees only that one.
  kHypothetical,    // The arguments are those of an imagined row, and then those of WITHIN GROUP.
};

struct AggregateFunction {
  std::string_view name;

  // The parameter lists among which arguments of the given types choose.
  std::vector<Signature> (*signatures)(const Signature& args);

  // Adds the primitives, and gives the result.
  Expr (*make)(AggregateRecipe& recipe);

  AggregateInput input = AggregateInput::kRows;

  // If set, the scalar function that takes what `make` gives, and then the direct arguments.
  std::string_view finish;
};

const AggregateFunction* FindAggregate(std::string_view name);
std::span<const AggregateFunction> AllAggregates();

}  // namespace freshet
