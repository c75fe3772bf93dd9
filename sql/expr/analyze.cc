#include "sql/expr/analyze.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "sql/functions/casts.h"

namespace freshet {
namespace {

void CollectColumns(const Expr& expr, std::vector<uint32_t>& columns) {
  if (const auto* column = std::get_if<ColumnRef>(&expr.node)) columns.push_back(column->index);
  for (const Expr& arg : expr.args) CollectColumns(arg, columns);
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

// Whether a constant second argument rules out the errors that the function has in general.
bool IsSafeForConstant(const ScalarFunction& function, const Expr& second) {
  const std::string& name = function.name;
  if (name == "~~" || name == "!~~" || name == "~~*" || name == "!~~*") {
    const Value* pattern = ConstantValueOf(second);
    return pattern != nullptr && !pattern->Get<std::string_view>().ends_with('\\');
  }
  const TypeId result = function.result.id;
  if (result != TypeId::kInt16 && result != TypeId::kInt32 && result != TypeId::kInt64)
    return false;
  const int64_t divisor = IntegerConstant(second).value_or(0);
  if (name == "%" || name == "mod") return divisor != 0;
  return name == "/" && divisor != 0 && divisor != -1;
}

bool NodeCanFail(const Expr& expr) {
  if (const auto* cast = std::get_if<Cast>(&expr.node))
    return CastCanFail(expr.args[0].type, expr.type, cast->is_explicit);
  const auto* call = std::get_if<Call>(&expr.node);
  if (call == nullptr || !call->function->can_fail) return false;
  return expr.args.size() != 2 || !IsSafeForConstant(*call->function, expr.args[1]);
}

void CollectConjuncts(Expr predicate, std::vector<Expr>& terms) {
  if (IsForm(predicate, Form::kAnd)) {
    for (Expr& term : predicate.args) CollectConjuncts(std::move(term), terms);
  } else if (!IsBoolConstant(predicate, true)) {
    terms.push_back(std::move(predicate));
  }
}

}  // namespace

std::vector<uint32_t> ColumnsRead(const Expr& expr) {
  std::vector<uint32_t> columns;
  CollectColumns(expr, columns);
  std::sort(columns.begin(), columns.end());
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  return columns;
}

bool ReadsColumns(const Expr& expr) {
  return std::holds_alternative<ColumnRef>(expr.node) ||
         std::ranges::any_of(expr.args, ReadsColumns);
}

bool HasParameters(const Expr& expr) {
  return std::holds_alternative<Parameter>(expr.node) ||
         std::ranges::any_of(expr.args, HasParameters);
}

Volatility VolatilityOf(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  Volatility volatility = call != nullptr ? call->function->volatility : Volatility::kImmutable;
  for (const Expr& arg : expr.args) volatility = std::max(volatility, VolatilityOf(arg));
  return volatility;
}

bool CanFail(const Expr& expr) {
  return NodeCanFail(expr) || std::ranges::any_of(expr.args, CanFail);
}

bool IsBoolConstant(const Expr& expr, bool value) {
  const Value* constant = ConstantValueOf(expr);
  if (constant == nullptr || constant->is_null() || expr.type.id != TypeId::kBool) return false;
  return constant->Get<bool>() == value;
}

Expr RemapColumns(Expr expr, std::span<const uint32_t> new_indexes) {
  if (auto* column = std::get_if<ColumnRef>(&expr.node)) column->index = new_indexes[column->index];
  for (Expr& arg : expr.args) arg = RemapColumns(std::move(arg), new_indexes);
  return expr;
}

Expr SubstituteColumns(Expr expr, std::span<const Expr> replacements) {
  if (const auto* column = std::get_if<ColumnRef>(&expr.node)) return replacements[column->index];
  for (Expr& arg : expr.args) arg = SubstituteColumns(std::move(arg), replacements);
  return expr;
}

std::vector<Expr> SplitConjuncts(Expr predicate) {
  std::vector<Expr> terms;
  CollectConjuncts(std::move(predicate), terms);
  return terms;
}

}  // namespace freshet
