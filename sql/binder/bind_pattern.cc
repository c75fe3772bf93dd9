#include "sql/binder/bind_pattern.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/correlation.h"
#include "sql/binder/pattern_automaton.h"
#include "sql/binder/pattern_terms.h"
#include "sql/binder/projection.h"
#include "sql/expr/analyze.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

// `clause` is "ORDER BY" or "PARTITION BY".
Expr BindPatternKey(const ast::Expr& key, std::string_view clause, const Scope& scope,
                    BindContext& context) {
  Expr bound = BindExpr(key, {context, scope, clause}).expr;
  const bool is_column = std::holds_alternative<ast::ColumnName>(key.node) &&
                         std::holds_alternative<ColumnRef>(bound.node);
  if (!is_column) {
    throw NotSupported(fmt::format("an expression in {} of MATCH_RECOGNIZE", clause),
                       ast::StartOf(key))
        .WithHint("Select it as a column in a subquery, and name that column.");
  }
  RequireOrdering(bound.type, key.position);
  return bound;
}

std::vector<SortKey> BindPatternOrder(std::span<const ast::OrderItem> items, const BoundFrom& input,
                                      BindContext& context) {
  std::vector<SortKey> order;
  for (const ast::OrderItem& item : items) {
    const Expr key = BindPatternKey(item.expr, "ORDER BY", input.scope, context);
    order.push_back({std::get<ColumnRef>(key.node).index,
                     {item.descending, item.nulls_first.value_or(item.descending)}});
  }
  const TypeId first = input.plan.types[order[0].column].id;
  if ((first != TypeId::kTimestamp && first != TypeId::kTimestampTz) || order[0].order.descending) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "ORDER BY in MATCH_RECOGNIZE must start with a timestamp, ascending")
        .At(items[0].expr.position);
  }
  return order;
}

int64_t BindWithin(const ast::Expr& expr, BindContext& context) {
  const Scope no_columns;
  const Expr length =
      FoldConstants(CoerceArgument(BindExpr(expr, {context, no_columns, "WITHIN"}),
                                   TypeId::kInterval, "WITHIN", context.parameters));
  const Value* value = ConstantValueOf(length);
  const Interval interval = value != nullptr ? value->Get<Interval>() : Interval();
  if (interval.months != 0 || IntervalSpan(interval) <= 0) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   "WITHIN must be a positive constant interval without months or years")
        .At(ast::StartOf(expr));
  }
  return static_cast<int64_t>(std::min<__int128>(IntervalSpan(interval), INT64_MAX));
}

size_t FindPatternName(std::span<const PatternName> names, const ast::Name& name) {
  const auto found = std::ranges::find(names, name.text, &PatternName::name);
  if (found == names.end()) {
    throw SqlError(SqlState::kUndefinedObject,
                   fmt::format("variable \"{}\" is not in the pattern", name.text))
        .At(name.position);
  }
  return static_cast<size_t>(found - names.begin());
}

SqlError DefinedTwice(const ast::Name& name) {
  return SqlError(SqlState::kDuplicateAlias,
                  fmt::format("pattern variable \"{}\" is defined more than once", name.text))
      .At(name.position);
}

std::vector<PatternName> PatternNames(std::span<const std::string> variables,
                                      std::span<const ast::PatternSubset> subsets) {
  if (subsets.size() > kMaxPatternVariables) throw TooComplex(kMaxPatternVariables, "subsets");
  std::vector<PatternName> names;
  for (const std::string& variable : variables)
    names.push_back({variable, OnlyVariable(names.size())});
  for (const ast::PatternSubset& subset : subsets) {
    if (std::ranges::count(names, subset.name.text, &PatternName::name) > 0)
      throw DefinedTwice(subset.name);
    VariableSet members = 0;
    for (const ast::Name& member : subset.variables)
      members |= OnlyVariable(FindPatternName(std::span(names).first(variables.size()), member));
    names.push_back({subset.name.text, members});
  }
  return names;
}

void BindAfterMatch(const ast::MatchRecognize& match, std::span<const PatternName> names,
                    PatternProgram& program) {
  using Skip = ast::MatchRecognize::Skip;
  if (match.skip == Skip::kPastLastRow) program.after_match = AfterMatch::kPastLastRow;
  if (match.skip != Skip::kToFirst && match.skip != Skip::kToLast) return;
  program.after_match = match.skip == Skip::kToFirst ? AfterMatch::kToFirst : AfterMatch::kToLast;
  program.skip_to = names[FindPatternName(names, match.skip_variable)].variables;
}

void DefineVariables(std::span<const ast::NamedExpr> definitions,
                     std::span<const PatternName> variables, PatternTerms& terms) {
  VariableSet defined = 0;
  for (const auto& [name, condition] : definitions) {
    const size_t variable = FindPatternName(variables, name);
    if ((defined & OnlyVariable(variable)) != 0) throw DefinedTwice(name);
    defined |= OnlyVariable(variable);
    terms.Define(static_cast<uint32_t>(variable), condition);
  }
}

}  // namespace

BoundFrom BindMatchRecognize(const ast::MatchRecognize& match, BoundFrom input, size_t position,
                             BindContext& context) {
  PatternAutomaton automaton = CompilePattern(match.pattern, context.dialect != nullptr, position);
  const std::vector<PatternName> names = PatternNames(automaton.variables, match.subsets);
  Pattern pattern{.order = BindPatternOrder(match.order_by, input, context)};
  pattern.program.states = std::move(automaton.states);
  pattern.program.shortest_wins = automaton.shortest_wins;
  if (match.within) pattern.program.within = BindWithin(*match.within, context);
  BindAfterMatch(match, names, pattern.program);

  PatternTerms terms(input.scope, names, std::move(automaton.rows_before),
                     ColumnOf(input.plan, pattern.order[0].column), context);
  DefineVariables(match.definitions, std::span(names).first(automaton.variables.size()), terms);
  CheckOutputCount(match.partition_by.size() + match.measures.size());
  std::vector<Expr> results;
  std::vector<std::string> result_names;
  for (const ast::Expr& key : match.partition_by) {
    Expr column = BindPatternKey(key, "PARTITION BY", input.scope, context);
    pattern.partition.push_back(std::get<ColumnRef>(column.node).index);
    results.push_back(terms.OfFirstRow(std::move(column)));
    result_names.push_back(std::get<ast::ColumnName>(key.node).name);
  }
  for (const auto& [name, measure] : match.measures) {
    results.push_back(terms.BindMeasure(measure));
    result_names.push_back(name.text);
  }

  const std::vector<Type> types = terms.Finish(results, pattern);
  Plan matches = MakeTimeNode({std::move(pattern)}, std::move(input.plan), types);
  if (IsCorrelated(matches))
    throw NotSupported("MATCH_RECOGNIZE that reads a column of an outer query", position);
  Plan measured = MakeProject(std::move(matches), std::move(results));
  Scope scope = Scope::OfColumns("", result_names, measured.types);
  return {std::move(measured), std::move(scope)};
}

}  // namespace freshet
