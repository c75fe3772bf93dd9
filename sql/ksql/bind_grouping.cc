#include "sql/ksql/bind_grouping.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/ksql/operators.h"

namespace freshet {
namespace {

constexpr int64_t kDefaultWindowRetention = kMicrosPerDay / 1000;
constexpr int64_t kMaxWindowsOfRecord = 100'000;

void CheckWindow(const ast::KsqlWindow& window) {
  const auto invalid = [&](std::string message) {
    return SqlError(SqlState::kInvalidParameterValue, std::move(message)).At(window.position);
  };
  if (window.size == 0 || window.advance == 0) throw invalid("a window's lengths must be positive");
  if (window.advance > window.size) throw invalid("a window cannot advance by more than its size");
  if (window.size / window.advance > kMaxWindowsOfRecord) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("a record can be in at most {} windows", kMaxWindowsOfRecord))
        .At(window.position);
  }
  if (window.retention && *window.retention < window.size + window.grace.value_or(0))
    throw invalid("a window's retention must be at least its size plus its grace period");
}

}  // namespace

std::vector<KeyColumn> BindKeyClause(std::span<const ast::Expr> written, std::string_view clause,
                                     const QueryColumns& columns) {
  RowScope scope(columns, clause);
  std::vector<KeyColumn> key;
  for (const ast::Expr& expr : written) {
    const Spelled spelled = Spelled::Of(expr, BindKsqlExpr(expr, scope));
    CheckKeyType(spelled.value.type, ast::StartOf(expr));
    if (std::ranges::any_of(key, [&](const auto& other) { return other.spellings[0] == spelled; }))
      throw InvalidQuery(fmt::format("{} has an expression twice", clause), ast::StartOf(expr));
    const auto* name = std::get_if<ast::ColumnName>(&expr.node);
    key.push_back({spelled.value,
                   {spelled},
                   name != nullptr ? fmt::format("{} column \"{}\"", clause, name->name)
                                   : fmt::format("expression {} of {}", key.size() + 1, clause)});
  }
  return key;
}

KsqlGrouping::KsqlGrouping(const ast::KsqlSelect& select, const RowsKind& input,
                           const KsqlProperties& properties, QueryColumns& columns)
    : RowScope(columns, "a query that groups"),
      input_(input),
      properties_(properties),
      columns_(columns),
      kind_{.is_table = true, .key = BindKeyClause(select.group_by, "GROUP BY", columns)} {
  for (KeyColumn& key : kind_.key) {
    grouped_by_.push_back(key.value);
    stored_keys_.push_back(columns.NewColumn(key.value.type));
    // A stored key has lost the scale of a decimal.
    key.value =
        HasSeveralForms(key.value.type) ? AddCall(LatestValueOf(key.value)) : stored_keys_.back();
  }
  if (select.window) BindWindow(select);
}

void KsqlGrouping::BindWindow(const ast::KsqlSelect& select) {
  const ast::KsqlWindow& written = *select.window;
  if (input_.is_table) throw InvalidQuery("only a stream can have a WINDOW", written.position);
  CheckWindow(written);
  const bool is_session = written.kind == ast::KsqlWindow::Kind::kSession;
  RecordWindow& window = window_.emplace();
  window.size = written.size;
  window.advance = is_session ? 0 : written.advance;
  window.gives_once = select.emit == ast::KsqlSelect::Emit::kFinal;
  window.grace = written.grace.value_or(
      window.gives_once ? 0 : std::max<int64_t>(kDefaultWindowRetention - written.size, 0));
  window.closes_by_partition = window.gives_once && select.joins.empty() && !input_.key.empty() &&
                               std::ranges::all_of(input_.key, [&](const KeyColumn& key) {
                                 return std::ranges::count(grouped_by_, key.value) > 0;
                               });
  window.origin = columns_.sources()[0].read->id;
  for (const ast::Expr& key : select.group_by) {
    const auto* name = std::get_if<ast::ColumnName>(&key.node);
    window.key_names.push_back(name != nullptr ? name->name
                                               : fmt::format("KEY_{}", window.key_names.size()));
  }
  kind_.window = {static_cast<KeyWindow>(static_cast<int>(written.kind) + 1),
                  is_session ? 0 : written.size,
                  written.retention.value_or(written.size + window.grace)};
  kind_.bounds = {columns_.NewColumn(TypeId::kInt64), columns_.NewColumn(TypeId::kInt64)};
}

