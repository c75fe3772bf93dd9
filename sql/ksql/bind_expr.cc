#include "sql/ksql/bind_expr.h"

#include <fmt/core.h>

#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/expr/evaluate.h"
#include "sql/functions/java_date_pattern.h"
#include "sql/ksql/coercion.h"
#include "sql/ksql/expr_binder.h"
#include "sql/ksql/functions.h"
#include "sql/ksql/operators.h"
#include "sql/types/value_order.h"

namespace freshet {
namespace {

class ScopeWithoutColumns final : public KsqlScope {
 public:
  explicit ScopeWithoutColumns(const Catalog& catalog) : catalog_(catalog) {}

  const Catalog& catalog() const override { return catalog_; }

  std::optional<Expr> Intercept(const ast::Expr& expr) override {
    const auto* column = std::get_if<ast::ColumnName>(&expr.node);
    if (column == nullptr) return std::nullopt;
    throw SqlError(SqlState::kUndefinedColumn,
                   fmt::format("cannot use column \"{}\" in VALUES", column->name))
        .WithHint("A string stands in single quotes.");
  }

 private:
  const Catalog& catalog_;
};

Type WithUnconstrainedDecimals(Type type) {
  if (type.id == TypeId::kArray) return ArrayType(WithUnconstrainedDecimals(ElementType(type)));
  if (type.id == TypeId::kMap)
    return MapType(WithUnconstrainedDecimals(MapKeyType(type)),
                   WithUnconstrainedDecimals(MapValueType(type)));
  if (type.id != TypeId::kRecord) return type.id == TypeId::kNumeric ? type.id : type;
  std::vector<RecordField> fields(RecordFields(type).begin(), RecordFields(type).end());
  for (RecordField& field : fields) field.type = WithUnconstrainedDecimals(field.type);
  return RecordType(std::move(fields));
}

Expr AssignWithoutRounding(const Expr& value, Type type) {
  if (!ksql::IsAssignable(value.type, type)) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("expected a value of type {}, but found {}", KsqlTypeName(type),
                               KsqlTypeName(value.type)));
  }
  const Expr exact =
      ksql::Coerce(MakeConstant(EvaluateConstant(value, {})), WithUnconstrainedDecimals(type));
  Expr fitted = ksql::Coerce(exact, type);
  if (CompareRows(ConstantValueOf(exact)->column(), 0, ConstantValueOf(fitted)->column(), 0) == 0)
    return fitted;
  throw SqlError(SqlState::kNumericValueOutOfRange,
                 fmt::format("value does not fit {} without rounding", KsqlTypeName(type)));
}

Expr MillisOfColumn(Expr column, const std::string& format) {
  const TypeId id = column.type.id;
  if (id == TypeId::kText && !format.empty()) {
    const JavaDatePattern checked(format);
    return ksql::BindFunction("STRINGTOTIMESTAMP",
                              ExprList(std::move(column), MakeConstant(Value::Text(format))));
  }
  if (id == TypeId::kInt64 && format.empty()) return column;
  if (id == TypeId::kTimestamp && format.empty())
    return MakeCall("ksql.unix_timestamp", std::move(column));
  throw SqlError(SqlState::kDatatypeMismatch,
                 fmt::format("cannot take TIMESTAMP from a column of type {} {} TIMESTAMP_FORMAT",
                             KsqlTypeName(column.type), format.empty() ? "without" : "with"))
      .WithHint("Use BIGINT or TIMESTAMP without a format, or STRING with one.");
}

}  // namespace

Expr BindKsqlExpr(const ast::Expr& expr, KsqlScope& scope) {
  return ksql::ExprBinder(scope, ksql::ExprBinder::Use::kInQuery).Bind(expr);
}

Expr BindKsqlCondition(const ast::Expr& expr, KsqlScope& scope, std::string_view clause) {
  return ksql::AsFilter(
      ksql::ExprBinder(scope, ksql::ExprBinder::Use::kInQuery).BindTruth(expr, clause));
}

Expr BindKsqlValue(const ast::Expr& expr, Type type, const Catalog& catalog) {
  ScopeWithoutColumns scope(catalog);
  Expr value = ksql::ExprBinder(scope, ksql::ExprBinder::Use::kAsValue).BindOperand(expr);
  try {
    return AssignWithoutRounding(value, type);
  } catch (SqlError& error) {
    throw std::move(error).At(ast::StartOf(expr));
  }
}

Expr OrNull(Expr expr) {
  expr = ksql::WithoutPresenceChecks(std::move(expr));
  if (!CanFail(expr)) return expr;
  return MakeForm(Form::kOrNull, ExprList(std::move(expr)));
}

Expr RecordTimeOf(Expr column, const std::string& format) {
  return MakeCall("ksql_record_time", MillisOfColumn(std::move(column), format));
}

Expr PaceTimeOf(Expr millis) { return MakeCall("ksql_pace_time", std::move(millis)); }

}  // namespace freshet
