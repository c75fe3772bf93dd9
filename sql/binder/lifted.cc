#include "sql/binder/lifted.h"

#include <utility>

namespace freshet {
namespace {

// A column's index holds the kind above this many bits of the number.
constexpr uint32_t kNumberBits = 28;

}  // namespace

Expr MakeLifted(LiftedKind kind, size_t number, Type type, std::vector<Expr> args) {
  const uint32_t first = static_cast<uint32_t>(kind) << kNumberBits;
  return {ColumnRef{first + static_cast<uint32_t>(number)}, type, std::move(args)};
}

bool IsLifted(const Expr& expr) {
  const auto* column = std::get_if<ColumnRef>(&expr.node);
  return column != nullptr && column->index >> kNumberBits != 0;
}

std::optional<uint32_t> LiftedNumber(const Expr& expr, LiftedKind kind) {
  const auto* column = std::get_if<ColumnRef>(&expr.node);
  if (column == nullptr || column->index >> kNumberBits != static_cast<uint32_t>(kind)) {
    return std::nullopt;
  }
  return column->index % (1U << kNumberBits);
}

const Expr* FindLifted(const Expr& expr, LiftedKind kind) {
  if (LiftedNumber(expr, kind)) return &expr;
  for (const Expr& arg : expr.args) {
    if (const Expr* found = FindLifted(arg, kind)) return found;
  }
  return nullptr;
}

Expr SubstituteInputColumns(Expr expr, std::span<const Expr> replacements) {
  const auto* column = std::get_if<ColumnRef>(&expr.node);
  if (column != nullptr && !IsLifted(expr)) return replacements[column->index];
  for (Expr& arg : expr.args) arg = SubstituteInputColumns(std::move(arg), replacements);
  return expr;
}

}  // namespace freshet
