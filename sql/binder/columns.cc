#include "sql/binder/columns.h"

#include <utility>

#include "sql/expr/build.h"
#include "sql/plan/build.h"

namespace freshet {

Expr ShiftColumns(Expr expr, uint32_t offset) {
  if (auto* column = std::get_if<ColumnRef>(&expr.node)) column->index += offset;
  for (Expr& arg : expr.args) arg = ShiftColumns(std::move(arg), offset);
  return expr;
}

void AppendRange(uint32_t begin, uint32_t end, std::vector<uint32_t>& columns) {
  for (uint32_t column = begin; column < end; ++column) columns.push_back(column);
}

std::vector<uint32_t> ProvideValues(Plan& plan, std::span<const Expr> values) {
  std::vector<Expr> exprs = ColumnsOf(plan);
  std::vector<uint32_t> columns;
  for (const Expr& value : values) {
    const auto* column = std::get_if<ColumnRef>(&value.node);
    columns.push_back(column != nullptr ? column->index : static_cast<uint32_t>(exprs.size()));
    if (column == nullptr) exprs.push_back(value);
  }
  if (exprs.size() > Width(plan)) plan = MakeProject(std::move(plan), std::move(exprs));
  return columns;
}

Expr ProvideValue(Plan& plan, const Expr& value) {
  const uint32_t column = ProvideValues(plan, {&value, 1}).front();
  return ColumnOf(plan, column);
}

Plan KeepFirstColumns(Plan plan, uint32_t width) {
  if (Width(plan) == width) return plan;
  std::vector<uint32_t> columns;
  AppendRange(0, width, columns);
  return MakeSelection(std::move(plan), columns);
}

bool IsSingleRow(const Plan& plan) {
  const auto* values = std::get_if<Values>(&plan.node);
  return values != nullptr && values->rows.size() == 1 && plan.types.empty();
}

Expr MakeWhen(Expr condition, Expr value) {
  Expr otherwise = MakeNull(value.type);
  return MakeForm(Form::kCase, {std::move(condition), std::move(value), std::move(otherwise)});
}

Expr MakeBigint(int64_t value) { return MakeConstant(Value::Of(TypeId::kInt64, value)); }

Expr MakeCountTo(Expr last) {
  return MakeCall("generate_series", {MakeBigint(1), std::move(last), MakeBigint(1)});
}

Expr ExactForm(Expr value) {
  if (!HasSeveralForms(value.type)) return value;
  return MakeCast(std::move(value), TypeId::kText, /*is_explicit=*/true);
}

}  // namespace freshet
