#include "sql/binder/bind_expr.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "sql/binder/bind_call.h"
#include "sql/binder/bind_conditional.h"
#include "sql/binder/lookup.h"
#include "sql/binder/overloads.h"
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

// A string may be concatenated with a value of any type, which is first cast to text.
void CastToTextBesideString(std::vector<Located>& args, Parameters& parameters) {
  const bool has_string = std::ranges::any_of(args, [](const Located& arg) {
    return CanCast(arg.type(), TypeId::kText, CastContext::kImplicit);
  });
  if (!has_string) return;
  for (Located& arg : args) {
    arg.expr = Coerce({std::move(arg.expr), arg.position}, TypeId::kText, parameters);
  }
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
    const Expr& value = site.scope.Resolve(name, expr.position).value;
    const auto* column = std::get_if<ColumnRef>(&value.node);
    if (site.calls != nullptr && column != nullptr) {
      site.calls->column_uses.push_back({column->index, expr.position});
    }
    return value;
  }

  Expr operator()(const ast::Star& /*star*/) const {
    throw NotSupported("a whole-row reference", expr.position);
  }

  Expr operator()(const ast::Default& /*keyword*/) const {
    throw SqlError(SqlState::kSyntaxError, "DEFAULT is not allowed in this context")
        .At(expr.position);
  }

  Expr operator()(const ast::Operator& op) const {
    return ApplyOperator(op.symbol, BindExprs(expr.args, site), expr.position,
                         site.context.parameters);
  }

  Expr operator()(ast::Logical logical) const {
    if (logical == ast::Logical::kNot) return MakeNot(BindCondition(expr.args[0], "NOT", site));
    const bool is_and = logical == ast::Logical::kAnd;
    std::vector<Expr> terms;
    terms.reserve(expr.args.size());
    for (const ast::Expr& term : expr.args) {
      terms.push_back(BindCondition(term, is_and ? "AND" : "OR", site));
    }
    return is_and ? MakeAnd(std::move(terms)) : MakeOr(std::move(terms));
  }

  Expr operator()(const ast::Cast& cast) const {
    const Type type = ResolveType(*cast.type);
    return CoerceExplicitly(BindExpr(expr.args[0], site), type, expr.position,
                            site.context.parameters);
  }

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
  if (symbol == "||" && args.size() == 2) CastToTextBesideString(args, parameters);
  const ScalarFunction& function = ResolveOperator(symbol, TypesOf(args), position);
  return MakeCall(function, CoerceToSignature(std::move(args), function.parameters, parameters));
}

Expr ApplyOperator(std::string_view symbol, Located left, Located right, size_t position,
                   Parameters& parameters) {
  std::vector<Located> args;
  args.push_back(std::move(left));
  args.push_back(std::move(right));
  return ApplyOperator(symbol, std::move(args), position, parameters);
}

const ast::Expr* FindColumnName(const ast::Expr& expr) {
  if (std::holds_alternative<ast::ColumnName>(expr.node)) return &expr;
  for (const ast::Expr& arg : expr.args) {
    if (const ast::Expr* found = FindColumnName(arg)) return found;
  }
  return nullptr;
}

}  // namespace freshet
