#include "sql/expr/reg_casts.h"

#include <utility>
#include <vector>

#include "sql/functions/registry.h"

namespace freshet {
namespace {

const ScalarFunction* CastFunction() {
  static const ScalarFunction* const kFunction = &BuiltinFunctions().Overloads("as_reg").front();
  return kFunction;
}

}  // namespace

bool HoldsRegValues(Type type) {
  const bool is_array = type.id == TypeId::kArray && type.details != nullptr;
  return IsRegType(is_array ? ElementType(type).id : type.id);
}

Expr MakeRegCast(Expr operand, Type to) {
  std::vector<Expr> args;
  args.push_back(std::move(operand));
  return {Call{CastFunction()}, to, std::move(args)};
}

const Expr* RegCastOperand(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  return call != nullptr && call->function == CastFunction() ? &expr.args.front() : nullptr;
}

std::optional<std::string> RegCastLiteral(const Expr& expr) {
  const Expr* operand = RegCastOperand(expr);
  const Value* value = operand != nullptr ? ConstantValueOf(*operand) : nullptr;
  if (value == nullptr || value->is_null() || value->type().id != TypeId::kText)
    return std::nullopt;
  return std::string(value->Get<std::string_view>());
}

}  // namespace freshet