Expr KsqlGrouping::AddCall(BoundAggregate aggregate) {
  const Type shown = aggregate.shown;
  const auto place = static_cast<size_t>(std::ranges::find(calls_, aggregate) - calls_.begin());
  if (place == calls_.size()) {
    results_.push_back(columns_.NewColumn(aggregate.type));
    calls_.push_back(std::move(aggregate));
  }
  return MakeCast(results_[place], shown);
}

std::optional<Expr> KsqlGrouping::Intercept(const ast::Expr& expr) {
  if (const auto* name = std::get_if<ast::ColumnName>(&expr.node);
      name != nullptr && window_ && shows_bounds_) {
    if (!name->qualifier.empty()) columns_.ResolveSource(name->qualifier[0], expr.position);
    if (name->name == kWindowStartName) return kind_.bounds[0];
    if (name->name == kWindowEndName) return kind_.bounds[1];
  }
  if (!IsKsqlAggregate(expr)) return RowScope::Intercept(expr);
  RowScope rows(columns_, "an aggregate's argument");
  BoundAggregate aggregate = BindKsqlAggregate(expr, rows, properties_);
  if (input_.is_table && !CanTakeBack(aggregate.call)) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("{} of a table is not supported", AsCall(expr)->name.name))
        .WithHint("A materialized view in PostgreSQL's dialect can apply any aggregate to it.")
        .At(expr.position);
  }
  calls_aggregates_ = true;
  return AddCall(std::move(aggregate));
}

Expr KsqlGrouping::OverGroups(Expr expr, size_t position) {
  if (!ReadsColumns(expr)) return expr;
  if (const auto key = std::ranges::find(grouped_by_, ksql::WithoutPresenceChecks(expr),
                                         ksql::WithoutPresenceChecks);
      key != grouped_by_.end())
    return kind_.key[static_cast<size_t>(key - grouped_by_.begin())].value;
  for (Expr& arg : expr.args) arg = OverGroups(std::move(arg), position);
  if (!std::holds_alternative<ColumnRef>(expr.node) || std::ranges::count(results_, expr) > 0 ||
      std::ranges::count(kind_.bounds, expr) > 0)
    return expr;
  if (!calls_aggregates_) return AddCall(LatestValueOf(std::move(expr)));
  const NamedColumn* column = columns_.Find(NumberOf(expr));
  throw SqlError(SqlState::kGroupingError,
                 fmt::format("column \"{}\" must appear in the GROUP BY clause or be used in an "
                             "aggregate function",
                             (column != nullptr ? *column : *columns_.join_key()).name))
      .At(position);
}

std::vector<Expr> KsqlGrouping::Inputs() const {
  std::vector<Expr> inputs = grouped_by_;
  for (const BoundAggregate& call : calls_) {
    for (const Expr& argument : call.arguments) {
      if (std::ranges::count(inputs, argument) == 0) inputs.push_back(argument);
    }
  }
  return inputs;
}

RecordRows KsqlGrouping::Plan(RecordRows input) const {
  const std::vector<Expr> inputs = Inputs();
  std::vector<Expr> values = inputs;
  const uint32_t first_key = record_head::kWidth + static_cast<uint32_t>(inputs.size());
  if (input_.is_table) std::ranges::copy(WholeKeyOf(input_), std::back_inserter(values));
  input.Choose(values);
  // A window past its retention still counts, or the result would depend on the partitions' pace.
  if (input_.is_table) input.Through({LatestRows{{TableKeyAt(first_key, input_).columns}, true}});

  std::vector<Expr> has_key;
  for (size_t index = 0; index < stored_keys_.size(); ++index) {
    input.Rename(record_head::kWidth + index, stored_keys_[index]);
    has_key.push_back(MakeNot(MakeIsNull(stored_keys_[index])));
  }
  input.Filter(MakeAnd(std::move(has_key)));

  RecordGroups groups{.keys = static_cast<uint32_t>(stored_keys_.size()), .window = window_};
  for (const BoundAggregate& bound : calls_) {
    RecordCall& call = groups.calls.emplace_back(bound.call);
    for (const Expr& argument : bound.arguments) {
      const auto place = std::ranges::find(inputs, argument) - inputs.begin();
      call.arguments.push_back(record_head::kWidth + static_cast<uint32_t>(place));
    }
  }
  std::vector<Expr> columns = stored_keys_;
  columns.insert(columns.end(), kind_.bounds.begin(), kind_.bounds.end());
  columns.insert(columns.end(), results_.begin(), results_.end());
  std::vector<RecordRows> below;
  below.push_back(std::move(input));
  return RecordRows::Above({std::move(groups)}, std::move(below), columns);
}

}  // namespace freshet
