#include "sql/optimizer/inlining.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "sql/expr/analyze.h"
#include "sql/optimizer/terms.h"

namespace freshet {
namespace {

// Some repetition is worth it: inlined under a CASE, an expression fails only where it is used.
constexpr size_t kMaxRepeatedNodes = 32;
constexpr size_t kMaxInlinedDepth = 64;

size_t Depth(const Expr& expr) {
  size_t deepest = 0;
  for (const Expr& arg : expr.args) deepest = std::max(deepest, Depth(arg) + 1);
  return deepest;
}

struct ColumnUse {
  size_t count = 0;
  size_t depth = 0;  // Of the deepest reference.
};

void CountUses(const Expr& expr, size_t depth, std::vector<ColumnUse>& uses) {
  if (const auto* column = std::get_if<ColumnRef>(&expr.node)) {
    ColumnUse& use = uses[column->index];
    use = {use.count + 1, std::max(use.depth, depth)};
  }
  for (const Expr& arg : expr.args) CountUses(arg, depth + 1, uses);
}

}  // namespace

size_t CountNodes(const Expr& expr) {
  size_t nodes = 1;
  for (const Expr& arg : expr.args) nodes += CountNodes(arg);
  return nodes;
}

bool CanInline(std::span<const Expr> readers, std::span<const Expr> definitions) {
  std::vector<ColumnUse> uses(definitions.size());
  for (const Expr& reader : readers) CountUses(reader, 0, uses);

  size_t repeated = 0;
  for (size_t column = 0; column < uses.size(); ++column) {
    const ColumnUse use = uses[column];
    if (use.count == 0) continue;
    const Expr& definition = definitions[column];
    if (IsVolatile(definition)) return false;
    const bool deepens = use.depth > 0 && !definition.args.empty();
    if (deepens && use.depth + Depth(definition) > kMaxInlinedDepth) return false;
    repeated += (use.count - 1) * (CountNodes(definition) - 1);
  }
  return repeated <= kMaxRepeatedNodes;
}

Plan InlineInputProject(Plan plan) {
  if (!Is<Project>(plan) || !Is<Project>(plan.inputs[0])) return plan;
  std::vector<Expr>& readers = std::get<Project>(plan.node).exprs;
  const std::vector<Expr>& definitions = std::get<Project>(plan.inputs[0].node).exprs;
  // A volatile definition that nothing reads may still have an effect.
  const auto is_volatile = [](const Expr& definition) { return IsVolatile(definition); };
  if (std::ranges::any_of(definitions, is_volatile) || !CanInline(readers, definitions))
    return plan;
  for (Expr& reader : readers) reader = SubstituteColumns(std::move(reader), definitions);
  Plan below = std::move(plan.inputs[0].inputs[0]);
  plan.inputs[0] = std::move(below);
  return plan;
}

}  // namespace freshet
