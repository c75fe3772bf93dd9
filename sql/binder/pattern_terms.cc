#include "sql/binder/pattern_terms.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/lifted.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"
#include "sql/plan/column_range.h"

namespace freshet {
namespace {

constexpr uint32_t kMaxNavigationOffset = 1000;

// Until Finish, this stands among the terms for the time of a match's last row.
constexpr uint32_t kMatchTimeColumn = kMaxColumns;

SqlError InvalidInPattern(std::string message, size_t position) {
  return SqlError(SqlState::kSyntaxError, std::move(message)).At(position);
}

uint32_t BindNavigationOffset(const ast::Expr& expr, const ExprSite& site) {
  const Expr offset = FoldConstants(
      CoerceArgument(BindExpr(expr, site), TypeId::kInt64, "an offset", site.context.parameters));
  const Value* value = ConstantValueOf(offset);
  if (value == nullptr) throw NotSupported("an offset that is not a constant", expr.position);
  if (value->is_null() || value->Get<int64_t>() < 0 ||
      value->Get<int64_t>() > kMaxNavigationOffset) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("an offset must be between 0 and {}", kMaxNavigationOffset))
        .At(expr.position);
  }
  return static_cast<uint32_t>(value->Get<int64_t>());
}

bool IsArrival(const Expr& expr) { return StampCalledBy(expr) == StampKind::kArrival; }

// Appends those that are not there yet.
void AddColumnsRead(const Expr& expr, uint32_t limit, std::vector<uint32_t>& columns) {
  for (const uint32_t column : ColumnsRead(expr)) {
    if (column < limit && std::ranges::count(columns, column) == 0) columns.push_back(column);
  }
}

// For RemapColumns: where each of `count` columns stands among `kept`.
std::vector<uint32_t> PlacesAmong(std::span<const uint32_t> kept, size_t count) {
  std::vector<uint32_t> places(count);
  for (uint32_t place = 0; place < kept.size(); ++place) places[kept[place]] = place;
  return places;
}

Expr WithColumnAs(Expr expr, uint32_t column, const Expr& value) {
  if (const auto* own = std::get_if<ColumnRef>(&expr.node))
    return own->index == column ? value : expr;
  for (Expr& arg : expr.args) arg = WithColumnAs(std::move(arg), column, value);
  return expr;
}

}  // namespace

// Name i has the scope's columns from i * stride on: the input's, and then its classifier.
PatternTerms::PatternTerms(const Scope& input, std::vector<PatternName> names,
                           std::vector<uint32_t> rows_before, const Expr& time,
                           BindContext& context)
    : input_(input),
      names_(std::move(names)),
      rows_before_(std::move(rows_before)),
      time_(time),
      context_(context) {
  for (size_t i = 0; i < rows_before_.size(); ++i)
    variables_.push_back({.name = names_[i].name, .row_condition = MakeBool(true)});
  names_.push_back({"", ~VariableSet{0}});
  for (const PatternName& name : names_) {
    context.expansion.Spend(input.width());
    scope_.AppendPatternRows(name.name, input);
  }
  scope_.set_pattern(this);
}

std::optional<Expr> PatternTerms::BindCall(const ast::FunctionCall& call, const ast::Expr& expr,
                                           const ExprSite& site) {
  if (!call.name.schema.empty() || call.clauses != nullptr || call.distinct || call.star ||
      call.variadic)
    return std::nullopt;
  const std::string& name = call.name.name;
  if (name == "first") return BindNavigation(Navigation::kFirst, expr, site);
  if (name == "last") return BindNavigation(Navigation::kLast, expr, site);
  if (name == "prev") return BindNavigation(Navigation::kPrev, expr, site);
  if (name == "next") throw NotSupported("NEXT in MATCH_RECOGNIZE", expr.position);
  if (name == "match_number") throw NotSupported("MATCH_NUMBER", expr.position);

  const auto every_row = static_cast<uint32_t>(names_.size() - 1) * (input_.width() + 1);
  if (name == "classifier" && expr.args.empty())
    return MakeColumn(every_row + classifier_column(), TypeId::kText);
  if (name == "match_proctime" && expr.args.empty())
    return MakeCall("proctime", std::vector<Expr>());
  if (name != "match_rowtime" || expr.args.size() > 1) return std::nullopt;
  if (!expr.args.empty() && BindExpr(expr.args[0], {context_, input_, "MEASURES"}).expr != time_)
    throw InvalidInPattern("MATCH_ROWTIME takes only the time in ORDER BY", expr.position);
  return MakeColumn(every_row + std::get<ColumnRef>(time_.node).index, time_.type);
}

