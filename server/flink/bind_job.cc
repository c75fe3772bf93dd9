#include "server/flink/bind_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/ddl/job_control.h"
#include "server/flink/binding.h"
#include "server/flink/declared_table.h"
#include "server/flink/flink_settings.h"
#include "server/statement/reading.h"
#include "server/statement/session_state.h"
#include "server/statement/statement_environment.h"
#include "sql/ast/feed.h"
#include "sql/binder/bind_dml.h"
#include "sql/binder/bind_locking.h"
#include "sql/binder/bind_query.h"
#include "sql/binder/bind_sink.h"
#include "sql/binder/bind_table_sink.h"
#include "sql/binder/dialect.h"
#include "sql/binder/lookup.h"
#include "sql/binder/maintainable.h"
#include "sql/binder/plan_subqueries.h"
#include "sql/binder/write_target.h"
#include "sql/catalog/acl.h"
#include "sql/catalog/flink_tables.h"
#include "sql/catalog/privileges.h"
#include "sql/expr/build.h"
#include "sql/expr/evaluate.h"
#include "sql/optimizer/optimizer.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"
#include "sql/types/secrets.h"

namespace freshet {
namespace {

// Binds the query of an INSERT, for columns of which it fills `targets`.
class InsertedValues {
 public:
  InsertedValues(const JobInsert& insert, std::span<const ColumnDefinition> columns,
                 std::vector<uint32_t> targets, BindContext& binding)
      : insert_(insert), columns_(columns), targets_(std::move(targets)), binding_(binding) {}

  // Gives a column for each target.
  Plan Bind() {
    const ast::Query& query = *insert_.query;
    const auto* values = std::get_if<ast::Values>(&query.body);
    const bool is_bare =
        query.with.empty() && query.order_by.empty() && !query.limit && !query.offset;
    if (values != nullptr && is_bare) return BindValues(*values);
    Projection projection = BindOpenQuery(query, binding_);
    projection.outputs.resize(projection.names.size());
    std::vector<Expr> exprs = Assign(std::move(projection.outputs));
    Plan plan = MakeProject(std::move(projection.input), std::move(exprs));
    CheckPlanLimits(plan);
    return plan;
  }

 private:
  Plan BindValues(const ast::Values& values) {
    const Scope no_columns;
    std::vector<std::vector<Expr>> rows;
    for (const std::vector<ast::Expr>& written : values.rows) {
      std::vector<Located> row;
      row.reserve(written.size());
      for (const ast::Expr& expr : written)
        row.push_back(BindExpr(expr, {binding_, no_columns, "VALUES"}));
      rows.push_back(Assign(std::move(row)));
    }
    std::vector<Type> types;
    types.reserve(targets_.size());
    for (const uint32_t target : targets_) types.push_back(columns_[target].type);
    return PlanValues(std::move(types), std::move(rows), binding_);
  }

  std::vector<Expr> Assign(std::vector<Located> values) {
    if (values.size() != targets_.size()) {
      throw SqlError(
          SqlState::kDatatypeMismatch,
          fmt::format("INSERT has {} than target columns",
                      values.size() > targets_.size() ? "more expressions" : "fewer expressions"))
          .WithDetail(fmt::format("The query gives {}, and table \"{}\" takes {}.", values.size(),
                                  insert_.table.name, targets_.size()))
          .At(insert_.table.position);
    }
    std::vector<Expr> exprs;
    exprs.reserve(values.size());
    for (size_t i = 0; i < values.size(); ++i)
      exprs.push_back(
          binding_.dialect->Assign(std::move(values[i]), columns_[targets_[i]], binding_));
    return exprs;
  }

