#include "sql/expr/analyze.h"

#include <algorithm>
#include <utility>

namespace freshet {
namespace {

void CollectColumns(const Expr& expr, std::vector<uint32_t>& columns) {
  if (const auto* column = std::get_if<ColumnRef>(&expr.node)) columns.push_back(column->index);
  for (const Expr& arg : expr.args) CollectColumns(arg, columns);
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

std::string_view FunctionNameOf(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  return call != nullptr ? std::string_view(call->function->name) : std::string_view();
}

Volatility VolatilityOf(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  Volatility volatility = call != nullptr ? call->function->volatility : Volatility::kImmutable;
  for (const Expr& arg : expr.args) volatility = std::max(volatility, VolatilityOf(arg));
  return volatility;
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
