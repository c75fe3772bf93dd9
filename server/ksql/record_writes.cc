#include "server/ksql/record_writes.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "server/ddl/job_control.h"
#include "server/kafka_sink/ksql_records.h"
#include "server/ksql/definitions.h"
#include "server/ksql/objects.h"
#include "server/ksql/topics.h"
#include "server/statement/reading.h"
#include "sql/catalog/privileges.h"
#include "sql/expr/build.h"
#include "sql/ksql/bind_expr.h"
#include "sql/optimizer/optimizer.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

Relation PassingSink(const KsqlObject& target, const Services& services) {
  Relation sink{.kind = RelationKind::kSink, .name = target.relation->name};
  DefineRecords(target, sink, services);
  ApplyKafkaDefaults(DefaultCluster(services), sink);
  return sink;
}

// The records are written by now, so a client that saw an error here would write them twice.
void AwaitViewsOf(const KsqlObject& target, const StatementContext& context) {
  try {
    FlushDownstreamOf(target.topic.name, context);
  } catch (const SqlError& error) {
    context.cancel.ThrowIfCancelled();
    context.output.Warn(
        SqlError(SqlState::kWarning,
                 "the topic was written, but not every view has that yet: " + error.message()));
  }
}

std::vector<ast::Name> InsertedNames(const ast::KsqlInsertValues& insert,
                                     const KsqlObject& target) {
  std::vector<ast::Name> names = insert.columns;
  if (names.empty()) {
    names.reserve(target.columns.size());
    for (const KsqlColumn& column : target.columns)
      names.push_back({column.name, insert.target.position});
  }
  return names;
}

Plan BindInsertedRecord(const ast::KsqlInsertValues& insert, const RecordInserter& inserter,
                        const Catalog& catalog) {
  std::vector<uint32_t> filled;
  for (const ast::Name& name : InsertedNames(insert, inserter.target())) {
    const uint32_t place = inserter.PlaceOf(name);
    if (std::ranges::count(filled, place) > 0) {
      throw SqlError(SqlState::kDuplicateColumn,
                     fmt::format("column \"{}\" specified more than once", name.text))
          .At(name.position);
    }
    filled.push_back(place);
  }
  if (filled.size() != insert.values.size()) {
    throw SqlError(SqlState::kSyntaxError, fmt::format("INSERT has {} values for {} columns",
                                                       insert.values.size(), filled.size()))
        .At(insert.target.position);
  }
  const std::vector<Type>& types = inserter.types();
  std::vector<Expr> row;
  row.reserve(types.size());
  for (const Type type : types) row.push_back(MakeNull(type));
  row[record_column::kNullValue] = MakeBool(false);
  for (size_t index = 0; index < filled.size(); ++index)
    row[filled[index]] = BindKsqlValue(insert.values[index], types[filled[index]], catalog);
  return MakeProject(MakeSingleRow(), std::move(row));
}

SqlError StreamOnlyGrows(std::string_view action, const ast::Name& name) {
  return SqlError(SqlState::kWrongObjectType,
                  fmt::format("cannot {} stream \"{}\", which is a log of records that only grows",
                              action, name.text))
      .WithHint("Insert a record that corrects the earlier one, or declare a table over the topic.")
      .At(name.position);
}

}  // namespace

RecordInserter::RecordInserter(const ast::Name& target, const StatementContext& context)
    : context_(context),
      target_(ResolveKsqlObject(target, *context.view.catalog)),
      places_(PlacesOf(target_, record_column::kInSink)) {
  RequirePrivilege(*context.view.catalog, *target_.relation, privilege::kInsert);
  RefuseIfReadOnly(target_, "insert into");
  if (target_.topic.window.kind != KeyWindow::kNone) {
    throw SqlError(
        SqlState::kFeatureNotSupported,
        fmt::format("cannot insert values into windowed {} \"{}\"", NounOf(target_), target_.name))
        .At(target.position);
  }
  sink_ = PassingSink(target_, context.services);
}

