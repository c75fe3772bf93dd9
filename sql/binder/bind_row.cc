#include "sql/binder/bind_row.h"

#include <fmt/core.h>

#include <utility>

#include "sql/binder/bind_column.h"
#include "sql/binder/bind_subquery.h"
#include "sql/binder/nearest_name.h"
#include "sql/binder/overloads.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

void AddFields(const ast::Expr& item, const ExprSite& site, std::vector<Located>& fields) {
  std::vector<ScopeColumn> columns;
  if (const auto* star = std::get_if<ast::Star>(&item.node)) {
    columns = ExpandStar(*star, item.position, site);
  } else if (std::holds_alternative<ast::AllFields>(item.node)) {
    columns = BindAllFields(item, site);
  } else {
    fields.push_back(BindExpr(item, site));
  }
  for (ScopeColumn& column : columns) fields.push_back({std::move(column.value), item.position});
  if (fields.size() > kMaxColumns) {
    throw SqlError(SqlState::kTooManyColumns,
                   fmt::format("ROW expressions can have at most {} entries", kMaxColumns))
        .At(item.position);
  }
}

Expr RecordOf(std::vector<Located> fields, Parameters& parameters) {
  std::vector<Expr> typed;
  typed.reserve(fields.size());
  for (Located& field : fields) typed.push_back(CoerceUnknownToText(std::move(field), parameters));
  return MakeRecord(std::move(typed));
}

// The first pair that is not known to be equal decides, and makes it NULL if it holds a NULL.
Expr CompareInOrder(std::string_view symbol, std::vector<Located> left, std::vector<Located> right,
                    size_t position, BindContext& context) {
  std::vector<Expr> arms;
  for (size_t i = 0; i + 1 < left.size(); ++i) {
    std::vector<Expr> test;
    test.push_back(
        ApplyOperator("=", Reuse(left[i], context), Reuse(right[i], context), position, context));
    test.push_back(MakeBool(true));
    arms.push_back(MakeNot(MakeForm(Form::kNotDistinct, std::move(test))));
    arms.push_back(ApplyOperator(symbol, Reuse(left[i], context), Reuse(right[i], context),
                                 position, context));
  }
  arms.push_back(
      ApplyOperator(symbol, std::move(left.back()), std::move(right.back()), position, context));
  return MakeForm(Form::kCase, std::move(arms));
}

Expr TakeField(Expr record, size_t index) {
  if (IsRowConstructor(record)) return std::move(record.args[index]);
  return MakeField(std::move(record), index);
}

SqlError NoSuchField(Type record, std::string_view name, size_t position) {
  NearestName nearest(name);
  for (const RecordField& field : RecordFields(record)) nearest.Consider(field.name, field.name);
  const std::string message =
      DeclarationOf(record).name.empty()
          ? fmt::format("could not identify column \"{}\" in record data type", name)
          : fmt::format("column \"{}\" not found in data type {}", name, TypeName(record));
  return SqlError(SqlState::kUndefinedColumn, message).WithHint(nearest.Hint("field")).At(position);
}

}  // namespace

std::vector<Located> BindRowFields(const ast::Expr& expr, const ExprSite& site) {
  std::vector<Located> fields;
  if (std::holds_alternative<ast::Row>(expr.node)) {
    for (const ast::Expr& item : expr.args) AddFields(item, site, fields);
  } else {
    fields.push_back(BindExpr(expr, site));
  }
  return fields;
}