Expr PatternTerms::BindNavigation(Navigation kind, const ast::Expr& expr, const ExprSite& site) {
  if (expr.args.empty() || expr.args.size() > 2)
    throw InvalidInPattern("FIRST, LAST and PREV take a value and an optional offset",
                           expr.position);
  uint32_t offset = kind == Navigation::kPrev ? 1 : 0;
  if (expr.args.size() == 2) offset = BindNavigationOffset(expr.args[1], site);
  Expr value = CoerceUnknownToText(BindExpr(expr.args[0], site), context_.parameters);
  navigations_.push_back({kind, offset, expr.position});
  const Type type = value.type;
  return MakeLifted(LiftedKind::kNavigation, navigations_.size() - 1, type, {std::move(value)});
}

const PatternTerms::NavigationCall* PatternTerms::NavigationOf(const Expr& expr) const {
  const std::optional<uint32_t> number = LiftedNumber(expr, LiftedKind::kNavigation);
  return number ? &navigations_[*number] : nullptr;
}

Expr PatternTerms::LaggedColumn(uint32_t column, Type type, uint32_t lag) {
  if (lag == 0) return MakeColumn(column, type);
  if (column == classifier_column()) throw NotSupported("PREV of CLASSIFIER", position_);
  if (lag > kMaxNavigationOffset) throw TooComplex(kMaxNavigationOffset, "rows of offset");
  const PatternLag wanted{column, lag};
  const auto place = static_cast<uint32_t>(std::ranges::find(lags_, wanted) - lags_.begin());
  if (place == kMaxColumns) throw TooComplex(kMaxColumns, "values in a pattern");
  if (place == lags_.size()) lags_.push_back(wanted);
  return MakeColumn(first_lag_column() + place, type);
}

Expr PatternTerms::OfRow(Expr expr, uint32_t lag, RowReads& reads) {
  if (const NavigationCall* call = NavigationOf(expr)) {
    if (call->kind != Navigation::kPrev)
      throw InvalidInPattern("FIRST and LAST cannot be nested here", call->position);
    lag += call->offset;
    Expr value = OfRow(std::move(expr.args[0]), lag, reads);
    if (lag == 0 || std::holds_alternative<ColumnRef>(value.node)) return value;
    const Expr time = LaggedColumn(std::get<ColumnRef>(time_.node).index, time_.type, lag);
    return OnlyWhere(MakeNot(MakeIsNull(time)), std::move(value));
  }
  if (LiftedNumber(expr, LiftedKind::kAggregate))
    throw InvalidInPattern("an aggregate cannot stand in FIRST, LAST or PREV", position_);
  if (IsArrival(expr)) return MakeColumn(number_column(), expr.type);
  if (const auto* column = std::get_if<ColumnRef>(&expr.node); column != nullptr) {
    if (IsLifted(expr)) return Lower(std::move(expr));
    const uint32_t name = column->index / (input_.width() + 1);
    const uint32_t own = column->index % (input_.width() + 1);
    if (own != classifier_column() && std::exchange(reads.name, name).value_or(name) != name) {
      throw InvalidInPattern(
          "the argument of an aggregate, FIRST, LAST or PREV must name one pattern variable",
          position_);
    }
    reads.offset = std::max(reads.offset, lag);
    return LaggedColumn(own, expr.type, lag);
  }
  for (Expr& arg : expr.args) arg = OfRow(std::move(arg), lag, reads);
  return expr;
}

Expr PatternTerms::AddTerm(PatternTerm term, const RowReads& reads, Expr value,
                           std::optional<Expr> filter) {
  const VariableSet variables = names_[reads.name.value_or(names_.size() - 1)].variables;
  const bool is_latest = term.kind == TermKind::kLast && term.offset == 0;
  const bool is_current = is_latest && defined_ && (variables & OnlyVariable(*defined_)) != 0;
  for (uint32_t i = 0; i < rows_before_.size(); ++i) {
    const bool is_read = is_current ? i == defined_ : (variables & OnlyVariable(i)) != 0;
    if (is_read && reads.offset > rows_before_[i])
      rows_before_match_ = std::max(rows_before_match_, reads.offset - rows_before_[i]);
  }
  term.argument = value.type;
  if (term.kind != TermKind::kAggregate) term.result = value.type;
  Term added{term, is_current ? OnlyVariable(*defined_) : variables,
             FoldConstants(std::move(value)), std::move(filter)};
  const auto place = static_cast<uint32_t>(std::ranges::find(terms_, added) - terms_.begin());
  if (place == kMaxColumns) throw TooComplex(kMaxColumns, "values in a pattern");
  if (place == terms_.size()) terms_.push_back(std::move(added));
  return MakeColumn(place, term.result);
}

