#include "sql/binder/bind_conditional.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "sql/binder/overloads.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

std::vector<Expr> Pair(Expr first, Expr second) {
  std::vector<Expr> pair;
  pair.push_back(std::move(first));
  pair.push_back(std::move(second));
  return pair;
}

// For an operand that is written once and compared several times. An untyped parameter has the
// type that an earlier comparison gave it.
Located Reuse(const Located& operand, BindContext& context) {
  if (const auto* parameter = std::get_if<Parameter>(&operand.expr.node)) {
    return {context.parameters.Use(parameter->index + 1, operand.position), operand.position};
  }
  return {context.expansion.Copy(operand.expr), operand.position};
}

Expr Compare(std::string_view symbol, const Located& reused, Located other, size_t position,
             BindContext& context) {
  return ApplyOperator(symbol, Reuse(reused, context), std::move(other), position,
                       context.parameters);
}

// Both arguments, cast to the type at which "=" would compare them.
std::vector<Expr> CoerceForEquality(std::vector<Located> args, size_t position,
                                    Parameters& parameters) {
  const ScalarFunction& equal = ResolveOperator("=", TypesOf(args), position);
  return CoerceToSignature(std::move(args), equal.parameters, parameters);
}

Located BindCaseOperand(const ast::Expr& written, size_t branches, const ExprSite& site) {
  Located operand = BindExpr(written, site);
  if (branches > 1 && VolatilityOf(operand.expr) == Volatility::kVolatile) {
    throw NotSupported("a volatile operand of CASE", operand.position);
  }
  operand.expr =
      CoerceUnknownToText({std::move(operand.expr), operand.position}, site.context.parameters);
  return operand;
}

Expr WithinRange(bool negated, const Located& value, const Located& low, const Located& high,
                 size_t position, BindContext& context) {
  Expr above = Compare(negated ? "<" : ">=", value, Reuse(low, context), position, context);
  Expr below = Compare(negated ? ">" : "<=", value, Reuse(high, context), position, context);
  std::vector<Expr> terms = Pair(std::move(above), std::move(below));
  return negated ? MakeOr(std::move(terms)) : MakeAnd(std::move(terms));
}

// The type at which the value and the candidates that read no column are searched as one list.
// Nothing if those are fewer than two, or have none.
std::optional<TypeId> ListType(const Located& value, std::span<const Located> candidates) {
  TypeId common = value.type();
  size_t listed = 0;
  for (const Located& candidate : candidates) {
    if (ReadsColumns(candidate.expr)) continue;
    const std::optional<TypeId> wider = CommonType(common, candidate.type());
    if (!wider) return std::nullopt;
    common = *wider;
    ++listed;
  }
  if (listed < 2) return std::nullopt;
  return common == TypeId::kUnknown ? TypeId::kText : common;
}

// Moves the candidates that read no column into one search.
Expr SearchList(const Located& value, std::vector<Located>& candidates, TypeId list_type,
                size_t position, BindContext& context) {
  const TypeId compared = ResolveOperator("=", {value.type(), list_type}, position).parameters[0];
  std::vector<Expr> args;
  args.push_back(Coerce(Reuse(value, context), compared, context.parameters));
  std::vector<Located> others;
  for (Located& candidate : candidates) {
    if (ReadsColumns(candidate.expr)) {
      others.push_back(std::move(candidate));
    } else {
      Expr listed = Coerce(std::move(candidate), list_type, context.parameters);
      args.push_back(Coerce({std::move(listed)}, compared, context.parameters));
    }
  }
  candidates = std::move(others);
  return MakeForm(Form::kIn, std::move(args));
}

Expr BindIsNull(const ast::Expr& written, const ExprSite& site) {
  Located value = BindExpr(written, site);
  if (value.type() == TypeId::kUnknown && HasParameters(value.expr)) {
    site.context.parameters.LeaveUnsettled();
    return MakeIsNull(std::move(value.expr));
  }
  return MakeIsNull(CoerceUnknownToText(std::move(value), site.context.parameters));
}

// IS [NOT] TRUE, FALSE or UNKNOWN, without the NOT.
Expr BindTruthTest(const ast::IsTest& test, const ast::Expr& written, const ExprSite& site) {
  const std::string_view is = test.negated ? "IS NOT" : "IS";
  if (test.kind == ast::IsTest::Kind::kUnknown) {
    return MakeIsNull(BindCondition(written, fmt::format("{} UNKNOWN", is), site));
  }
  const bool wanted = test.kind == ast::IsTest::Kind::kTrue;
  Expr value = BindCondition(written, fmt::format("{} {}", is, wanted ? "TRUE" : "FALSE"), site);
  return MakeForm(Form::kNotDistinct, Pair(std::move(value), MakeBool(wanted)));
}

// The result has the type in which PostgreSQL's "=" takes the first argument, which is its own
// wherever an operator of mixed types exists: nullif(smallint, integer) is a smallint.
Expr BindNullIf(std::vector<Located> args, size_t position, Parameters& parameters) {
  const Type own_type = args[0].expr.type;
  std::vector<Expr> compared = CoerceForEquality(std::move(args), position, parameters);
  const bool was_widened = HaveMixedOperators(own_type.id, compared[0].type.id);
  Expr result = MakeForm(Form::kNullIf, std::move(compared));
  if (!was_widened) return result;
  return MakeCast(std::move(result), own_type);
}

