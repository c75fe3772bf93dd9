#include "sql/binder/bind_expr.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "sql/binder/bind_aggregate.h"
#include "sql/binder/bind_array.h"
#include "sql/binder/bind_call.h"
#include "sql/binder/bind_column.h"
#include "sql/binder/bind_conditional.h"
#include "sql/binder/bind_row.h"
#include "sql/binder/bind_subquery.h"
#include "sql/binder/dialect.h"
#include "sql/binder/group_window.h"
#include "sql/binder/overloads.h"
#include "sql/binder/pattern_terms.h"
#include "sql/binder/type_names.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

Value ReadNumeric(const std::string& text, size_t position) {
  try {
    return ParseText(text, TypeId::kNumeric);
  } catch (SqlError& error) {
    throw std::move(error).At(position);
  }
}

// The narrowest of integer, bigint and numeric that holds it.
Value ReadInteger(const std::string& text, size_t position) {
  int64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) {
    return ReadNumeric(text, position);
  }
  if (!std::in_range<int32_t>(number)) return Value::Of(TypeId::kInt64, number);
  return Value::Of(TypeId::kInt32, static_cast<int32_t>(number));
}

// Strings compare by their bytes, so only the collations that do the same are known.
Expr ApplyCollation(Located value, const std::string& name, size_t position) {
  const Type type = value.type();
  const TypeCategory category = CategoryOf(type.id == TypeId::kArray ? ElementType(type) : type);
  if (category != TypeCategory::kString && category != TypeCategory::kUnknown &&
      type != TypeId::kNodeTree) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("collations are not supported by type {}", TypeName(type)))
        .At(position);
  }
  if (name != "C" && name != "POSIX" && name != "default" && name != "ucs_basic") {
    throw NotSupported(fmt::format("collation \"{}\"", name), position)
        .WithHint("Strings compare by their bytes, as with COLLATE \"C\".");
  }
  return std::move(value.expr);
}

std::vector<Located> Operands(Located left, Located right) {
  std::vector<Located> operands;
  operands.push_back(std::move(left));
  operands.push_back(std::move(right));
  return operands;
}

// Binds one node; std::visit chooses the overload.
struct NodeBinder {
  Expr operator()(const ast::Literal& literal) const {
    switch (literal.kind) {
      case ast::Literal::Kind::kBoolean:
        return MakeBool(literal.text == "true");
      case ast::Literal::Kind::kInteger:
        return MakeConstant(ReadInteger(literal.text, expr.position));
      case ast::Literal::Kind::kDecimal:
        return MakeConstant(ReadNumeric(literal.text, expr.position));
      case ast::Literal::Kind::kString:
        return MakeConstant(Value::Text(literal.text, TypeId::kUnknown));
      case ast::Literal::Kind::kNull:
        break;
    }
    return MakeNull(TypeId::kUnknown);
  }

  Expr operator()(const ast::Parameter& parameter) const {
    return site.context.parameters.Use(parameter.number, expr.position);
  }

  Expr operator()(const ast::ColumnName& name) const {
    return BindColumnName(name, expr.position, site);
  }

  Expr operator()(const ast::Star& star) const { return BindWholeRow(star, expr.position, site); }

  Expr operator()(const ast::AllFields& /*star*/) const {
    throw SqlError(SqlState::kFeatureNotSupported, "row expansion via \"*\" is not supported here")
        .At(expr.position);
  }

  Expr operator()(const ast::NamedArgument& /*argument*/) const {
    throw NotSupported("a named argument of an aggregate or a window function", expr.position);
  }

  Expr operator()(const ast::Default& /*keyword*/) const {
    throw SqlError(SqlState::kSyntaxError, "DEFAULT is not allowed in this context")
        .At(expr.position);
  }

  Expr operator()(const ast::Operator& op) const {
    if (expr.args.size() == 2 && std::holds_alternative<ast::Row>(expr.args[0].node)) {
      return CompareWithRow(op.symbol, BindRowFields(expr.args[0], site), expr.args[1],
                            expr.position, site);
    }
    return ApplyOperator(op.symbol, BindExprs(expr.args, site), expr.position, site.context);
  }

  Expr operator()(const ast::Cast& cast) const {
    const Type type = ResolveType(*cast.type, site.context);
    if (type.id == TypeId::kArray && std::holds_alternative<ast::Array>(expr.args[0].node)) {
      return BindArrayAs(expr.args[0], type, site);
    }
    return CoerceExplicitly(BindExpr(expr.args[0], site), type, expr.position,
                            site.context.parameters);
  }

  Expr operator()(const ast::Collate& collate) const {
    return ApplyCollation(BindExpr(expr.args[0], site), collate.name, expr.position);
  }