// A bare column, and PREV of one, mean the variable's last row.
Expr PatternTerms::LowerNavigation(Expr expr) {
  const NavigationCall* outer = NavigationOf(expr);
  const bool is_prev = outer != nullptr && outer->kind == Navigation::kPrev;
  Expr& logical = is_prev ? expr.args[0] : expr;
  PatternTerm term;
  if (const NavigationCall* call = NavigationOf(logical);
      call != nullptr && call->kind != Navigation::kPrev) {
    term.kind = call->kind == Navigation::kFirst ? TermKind::kFirst : TermKind::kLast;
    term.offset = call->offset;
    logical = Expr(std::move(logical.args[0]));
  }
  RowReads reads;
  Expr value = OfRow(std::move(expr), 0, reads);
  return AddTerm(term, reads, std::move(value));
}

Expr PatternTerms::LowerAggregate(LiftedAggregate aggregate) {
  if (!aggregate.grouping.empty()) throw NotSupported("GROUPING in MATCH_RECOGNIZE", position_);
  if (aggregate.distinct) throw NotSupported("DISTINCT in MATCH_RECOGNIZE", position_);
  const std::vector<Expr> operands = aggregate.operands;
  const auto is_row_order = [&](const LiftedSortKey& key) {
    return IsArrival(key.value) && !key.order.descending;
  };
  if (!std::ranges::all_of(aggregate.order, is_row_order))
    throw NotSupported("an ordered aggregate in MATCH_RECOGNIZE", position_);
  aggregate = Inlined(std::move(aggregate), operands);

  RowReads reads;
  for (const Expr& operand : operands) OfRow(operand, 0, reads);
  Expr value = aggregate.argument ? OfRow(*aggregate.argument, 0, reads) : MakeBool(true);
  std::optional<Expr> filter;
  if (aggregate.filter) filter = OfRow(*aggregate.filter, 0, reads);
  return AddTerm(
      {.kind = TermKind::kAggregate, .aggregate = aggregate.kind, .result = ResultType(aggregate)},
      reads, std::move(value), std::move(filter));
}

Expr PatternTerms::Lower(Expr expr) {
  if (const auto number = LiftedNumber(expr, LiftedKind::kAggregate))
    return LowerAggregate(calls_.aggregates[*number]);
  if (IsLifted(expr) && NavigationOf(expr) == nullptr) {
    throw NotSupported("a subquery, window function or set-returning function in MATCH_RECOGNIZE",
                       position_);
  }
  if (std::holds_alternative<ColumnRef>(expr.node)) return LowerNavigation(std::move(expr));
  for (Expr& arg : expr.args) arg = Lower(std::move(arg));
  return expr;
}

bool PatternTerms::IsOfCurrentRow(uint32_t term, uint32_t variable) const {
  const Term& own = terms_[term];
  return own.term.kind == TermKind::kLast && own.term.offset == 0 &&
         own.variables == OnlyVariable(variable);
}

std::vector<Expr> PatternTerms::TermValues() const {
  std::vector<Expr> values;
  values.reserve(terms_.size());
  for (const Term& term : terms_) values.push_back(term.value);
  return values;
}

void PatternTerms::Define(uint32_t variable, const ast::Expr& condition) {
  position_ = ast::StartOf(condition);
  defined_ = variable;
  Expr lowered = Lower(BindCondition(condition, "DEFINE", {context_, scope_, "DEFINE", &calls_}));
  defined_.reset();

  // A conjunct that can fail must not overtake its guards.
  const std::vector<Expr> values = TermValues();
  std::vector<Expr> of_row;
  std::vector<Expr> of_terms;
  for (Expr& conjunct : SplitConjuncts(FoldConstants(std::move(lowered)))) {
    const bool reads_row = std::ranges::all_of(
        ColumnsRead(conjunct), [&](uint32_t term) { return IsOfCurrentRow(term, variable); });
    std::optional<Expr> inlined;
    if (reads_row) inlined = SubstituteColumns(conjunct, values);
    if (inlined && (of_terms.empty() || !CanFail(*inlined))) {
      of_row.push_back(std::move(*inlined));
    } else {
      of_terms.push_back(std::move(conjunct));
    }
  }
  variables_[variable].row_condition = MakeAnd(std::move(of_row));
  if (!of_terms.empty()) variables_[variable].condition = MakeAnd(std::move(of_terms));
}

