#include "sql/optimizer/window_groups.h"

#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/functions/function.h"
#include "sql/optimizer/inlining.h"

namespace freshet {

std::optional<WindowGrouping> FindWindowGrouping(Plan& plan) {
  const auto* aggregate = std::get_if<Aggregate>(&plan.node);
  if (aggregate == nullptr) return std::nullopt;
  Plan* source = plan.inputs.data();
  while (Is<Project>(*source) || Is<Filter>(*source)) source = source->inputs.data();
  if (!Is<Timed>(*source)) return std::nullopt;

  std::vector<Expr> exprs;  // The keys, the arguments, and the terms from the last to the first.
  const std::vector<Type>& types = plan.inputs[0].types;
  exprs.reserve(aggregate->keys.size());
  for (const uint32_t key : aggregate->keys) exprs.push_back(MakeColumn(key, types[key]));
  for (const AggregateCall& call : aggregate->calls) {
    if (call.kind == AggregateKind::kCollect) return std::nullopt;
    exprs.push_back(HasArgument(call) ? MakeColumn(call.argument, types[call.argument])
                                      : MakeNull(TypeId::kBool));
  }
  for (const Plan* node = plan.inputs.data(); node != source; node = node->inputs.data()) {
    if (const auto* filter = std::get_if<Filter>(&node->node)) {
      exprs.push_back(filter->predicate);
      continue;
    }
    const std::vector<Expr>& definitions = std::get<Project>(node->node).exprs;
    if (!CanInline(exprs, definitions)) return std::nullopt;
    for (Expr& expr : exprs) expr = SubstituteColumns(std::move(expr), definitions);
  }
  if (std::ranges::any_of(exprs, [](const Expr& each) { return IsVolatile(each); }))
    return std::nullopt;

  const auto arguments = exprs.begin() + std::ssize(aggregate->keys);
  const auto terms = arguments + std::ssize(aggregate->calls);
  // They would run on rows that the terms keep from them.
  const auto needs_guard = [](const Expr& expr) { return CanFail(BareWindowBound(expr)); };
  if (terms != exprs.end() && std::any_of(exprs.begin(), terms, needs_guard)) return std::nullopt;
  return WindowGrouping{source,
                        {exprs.rbegin(), std::make_reverse_iterator(terms)},
                        {exprs.begin(), arguments},
                        {arguments, terms}};
}

const Expr& BareWindowBound(const Expr& bound) {
  const auto* call = std::get_if<Call>(&bound.node);
  const bool changes_zone = call != nullptr && call->function->name.starts_with("wall_clock");
  const bool is_cast =
      std::holds_alternative<Cast>(bound.node) && bound.type.id == TypeId::kTimestamp &&
      bound.args[0].type.id == TypeId::kTimestamp && !std::get<Cast>(bound.node).is_explicit;
  return changes_zone || is_cast ? BareWindowBound(bound.args[0]) : bound;
}

}  // namespace freshet