  Expr operator()(ast::Logical logical) const { return BindLogical(logical, expr, site); }
  Expr operator()(const ast::Grouping& /*keys*/) const { return BindGrouping(expr, site); }
  Expr operator()(const ast::Subquery& query) const { return BindSubquery(query, expr, site); }
  Expr operator()(const ast::Quantified& test) const { return BindQuantified(test, expr, site); }
  Expr operator()(const ast::Array& /*array*/) const { return BindArray(expr, site); }
  Expr operator()(const ast::Subscript& /*shape*/) const { return BindSubscript(expr, site); }
  Expr operator()(const ast::Row& /*row*/) const { return BindRow(expr, site); }
  Expr operator()(const ast::Field& field) const { return BindField(field, expr, site); }
  Expr operator()(const ast::FunctionCall& call) const { return BindCall(call, expr, site); }
  Expr operator()(const ast::Case& shape) const { return BindCase(shape, expr, site); }
  Expr operator()(const ast::Between& between) const { return BindBetween(between, expr, site); }
  Expr operator()(const ast::InList& list) const { return BindInList(list, expr, site); }
  Expr operator()(const ast::IsTest& test) const { return BindIsTest(test, expr, site); }
  Expr operator()(ast::Conditional kind) const { return BindConditional(kind, expr, site); }

  const ast::Expr& expr;
  const ExprSite& site;
};

}  // namespace

Located BindExpr(const ast::Expr& expr, const ExprSite& site) {
  const auto* call = std::get_if<ast::FunctionCall>(&expr.node);
  if (call != nullptr && IsGroupWindowFunction(*call))
    return {BindGroupWindowCall(expr, site), expr.position};
  if (PatternTerms* pattern = site.scope.pattern(); pattern != nullptr && call != nullptr) {
    if (std::optional<Expr> bound = pattern->BindCall(*call, expr, site))
      return {std::move(*bound), ast::StartOf(expr)};
  }
  if (const Dialect* dialect = site.context.dialect) {
    if (std::optional<Expr> bound = dialect->BindNode(expr, site))
      return {std::move(*bound), ast::StartOf(expr)};
  }
  return {std::visit(NodeBinder{expr, site}, expr.node), ast::StartOf(expr)};
}

std::vector<Located> BindExprs(std::span<const ast::Expr> exprs, const ExprSite& site) {
  std::vector<Located> bound;
  bound.reserve(exprs.size());
  for (const ast::Expr& expr : exprs) bound.push_back(BindExpr(expr, site));
  return bound;
}

Expr BindCondition(const ast::Expr& expr, std::string_view construct, const ExprSite& site) {
  return CoerceArgument(BindExpr(expr, site), TypeId::kBool, construct, site.context.parameters);
}

Expr ApplyOperator(std::string_view symbol, std::vector<Located> args, size_t position,
                   Parameters& parameters) {
  const ResolvedOperator op = ResolveOperator(symbol, OpenTypesOf(args), position);
  return MakeCall(op.function, CoerceToSignature(std::move(args), op.parameters, parameters));
}

Expr ApplyOperator(std::string_view symbol, Located left, Located right, size_t position,
                   Parameters& parameters) {
  return ApplyOperator(symbol, Operands(std::move(left), std::move(right)), position, parameters);
}

Expr ApplyOperator(std::string_view symbol, std::vector<Located> args, size_t position,
                   BindContext& context) {
  if (context.dialect != nullptr)
    return context.dialect->ApplyOperator(symbol, std::move(args), position, context);
  return ApplyOperator(symbol, std::move(args), position, context.parameters);
}

Expr ApplyOperator(std::string_view symbol, Located left, Located right, size_t position,
                   BindContext& context) {
  return ApplyOperator(symbol, Operands(std::move(left), std::move(right)), position, context);
}

std::vector<Expr> CoerceToCommonType(std::vector<Located> values, std::string_view construct,
                                     BindContext& context) {
  std::vector<Expr> exprs;
  exprs.reserve(values.size());
  if (const Dialect* dialect = context.dialect) {
    Type common;
    for (const Located& value : values)
      common = dialect->CommonType(common, value.expr.type, construct, value.position);
    common = WithTextForUnknown(common);
    for (Located& value : values)
      exprs.push_back(dialect->Widen(std::move(value), common, context));
    return exprs;
  }
  const Type common = RequireCommonType(values, construct);
  for (Located& value : values)
    exprs.push_back(Coerce(std::move(value), common, context.parameters));
  return exprs;
}

Expr CoerceToColumn(Located value, const ColumnDefinition& column, std::string_view what,
                    BindContext& context) {
  if (context.dialect != nullptr) return context.dialect->Assign(std::move(value), column, context);
  return CoerceToColumn(std::move(value), column, what, context.parameters);
}

Located Reuse(const Located& operand, BindContext& context) {
  if (const auto* parameter = std::get_if<Parameter>(&operand.expr.node)) {
    return {context.parameters.Use(parameter->index + 1, operand.position), operand.position};
  }
  return {context.expansion.Copy(operand.expr), operand.position};
}

const ast::Expr* FindColumnName(const ast::Expr& expr) {
  if (std::holds_alternative<ast::ColumnName>(expr.node)) return &expr;
  for (const ast::Expr* child : ast::ChildrenOf(expr)) {
    if (const ast::Expr* found = FindColumnName(*child)) return found;
  }
  return nullptr;
}

}  // namespace freshet