Expr PatternTerms::BindMeasure(const ast::Expr& measure) {
  position_ = ast::StartOf(measure);
  Expr lowered = Lower(CoerceUnknownToText(
      BindExpr(measure, {context_, scope_, "MEASURES", &calls_}), context_.parameters));
  // The time of the last row is a column of its own, which is a time column.
  const Term last_time{
      {.argument = time_.type, .result = time_.type}, names_.back().variables, time_};
  const auto place = static_cast<uint32_t>(std::ranges::find(terms_, last_time) - terms_.begin());
  return WithColumnAs(std::move(lowered), place, MakeColumn(kMatchTimeColumn, time_.type));
}

Expr PatternTerms::OfFirstRow(Expr value) {
  return AddTerm({.kind = TermKind::kFirst}, {}, std::move(value));
}

// Gives the terms that something reads, those of conditions first.
std::vector<uint32_t> PatternTerms::KeepTerms(std::span<const Expr> results,
                                              PatternProgram& program) {
  const auto count = static_cast<uint32_t>(terms_.size());
  std::vector<uint32_t> kept;
  for (const PatternVariable& variable : variables_) {
    if (variable.condition) AddColumnsRead(*variable.condition, count, kept);
  }
  program.condition_terms = static_cast<uint32_t>(kept.size());
  for (const Expr& result : results) AddColumnsRead(result, count, kept);

  const std::vector<uint32_t> places = PlacesAmong(kept, count);
  for (PatternVariable& variable : variables_) {
    if (variable.condition) variable.condition = RemapColumns(*variable.condition, places);
  }
  for (const uint32_t term : kept) {
    const Term& own = terms_[term];
    program.terms.push_back(own.term);
    for (uint32_t i = 0; i < variables_.size(); ++i) {
      if ((own.variables & OnlyVariable(i)) == 0) continue;
      variables_[i].updates.push_back(
          {places[term], context_.expansion.Copy(own.value), own.filter});
    }
  }
  return kept;
}

void PatternTerms::ChooseArguments(Pattern& pattern) {
  std::vector<Expr*> exprs;
  for (PatternVariable& variable : variables_) {
    const Expr name = MakeConstant(Value::Text(variable.name));
    for (Expr* expr : RowExpressionsOf(variable)) {
      *expr = WithColumnAs(std::move(*expr), classifier_column(), name);
      AddColumnsRead(*expr, input_.width(), pattern.arguments);
      exprs.push_back(expr);
    }
  }
  for (const PatternLag& lag : lags_) {
    if (std::ranges::count(pattern.arguments, lag.argument) == 0)
      pattern.arguments.push_back(lag.argument);
  }
  std::vector<uint32_t> columns = pattern.arguments;
  std::ranges::copy(ColumnRange(1 + lags_.size(), number_column()), std::back_inserter(columns));
  const std::vector<uint32_t> places = PlacesAmong(columns, first_lag_column() + lags_.size());
  for (Expr* expr : exprs) *expr = RemapColumns(std::move(*expr), places);
  for (const PatternLag& lag : lags_)
    pattern.program.lags.push_back({places[lag.argument], lag.offset});
}

std::vector<Type> PatternTerms::Finish(std::span<Expr> results, Pattern& pattern) {
  PatternProgram& program = pattern.program;
  const std::vector<uint32_t> kept = PlacesAmong(KeepTerms(results, program), terms_.size());
  ChooseArguments(pattern);
  program.rows_before_match = rows_before_match_;
  program.variables = std::move(variables_);

  std::vector<uint32_t> given;
  for (const Expr& result : results) AddColumnsRead(result, kMatchTimeColumn, given);
  std::vector<Type> types;
  for (const uint32_t term : given) {
    program.outputs.push_back(kept[term]);
    types.push_back(terms_[term].term.result);
  }
  types.insert(types.end(), {TypeId::kTimestampTz, time_.type, TypeId::kTimestamp});
  std::vector<uint32_t> places = PlacesAmong(given, kMatchTimeColumn + 1);
  places[kMatchTimeColumn] = static_cast<uint32_t>(types.size() - 2);
  for (Expr& result : results) result = RemapColumns(std::move(result), places);
  return types;
}

}  // namespace freshet