// Calls of two arguments, as a balanced tree so that a long list is not a deep one.
Expr Tournament(std::string_view name, std::span<Expr> entrants) {
  if (entrants.size() == 1) return std::move(entrants.front());
  const size_t half = entrants.size() / 2;
  return MakeCall(name, Tournament(name, entrants.first(half)),
                  Tournament(name, entrants.subspan(half)));
}

Expr BindExtreme(bool greatest, std::vector<Located> args, Parameters& parameters) {
  std::vector<Expr> entrants =
      CoerceToCommonType(std::move(args), greatest ? "GREATEST" : "LEAST", parameters);
  Type type = entrants.front().type;
  for (Expr& entrant : entrants) {
    if (entrant.type != type) type.modifier = -1;
    if (type.id == TypeId::kVarchar) entrant = MakeCast(std::move(entrant), TypeId::kText);
  }
  return MakeCast(Tournament(greatest ? "greatest" : "least", entrants), type);
}

}  // namespace

Expr BindCase(const ast::Case& shape, const ast::Expr& expr, const ExprSite& site) {
  const size_t first_branch = shape.has_operand ? 1 : 0;
  const size_t branches = (expr.args.size() - first_branch) / 2;
  std::optional<Located> operand;
  if (shape.has_operand) operand = BindCaseOperand(expr.args[0], branches, site);

  // ELSE comes first among the results, since it weighs most in the choice of their type.
  std::vector<Expr> conditions;
  std::vector<Located> results;
  results.push_back({MakeNull(TypeId::kUnknown), expr.position});
  for (size_t branch = 0; branch < branches; ++branch) {
    const ast::Expr& when = expr.args[first_branch + 2 * branch];
    conditions.push_back(
        operand ? Compare("=", *operand, BindExpr(when, site), when.position, site.context)
                : BindCondition(when, "CASE/WHEN", site));
    results.push_back(BindExpr(expr.args[first_branch + 2 * branch + 1], site));
  }
  if (shape.has_else) results.front() = BindExpr(expr.args.back(), site);

  std::vector<Expr> typed = CoerceToCommonType(std::move(results), "CASE", site.context.parameters);
  std::vector<Expr> args;
  for (size_t branch = 0; branch < branches; ++branch) {
    args.push_back(std::move(conditions[branch]));
    args.push_back(std::move(typed[branch + 1]));
  }
  args.push_back(std::move(typed.front()));
  return MakeForm(Form::kCase, std::move(args));
}

Expr BindBetween(const ast::Between& between, const ast::Expr& expr, const ExprSite& site) {
  const std::vector<Located> args = BindExprs(expr.args, site);
  Expr forward =
      WithinRange(between.negated, args[0], args[1], args[2], expr.position, site.context);
  if (!between.symmetric) return forward;
  Expr backward =
      WithinRange(between.negated, args[0], args[2], args[1], expr.position, site.context);
  std::vector<Expr> terms = Pair(std::move(forward), std::move(backward));
  return between.negated ? MakeAnd(std::move(terms)) : MakeOr(std::move(terms));
}

Expr BindInList(const ast::InList& list, const ast::Expr& expr, const ExprSite& site) {
  const Located value = BindExpr(expr.args[0], site);
  std::vector<Located> candidates = BindExprs(std::span(expr.args).subspan(1), site);
  std::vector<Expr> terms;
  if (const std::optional<TypeId> list_type = ListType(value, candidates)) {
    Expr search = SearchList(value, candidates, *list_type, expr.position, site.context);
    terms.push_back(list.negated ? MakeNot(std::move(search)) : std::move(search));
  }
  for (Located& candidate : candidates) {
    terms.push_back(Compare(list.negated ? "<>" : "=", value, std::move(candidate), expr.position,
                            site.context));
  }
  return list.negated ? MakeAnd(std::move(terms)) : MakeOr(std::move(terms));
}

Expr BindIsTest(const ast::IsTest& test, const ast::Expr& expr, const ExprSite& site) {
  if (test.kind == ast::IsTest::Kind::kDistinctFrom) {
    std::vector<Expr> args =
        CoerceForEquality(BindExprs(expr.args, site), expr.position, site.context.parameters);
    Expr same = MakeForm(Form::kNotDistinct, std::move(args));
    return test.negated ? std::move(same) : MakeNot(std::move(same));
  }
  Expr holds = test.kind == ast::IsTest::Kind::kNull ? BindIsNull(expr.args[0], site)
                                                     : BindTruthTest(test, expr.args[0], site);
  return test.negated ? MakeNot(std::move(holds)) : std::move(holds);
}

Expr BindConditional(ast::Conditional kind, const ast::Expr& expr, const ExprSite& site) {
  Parameters& parameters = site.context.parameters;
  std::vector<Located> args = BindExprs(expr.args, site);
  switch (kind) {
    case ast::Conditional::kCoalesce:
      return MakeForm(Form::kCoalesce, CoerceToCommonType(std::move(args), "COALESCE", parameters));
    case ast::Conditional::kNullIf:
      return BindNullIf(std::move(args), expr.position, parameters);
    case ast::Conditional::kGreatest:
    case ast::Conditional::kLeast:
      break;
  }
  return BindExtreme(kind == ast::Conditional::kGreatest, std::move(args), parameters);
}

}  // namespace freshet