uint32_t RecordInserter::PlaceOf(const ast::Name& column) const {
  if (column.text == "ROWTIME") return record_column::kTime;
  const auto found = std::ranges::find(target_.columns, column.text, &KsqlColumn::name);
  if (found == target_.columns.end()) {
    throw SqlError(SqlState::kUndefinedColumn,
                   fmt::format(R"({} "{}" has no column "{}" that can be inserted)",
                               NounOf(target_), target_.name, column.text))
        .At(column.position);
  }
  if (!found->is_key() && found->role != KsqlColumn::Role::kValue) {
    throw SqlError(SqlState::kGeneratedAlways,
                   fmt::format("cannot insert into header column \"{}\"", column.text))
        .WithHint("List the other columns after the name of the stream or table.")
        .At(column.position);
  }
  return places_.columns[found - target_.columns.begin()];
}

void RecordInserter::Check(const Batch& record) const {
  const Column& time = record.columns[record_column::kTime];
  if (!time.IsNull(0) && time.values<int64_t>()[0] < 0)
    throw SqlError(SqlState::kInvalidParameterValue, "ROWTIME cannot be negative");
  if (!target_.is_table) return;
  for (size_t index = 0; index < target_.columns.size(); ++index) {
    if (!target_.columns[index].is_key() || !record.columns[places_.columns[index]].IsNull(0))
      continue;
    throw SqlError(SqlState::kNotNullViolation,
                   fmt::format(R"(primary key column "{}" of table "{}" needs a value)",
                               target_.columns[index].name, target_.name));
  }
}

void RecordInserter::Produce(const Batch& records) const {
  ProduceKsqlRecords(sink_, records, context_.cancel);
}

void RecordInserter::AwaitViews() const { AwaitViewsOf(target_, context_); }

KsqlStatus RunKsqlInsertValues(const ast::KsqlInsertValues& insert,
                               const StatementContext& context) {
  const RecordInserter inserter(insert.target, context);
  const Plan plan = OptimizeQuery(BindInsertedRecord(insert, inserter, *context.view.catalog));
  const std::unique_ptr<BatchStream> rows = OpenRows(plan, context);
  while (const std::optional<Batch> record = rows->Next()) {
    if (record->empty()) continue;
    inserter.Check(*record);
    inserter.Produce(*record);
  }
  inserter.AwaitViews();
  return {.tag = "INSERT 0 1"};
}

KsqlStatus RunKsqlDelete(const ast::KsqlDelete& deletion, const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const KsqlObject table = ResolveKsqlObject(deletion.target, catalog);
  if (!table.is_table) throw StreamOnlyGrows("delete from", deletion.target);
  RequirePrivilege(catalog, *table.relation, privilege::kDelete);
  if (deletion.where) RequirePrivilege(catalog, *table.relation, privilege::kSelect);
  RefuseIfReadOnly(table, "delete from");
  if (table.is_derived) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("cannot delete from table \"{}\", which a query made", table.name))
        .WithDetail("The query's state would still have the rows.")
        .At(deletion.target.position);
  }
  const Relation sink = PassingSink(table, context.services);
  const Plan plan = OptimizeQuery(BindTombstones(table, deletion.where, catalog));

  // The rows that others have written to the topic until now count too.
  FlushDownstreamOf(table.topic.name, context);
  const std::unique_ptr<BatchStream> rows = OpenRows(plan, context.AtNewest());
  size_t count = 0;
  while (const std::optional<Batch> tombstones = rows->Next()) {
    if (!tombstones->empty()) ProduceKsqlRecords(sink, *tombstones, context.cancel);
    count += tombstones->size();
  }
  if (count > 0) AwaitViewsOf(table, context);
  return {.tag = fmt::format("DELETE {}", count)};
}

void RefuseKsqlUpdate(const ast::KsqlUpdate& update, const Catalog& catalog) {
  const KsqlObject target = ResolveKsqlObject(update.target, catalog);
  if (!target.is_table) throw StreamOnlyGrows("update", update.target);
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("cannot update table \"{}\", whose rows are the last records of their "
                             "keys",
                             target.name))
      .WithHint("INSERT ... VALUES with the same key replaces a row.")
      .At(update.target.position);
}

}  // namespace freshet