Expr CompareRows(std::string_view symbol, std::vector<Located> left, std::vector<Located> right,
                 size_t position, BindContext& context) {
  RequireSameWidth(left, right, position);
  if (left.empty()) {
    throw SqlError(SqlState::kFeatureNotSupported, "cannot compare rows of zero length")
        .At(position);
  }
  const bool is_ordered = IsComparison(symbol) && symbol != "=" && symbol != "<>";
  if (is_ordered && left.size() > 1) {
    return CompareInOrder(symbol, std::move(left), std::move(right), position, context);
  }
  std::vector<Expr> terms;
  terms.reserve(left.size());
  for (size_t i = 0; i < left.size(); ++i) {
    terms.push_back(
        ApplyOperator(symbol, std::move(left[i]), std::move(right[i]), position, context));
    if (terms.back().type == TypeId::kBool) continue;
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("row comparison operator must yield type boolean, not type {}",
                               TypeName(terms.back().type)))
        .At(position);
  }
  if (terms.size() > 1 && !IsComparison(symbol)) {
    throw SqlError(
        SqlState::kFeatureNotSupported,
        fmt::format("could not determine interpretation of row comparison operator {}", symbol))
        .At(position);
  }
  return symbol == "<>" ? MakeOr(std::move(terms)) : MakeAnd(std::move(terms));
}

Expr CompareWithRow(std::string_view symbol, std::span<const Located> row, const ast::Expr& other,
                    size_t position, const ExprSite& site) {
  BindContext& context = site.context;
  std::vector<Located> left;
  for (const Located& field : row) left.push_back(Reuse(field, context));
  if (std::holds_alternative<ast::Row>(other.node)) {
    return CompareRows(symbol, std::move(left), BindRowFields(other, site), position, context);
  }
  const auto* subquery = std::get_if<ast::Subquery>(&other.node);
  if (subquery != nullptr && subquery->kind == ast::Subquery::Kind::kScalar) {
    return CompareRows(symbol, std::move(left), BindRowSubquery(*subquery->query, position, site),
                       position, context);
  }
  return ApplyOperator(symbol, {RecordOf(std::move(left), context.parameters), position},
                       BindExpr(other, site), position, context.parameters);
}

void RequireSameWidth(std::span<const Located> left, std::span<const Located> right,
                      size_t position) {
  if (left.size() == right.size()) return;
  throw SqlError(SqlState::kSyntaxError, "unequal number of entries in row expressions")
      .At(position);
}

Expr TestFieldsForNull(Expr record, bool negated, BindContext& context) {
  std::vector<Expr> tested;
  if (IsRowConstructor(record)) {
    tested = std::move(record.args);
  } else {
    for (ScopeColumn& field : FieldsOfRecord(record, context)) {
      tested.push_back(std::move(field.value));
    }
  }
  for (Expr& field : tested) {
    field = MakeIsNull(std::move(field));
    if (negated) field = MakeNot(std::move(field));
  }
  return MakeAnd(std::move(tested));
}

Expr BindRow(const ast::Expr& expr, const ExprSite& site) {
  return RecordOf(BindRowFields(expr, site), site.context.parameters);
}

Expr BindField(const ast::Field& field, const ast::Expr& expr, const ExprSite& site) {
  Located record = BindExpr(expr.args[0], site);
  if (record.type().id != TypeId::kRecord) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("column notation .{} applied to type {}, which is not a composite "
                               "type",
                               field.name, TypeName(record.type())))
        .At(record.position);
  }
  const std::span<const RecordField> fields = RecordFields(record.type());
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].name == field.name) return TakeField(std::move(record.expr), i);
  }
  throw NoSuchField(record.type(), field.name, record.position);
}

std::vector<ScopeColumn> BindAllFields(const ast::Expr& expr, const ExprSite& site) {
  const Located record = BindExpr(expr.args[0], site);
  if (record.type().id != TypeId::kRecord) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("type {} is not composite", TypeName(record.type())))
        .At(record.position);
  }
  return FieldsOfRecord(record.expr, site.context);
}

std::vector<ScopeColumn> FieldsOfRecord(const Expr& record, BindContext& context) {
  std::vector<ScopeColumn> columns;
  for (const RecordField& field : RecordFields(record.type)) {
    const size_t index = columns.size();
    columns.push_back({field.name, IsRowConstructor(record)
                                       ? context.expansion.Copy(record.args[index])
                                       : MakeField(context.expansion.Copy(record), index)});
  }
  return columns;
}

}  // namespace freshet
