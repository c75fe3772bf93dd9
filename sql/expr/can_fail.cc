// CanFail, which analyze.h declares. What is known of a call's arguments can rule out the errors
// that its function has in general.

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "sql/expr/analyze.h"
#include "sql/functions/casts.h"
#include "sql/functions/quantified.h"

namespace freshet {
namespace {

bool IsInteger(TypeId id) {
  return id == TypeId::kInt16 || id == TypeId::kInt32 || id == TypeId::kInt64;
}

// Looks through the widening casts that the binder puts on literals.
std::optional<int64_t> IntegerConstant(const Expr& expr) {
  if (std::holds_alternative<Cast>(expr.node) && expr.type.modifier < 0)
    return IntegerConstant(expr.args[0]);
  const Value* value = ConstantValueOf(expr);
  if (value == nullptr || value->is_null()) return std::nullopt;
  if (expr.type.id == TypeId::kInt16) return value->Get<int16_t>();
  if (expr.type.id == TypeId::kInt32) return value->Get<int32_t>();
  if (expr.type.id == TypeId::kInt64) return value->Get<int64_t>();
  return std::nullopt;
}

bool IsSafeDivisor(std::string_view name, const Expr& expr) {
  const int64_t divisor = IntegerConstant(expr).value_or(0);
  if (name == "%" || name == "mod") return divisor != 0;
  return name == "/" && divisor != 0 && divisor != -1;
}

// A LIKE pattern is wrong only if it ends in the middle of an escape.
bool IsSafePattern(const Expr& expr) {
  const Value* constant = ConstantValueOf(expr);
  if (constant == nullptr) return false;
  const auto pattern = constant->Get<std::string_view>();
  const size_t last_backslashes = pattern.size() - (pattern.find_last_not_of('\\') + 1);
  return last_backslashes % 2 == 0;
}

// At least as many digits as a number has before the point. Past PostgreSQL's limit it is kTooMany.
constexpr int32_t kTooMany = kMaxNumericIntegerDigits + 1;
int32_t MostDigits(const Expr& expr);

int32_t MostDigitsOfCall(std::string_view name, std::span<const Expr> args) {
  if (name == "-" && args.size() == 1) return MostDigits(args[0]);
  if (args.size() != 2 || (name != "+" && name != "-" && name != "*")) return kTooMany;
  const int32_t left = MostDigits(args[0]);
  const int32_t right = MostDigits(args[1]);
  return std::min(kTooMany, (name == "*" ? left + right : std::max(left, right)) + 1);
}

int32_t MostDigits(const Expr& expr) {
  if (IsInteger(expr.type.id)) return 19;
  if (expr.type.id != TypeId::kNumeric) return kTooMany;
  if (const int32_t modifier = expr.type.modifier; modifier >= 0)
    return NumericPrecision(modifier) + std::abs(NumericScale(modifier));
  if (const Value* constant = ConstantValueOf(expr)) {
    const auto number = constant->Get<Numeric>();
    return number.kind == Numeric::Kind::kLarge ? kTooMany : kMaxPowerOfTen + 1;
  }
  if (std::holds_alternative<Cast>(expr.node)) return MostDigits(expr.args[0]);
  const auto* call = std::get_if<Call>(&expr.node);
  return call != nullptr ? MostDigitsOfCall(call->function->name, expr.args) : kTooMany;
}

bool CallCanFail(const ScalarFunction& function, const Expr& expr) {
  if (!function.can_fail) return false;
  if (expr.type.id == TypeId::kNumeric)
    return MostDigitsOfCall(function.name, expr.args) == kTooMany;
  const std::string& name = function.name;
  if (expr.args.size() == 3 && (name == "substring" || name == "substr"))
    return IntegerConstant(expr.args[2]).value_or(-1) < 0;
  if (expr.args.size() != 2) return true;
  const Expr& left = expr.args[0];
  const Expr& right = expr.args[1];
  if (IsInteger(expr.type.id)) return !IsSafeDivisor(name, right);
  if (name == "~~" || name == "!~~" || name == "~~*" || name == "!~~*")
    return !IsSafePattern(right);
  if (name == "@>" || name == "<@" || name == "&&") return !IsComparable(left.type);
  const ScalarFunction* quantified = QuantifiedOperator(function, left.type, right.type);
  return quantified == nullptr || quantified->can_fail;
}

bool NodeCanFail(const Expr& expr) {
  if (IsForm(expr, Form::kTransform)) return true;  // The array may get too large.
  if (const auto* cast = std::get_if<Cast>(&expr.node))
    return CastCanFail(expr.args[0].type, expr.type, cast->is_explicit);
  const auto* call = std::get_if<Call>(&expr.node);
  return call != nullptr && CallCanFail(*call->function, expr);
}

}  // namespace

bool CanFail(const Expr& expr) {
  if (IsForm(expr, Form::kOrNull)) return false;
  return NodeCanFail(expr) || std::ranges::any_of(expr.args, CanFail);
}

}  // namespace freshet