  const JobInsert& insert_;
  std::span<const ColumnDefinition> columns_;
  std::vector<uint32_t> targets_;
  BindContext& binding_;
};

std::vector<ColumnDefinition> WrittenColumns(const FlinkTable& table) {
  std::vector<ColumnDefinition> columns = table.columns;
  std::erase_if(columns, [](const ColumnDefinition& column) {
    return column.generated || (column.included && !column.included->is_written);
  });
  return columns;
}

std::vector<uint32_t> ChooseJobTargets(const JobInsert& insert, const Relation& declared,
                                       const Relation& sink) {
  if (insert.columns.empty()) return ColumnRange(sink.columns.size());
  std::vector<uint32_t> targets;
  for (const ast::Name& name : insert.columns) {
    ResolveColumn(name, declared);
    const std::optional<uint32_t> place = FindColumn(name.text, sink);
    if (!place) {
      throw SqlError(SqlState::kGeneratedAlways,
                     fmt::format("cannot insert into computed or virtual column \"{}\"", name.text))
          .At(name.position);
    }
    if (std::ranges::count(targets, *place) > 0) {
      throw SqlError(SqlState::kDuplicateColumn,
                     fmt::format("column \"{}\" specified more than once", name.text))
          .At(name.position);
    }
    targets.push_back(*place);
  }
  return targets;
}

// Puts the given columns in their places, with NULLs between them.
Plan FillOtherColumns(Plan given, const std::vector<uint32_t>& targets, const Relation& sink) {
  if (targets == ColumnRange(sink.columns.size())) return given;
  std::vector<Expr> exprs;
  for (const ColumnDefinition& column : sink.columns) {
    const auto place = std::ranges::find(targets, exprs.size());
    if (place == targets.end() && column.not_null) {
      throw SqlError(
          SqlState::kNotNullViolation,
          fmt::format("column \"{}\" is NOT NULL, and INSERT gives it no value", column.name));
    }
    exprs.push_back(place == targets.end()
                        ? MakeNull(column.type)
                        : ColumnOf(given, static_cast<uint32_t>(place - targets.begin())));
  }
  return MakeProject(std::move(given), std::move(exprs));
}

Plan RequireValues(Plan rows, const Relation& sink) {
  std::vector<Expr> checks;
  for (uint32_t place = 0; place < sink.columns.size(); ++place) {
    const ColumnDefinition& column = sink.columns[place];
    if (!column.not_null) continue;
    checks.push_back(MakeCall("checked_not_null", MakeIsNull(ColumnOf(rows, place)),
                              MakeConstant(Value::Text(column.name))));
  }
  if (checks.empty()) return rows;
  return MakeFilter(std::move(rows), MakeAnd(std::move(checks)));
}

// A job may call nothing whose value changes, but a list of values is computed only once.
void ComputeValues(Plan& plan, const StatementContext& context) {
  auto* values = std::get_if<Values>(&plan.node);
  if (values == nullptr) return;
  StatementEnvironment environment(context);
  for (std::vector<Expr>& row : values->rows) {
    for (Expr& expr : row) expr = {Constant{EvaluateConstant(expr, environment.eval())}, expr.type};
  }
}

// Gives the rows one more column, which rises in their order if they have one.
Plan AddOrder(Plan rows) {
  const Type order = TypeId::kInt64;
  if (auto* values = std::get_if<Values>(&rows.node)) {
    int64_t number = 0;
    for (std::vector<Expr>& row : values->rows)
      row.push_back(MakeConstant(Value::Of(order, ++number)));
    rows.types.push_back(order);
    return rows;
  }
  std::vector<Expr> exprs = ColumnsOf(rows);
  if (auto* filter = std::get_if<Filter>(&rows.node))
    return MakeFilter(AddOrder(std::move(rows.inputs[0])), std::move(filter->predicate));
  if (auto* project = std::get_if<Project>(&rows.node);
      project != nullptr && Is<Values>(rows.inputs[0])) {
    Plan input = AddOrder(std::move(rows.inputs[0]));
    project->exprs.push_back(ColumnOf(input, Width(input) - 1));
    return MakeProject(std::move(input), std::move(project->exprs));
  }
  exprs.push_back(MakeCall("arrival_if_known", std::vector<Expr>()));
  return MakeProject(std::move(rows), std::move(exprs));
}

// Of the rows that share a key, the target is to hold the last that is still there.
Plan KeepLastOfEachKey(Plan rows, const std::vector<uint32_t>& key) {
  const uint32_t width = Width(rows);
  TopN last{.partition = key,
            .order = {{width, {.descending = true}}},
            .count = MakeConstant(Value::Of<int64_t>(TypeId::kInt64, 1))};
  return MakeSelection(MakeTopN(AddOrder(std::move(rows)), std::move(last)), ColumnRange(width));
}

void BindIntoDeclared(const JobInsert& insert, const Relation& declared, Relation& sink,
                      BindContext& binding, const StatementContext& context) {
  RequirePrivilege(binding.catalog, declared, privilege::kInsert);
  if (!insert.hinted.empty()) RequireRightToRedirect(declared, binding.catalog);
  const FlinkTable table = OpenDeclaration(declared, insert.hinted, context);
  sink.columns = WrittenColumns(table);
  const std::vector<uint32_t> targets = ChooseJobTargets(insert, declared, sink);
  Plan given = InsertedValues(insert, sink.columns, targets, binding).Bind();
  ComputeValues(given, context);
  sink.plan = RequireValues(FillOtherColumns(std::move(given), targets, sink), sink);
  ConnectorOf(table).DefineSink(table, sink);
}

// Those that a job can fill, unless the statement names some.
std::vector<uint32_t> StoredTargets(const JobInsert& insert, const Relation& table) {
  if (!insert.hinted.empty()) {
    throw InvalidOption(
        fmt::format("table \"{}\" has no options that a hint could change", table.name))
        .At(insert.table.position);
  }
  std::vector<uint32_t> targets = ResolveInsertTargets(insert.columns, table);
  if (insert.columns.empty())
    std::erase_if(targets,
                  [&](uint32_t place) { return table.columns[place].generated.has_value(); });
  for (const uint32_t place : targets)
    RefuseIfGenerated(table.columns[place], "cannot insert a non-DEFAULT value into column \"{}\"");
  return targets;
}

void BindIntoStored(const JobInsert& insert, Relation& sink, BindContext& binding,
                    const StatementContext& context) {
  const RelationPtr table = ResolveTable(insert.table, binding.catalog);
  const std::vector<uint32_t> targets = StoredTargets(insert, *table);
  Plan given = InsertedValues(insert, table->columns, targets, binding).Bind();
  ComputeValues(given, context);
  sink.plan = std::move(given);
  ast::SinkTable into{insert.table};
  for (const uint32_t place : targets) {
    sink.columns.push_back({table->columns[place].name, table->columns[place].type});
    into.columns.push_back({table->columns[place].name});
  }
  BindSinkTable(into, sink, binding);
  sink.feed.mode = sink.feed.key.empty() ? SinkMode::kAppend : SinkMode::kUpsert;
}

SqlError TakesNoChanges(const Relation& sink) {
  return SqlError(SqlState::kInvalidObjectDefinition,
                  fmt::format("table \"{}\" only takes new rows, but the query can update or "
                              "delete rows",
                              sink.name))
      .WithDetail(
          "An aggregate without a window, an outer join, a top-N and whatever reads a change log "
          "can do that.")
      .WithHint(sink.feed.kind == FeedKind::kMessageSink
                    ? "Use connector 'upsert-kafka' with a primary key, or format 'debezium-json'."
                    : "Insert into a table that has a primary key.");
}

}  // namespace

JobInsert JobInsert::Of(const ast::FlinkInsert& insert) {
  return {insert.table, OptionsOf(insert.options), insert.columns, &insert.query,
          insert.query_text};
}

Relation BindJobInsert(const JobInsert& insert, const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  BindContext binding = FlinkBinding(catalog);
  const RelationPtr table = ResolveRelation(insert.table, catalog);
  Relation sink{.kind = RelationKind::kSink, .name = table->name};
  sink.dialect = SqlDialect::kFlink;
  AssignOwner(sink, catalog.viewpoint().role, catalog);
  ApplyJobSettings(context.session.settings, sink.timing);
  if (IsFlinkTable(*table)) {
    BindIntoDeclared(insert, *table, sink, binding, context);
  } else {
    BindIntoStored(insert, sink, binding, context);
  }
  const Plan& plan = sink.plan.value();
  RefuseRowLocks(plan, sink.kind);
  CheckMaintainable(plan, "job");
  Authorize(BoundQuery{MakeSingleRow()}, binding);
  const auto is_secret = [](const auto& option) { return IsSecretOption(option.first); };
  if (!HintsAtSecret(plan) && std::ranges::none_of(insert.hinted, is_secret))
    sink.sql = insert.query_text;
  return sink;
}

void PlanJobInsert(Relation& sink, bool is_trial, const StatementContext& context) {
  Plan bound = sink.plan.value();
  const auto plan = [&] { is_trial ? PlanView(sink) : PlanJob(sink, context); };
  plan();
  Feed& feed = sink.feed;
  const bool is_unique =
      sink.layout.arrangement == Arrangement::kKeyed && sink.layout.key == feed.key;
  if (feed.mode == SinkMode::kAppend && !sink.layout.append_only) throw TakesNoChanges(sink);
  if (feed.mode != SinkMode::kAppend && !feed.key.empty() && !is_unique) {
    // A topic or a stored table takes each row in turn, so the last stands without any state.
    if (sink.layout.append_only && feed.kind != FeedKind::kRowSink) {
      feed.mode = SinkMode::kAppend;
    } else {
      sink.plan = KeepLastOfEachKey(std::move(bound), feed.key);
      plan();
    }
  }
  // By a key, the two halves of an update are sent in their order.
  if (feed.mode == SinkMode::kChangelog && feed.key.empty()) feed.key = sink.layout.key;
  if (feed.kind == FeedKind::kTableSink) SettleSinkMode(sink, *context.view.catalog);
}

std::optional<BoundInsert> BindPlainInsert(const JobInsert& insert,
                                           const StatementContext& context) {
  BindContext binding = FlinkBinding(*context.view.catalog);
  if (IsFlinkTable(*ResolveRelation(insert.table, binding.catalog))) return std::nullopt;
  const RelationPtr table = ResolveTable(insert.table, binding.catalog);
  const std::vector<uint32_t> targets = StoredTargets(insert, *table);
  Plan given = InsertedValues(insert, table->columns, targets, binding).Bind();
  if (!RelationsRead(given).empty()) return std::nullopt;
  BoundInsert bound{table, PlanInsertedRows(std::move(given), targets, *table, binding)};
  Authorize(bound, binding);
  bound.plan = OptimizeQuery(std::move(bound.plan));
  return bound;
}

}  // namespace freshet
