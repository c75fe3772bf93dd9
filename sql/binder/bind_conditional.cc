#include "sql/binder/bind_conditional.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "sql/binder/arguments.h"
#include "sql/binder/bind_row.h"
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

ExprSite Inside(std::string_view conditional, ExprSite site) {
  site.conditional = conditional;
  return site;
}

bool IsRow(const ast::Expr& expr) { return std::holds_alternative<ast::Row>(expr.node); }

Expr Compare(std::string_view symbol, const Located& reused, Located other, size_t position,
             BindContext& context) {
  return ApplyOperator(symbol, Reuse(reused, context), std::move(other), position, context);
}

// Both arguments, cast to the type at which "=" would compare them.
std::vector<Expr> CoerceForEquality(std::vector<Located> args, size_t position,
                                    Parameters& parameters) {
  const ResolvedOperator equal = ResolveOperator("=", OpenTypesOf(args), position);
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

// `compare` takes a symbol and the number of a bound among the arguments of BETWEEN.
template <typename CompareWithBound>
Expr WithinRange(const ast::Between& between, const CompareWithBound& compare) {
  const auto within = [&](size_t low, size_t high) {
    Expr above = compare(between.negated ? "<" : ">=", low);
    std::vector<Expr> terms = Pair(std::move(above), compare(between.negated ? ">" : "<=", high));
    return between.negated ? MakeOr(std::move(terms)) : MakeAnd(std::move(terms));
  };
  Expr forward = within(1, 2);
  if (!between.symmetric) return forward;
  std::vector<Expr> terms = Pair(std::move(forward), within(2, 1));
  return between.negated ? MakeAnd(std::move(terms)) : MakeOr(std::move(terms));
}

// The type at which the value and the candidates that read no column are searched as one list.
// Nothing if those are fewer than two, or have none.
std::optional<Type> ListType(const Located& value, std::span<const Located> candidates) {
  Type common = value.type();
  size_t listed = 0;
  for (const Located& candidate : candidates) {
    if (ReadsColumns(candidate.expr)) continue;
    const std::optional<Type> wider = CommonType(common, candidate.type());
    if (!wider) return std::nullopt;
    common = *wider;
    ++listed;
  }
  if (listed < 2 || common.id == TypeId::kArray || common.id == TypeId::kRecord) return {};
  return WithTextForUnknown(common);
}

// Moves the candidates that read no column into one search.
Expr SearchList(const Located& value, std::vector<Located>& candidates, Type list_type,
                size_t position, BindContext& context) {
  const Type compared = ResolveOperator("=", {value.type(), list_type}, position).parameters[0];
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

Expr BindRowInList(const ast::InList& list, const ast::Expr& expr, const ExprSite& site) {
  const std::vector<Located> row = BindRowFields(expr.args[0], site);
  std::vector<Expr> terms;
  for (const ast::Expr& candidate : std::span(expr.args).subspan(1)) {
    terms.push_back(CompareWithRow(list.negated ? "<>" : "=", row, candidate, expr.position, site));
  }
  return list.negated ? MakeAnd(std::move(terms)) : MakeOr(std::move(terms));
}

Expr BindIsNull(const ast::Expr& written, bool negated, const ExprSite& site) {
  Located value = BindExpr(written, site);
  if (value.type().id == TypeId::kRecord) {
    return TestFieldsForNull(std::move(value.expr), negated, site.context);
  }
  if (value.type() == TypeId::kUnknown && HasParameters(value.expr)) {
    site.context.parameters.LeaveUnsettled();
  } else {
    value.expr =
        CoerceUnknownToText({std::move(value.expr), value.position}, site.context.parameters);
  }
  Expr is_null = MakeIsNull(std::move(value.expr));
  return negated ? MakeNot(std::move(is_null)) : std::move(is_null);
}

bool IsNullLiteral(const ast::Expr& expr) {
  const auto* literal = std::get_if<ast::Literal>(&expr.node);
  return literal != nullptr && literal->kind == ast::Literal::Kind::kNull;
}

Expr BindNotDistinct(const ast::Expr& expr, const ExprSite& site) {
  Parameters& parameters = site.context.parameters;
  // Beside NULL, a type needs no equality.
  if (IsNullLiteral(expr.args[0]) || IsNullLiteral(expr.args[1])) {
    const ast::Expr& tested = expr.args[IsNullLiteral(expr.args[0]) ? 1 : 0];
    return MakeIsNull(CoerceUnknownToText(BindExpr(tested, site), parameters));
  }
  if (!IsRow(expr.args[0]) || !IsRow(expr.args[1])) {
    return MakeForm(Form::kNotDistinct,
                    CoerceForEquality(BindExprs(expr.args, site), expr.position, parameters));
  }
  std::vector<Located> left = BindRowFields(expr.args[0], site);
  std::vector<Located> right = BindRowFields(expr.args[1], site);
  RequireSameWidth(left, right, expr.position);
  std::vector<Expr> terms;
  terms.reserve(left.size());
  for (size_t i = 0; i < left.size(); ++i) {
    std::vector<Located> pair;
    pair.push_back(std::move(left[i]));
    pair.push_back(std::move(right[i]));
    terms.push_back(MakeForm(Form::kNotDistinct,
                             CoerceForEquality(std::move(pair), expr.position, parameters)));
  }
  return MakeAnd(std::move(terms));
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
Expr Tournament(std::string_view name, std::span<Expr> entrants, size_t position,
                Parameters& parameters) {
  if (entrants.size() == 1) return std::move(entrants.front());
  const size_t half = entrants.size() / 2;
  std::vector<Located> pair;
  pair.push_back({Tournament(name, entrants.first(half), position, parameters), position});
  pair.push_back({Tournament(name, entrants.subspan(half), position, parameters), position});
  return ApplyFunction(name, std::move(pair), {}, position, parameters);
}

Expr BindExtreme(bool greatest, std::vector<Located> args, size_t position, BindContext& context) {
  std::vector<Expr> entrants =
      CoerceToCommonType(std::move(args), greatest ? "GREATEST" : "LEAST", context);
  Type type = entrants.front().type;
  RequireOrdering(type, position);
  for (const Expr& entrant : entrants) {
    if (entrant.type != type) type.modifier = -1;
  }
  return MakeCast(
      Tournament(greatest ? "greatest" : "least", entrants, position, context.parameters), type);
}

Expr BindCoalesce(const ast::Expr& expr, const ExprSite& site) {
  std::vector<Located> args = BindExprs(expr.args, Inside("COALESCE", site));
  return MakeForm(Form::kCoalesce, CoerceToCommonType(std::move(args), "COALESCE", site.context));
}

// Outside PostgreSQL's dialect, a row that is compared with a plain value lists several of those.
Expr BindCandidates(const Located& operand, const ast::Expr& when, const ExprSite& site) {
  if (site.context.dialect == nullptr || !std::holds_alternative<ast::Row>(when.node) ||
      operand.type().id == TypeId::kRecord)
    return Compare("=", operand, BindExpr(when, site), when.position, site.context);
  if (VolatilityOf(operand.expr) == Volatility::kVolatile)
    throw NotSupported("a volatile operand of CASE", operand.position);
  std::vector<Expr> tests;
  tests.reserve(when.args.size());
  for (const ast::Expr& value : when.args) {
    const Located copy{site.context.expansion.Copy(operand.expr), operand.position};
    tests.push_back(Compare("=", copy, BindExpr(value, site), value.position, site.context));
  }
  return MakeOr(std::move(tests));
}

}  // namespace

Expr BindLogical(ast::Logical logical, const ast::Expr& expr, const ExprSite& site) {
  if (logical == ast::Logical::kNot) return MakeNot(BindCondition(expr.args[0], "NOT", site));
  const bool is_and = logical == ast::Logical::kAnd;
  std::vector<Expr> terms;
  terms.reserve(expr.args.size());
  for (const ast::Expr& term : expr.args) {
    terms.push_back(BindCondition(term, is_and ? "AND" : "OR", site));
  }
  return is_and ? MakeAnd(std::move(terms)) : MakeOr(std::move(terms));
}

Expr BindCase(const ast::Case& shape, const ast::Expr& expr, const ExprSite& site) {
  const size_t first_branch = shape.has_operand ? 1 : 0;
  const size_t branches = (expr.args.size() - first_branch) / 2;
  const ExprSite inside = Inside("CASE", site);
  std::optional<Located> operand;
  if (shape.has_operand) operand = BindCaseOperand(expr.args[0], branches, inside);

  // ELSE comes first among the results, since it weighs most in the choice of their type.
  std::vector<Expr> conditions;
  std::vector<Located> results;
  results.push_back({MakeNull(TypeId::kUnknown), expr.position});
  for (size_t branch = 0; branch < branches; ++branch) {
    const ast::Expr& when = expr.args[first_branch + 2 * branch];
    conditions.push_back(operand ? BindCandidates(*operand, when, inside)
                                 : BindCondition(when, "CASE/WHEN", inside));
    results.push_back(BindExpr(expr.args[first_branch + 2 * branch + 1], inside));
  }
  if (shape.has_else) results.front() = BindExpr(expr.args.back(), inside);

  std::vector<Expr> typed = CoerceToCommonType(std::move(results), "CASE", site.context);
  std::vector<Expr> args;
  for (size_t branch = 0; branch < branches; ++branch) {
    args.push_back(std::move(conditions[branch]));
    args.push_back(std::move(typed[branch + 1]));
  }
  args.push_back(std::move(typed.front()));
  return MakeForm(Form::kCase, std::move(args));
}

Expr BindBetween(const ast::Between& between, const ast::Expr& expr, const ExprSite& site) {
  if (IsRow(expr.args[0])) {
    const std::vector<Located> row = BindRowFields(expr.args[0], site);
    return WithinRange(between, [&](std::string_view symbol, size_t bound) {
      return CompareWithRow(symbol, row, expr.args[bound], expr.position, site);
    });
  }
  const std::vector<Located> args = BindExprs(expr.args, site);
  return WithinRange(between, [&](std::string_view symbol, size_t bound) {
    return Compare(symbol, args[0], Reuse(args[bound], site.context), expr.position, site.context);
  });
}

Expr BindInList(const ast::InList& list, const ast::Expr& expr, const ExprSite& site) {
  if (IsRow(expr.args[0])) return BindRowInList(list, expr, site);
  const Located value = BindExpr(expr.args[0], site);
  std::vector<Located> candidates = BindExprs(std::span(expr.args).subspan(1), site);
  std::vector<Expr> terms;
  if (const std::optional<Type> list_type = ListType(value, candidates)) {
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
  if (test.kind == ast::IsTest::Kind::kNull) return BindIsNull(expr.args[0], test.negated, site);
  if (test.kind == ast::IsTest::Kind::kDistinctFrom) {
    Expr same = BindNotDistinct(expr, site);
    return test.negated ? std::move(same) : MakeNot(std::move(same));
  }
  Expr holds = BindTruthTest(test, expr.args[0], site);
  return test.negated ? MakeNot(std::move(holds)) : std::move(holds);
}

Expr BindConditional(ast::Conditional kind, const ast::Expr& expr, const ExprSite& site) {
  if (kind == ast::Conditional::kCoalesce) return BindCoalesce(expr, site);
  std::vector<Located> args = BindExprs(expr.args, site);
  if (kind == ast::Conditional::kNullIf) {
    return BindNullIf(std::move(args), expr.position, site.context.parameters);
  }
  return BindExtreme(kind == ast::Conditional::kGreatest, std::move(args), expr.position,
                     site.context);
}

}  // namespace freshet
