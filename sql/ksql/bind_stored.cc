// A stream's or a table's own relations, and the queries that read them once.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/catalog/flink_tables.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/ksql/bind_query.h"
#include "sql/ksql/record_rows.h"
#include "sql/ksql/select_list.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"

namespace freshet {
namespace {

// A table, a source or a materialized view of another dialect.
std::optional<KsqlObject> FindForeignObject(const std::string& name, const Catalog& catalog) {
  for (const std::string& schema : catalog.search_path()) {
    const RelationPtr relation = catalog.Find(schema, PostgresNameOf(name));
    if (relation == nullptr || relation->dialect == SqlDialect::kKsql) continue;
    const RelationKind kind = relation->kind;
    if (IsFlinkTable(*relation) || (kind != RelationKind::kTable && kind != RelationKind::kSource &&
                                    kind != RelationKind::kMaterializedView)) {
      throw SqlError(
          SqlState::kFeatureNotSupported,
          fmt::format("ksqlDB's dialect cannot read {} \"{}\"", KindName(kind), relation->name))
          .WithHint("SET sql_dialect = 'postgres'.");
    }
    KsqlObject object{
        {.name = name, .is_table = kind != RelationKind::kSource}, relation, relation};
    for (uint32_t place = 0; place < relation->columns.size(); ++place) {
      const ColumnDefinition& column = relation->columns[place];
      if (column.hidden) continue;
      const bool is_key = std::ranges::count(relation->layout.key, place) > 0;
      object.columns.push_back({KsqlNameOf(column.name), column.type,
                                is_key ? KsqlColumn::Role::kKey : KsqlColumn::Role::kValue});
    }
    return object;
  }
  return std::nullopt;
}

// The present rows of a source's relation, for which `where` is true.
RecordRows PresentRows(const QueryColumns& columns, const std::optional<ast::Expr>& where) {
  const QuerySource& source = columns.sources()[0];
  std::vector<uint32_t> numbers(source.read->columns.size(), RecordRows::kUnnamed);
  for (const NamedColumn& column : source.columns) numbers[column.place] = NumberOf(column.value);
  const bool has_null_values = source.read->dialect == SqlDialect::kKsql && !source.object.is_table;
  if (has_null_values) numbers[record_column::kNullValue] = record_head::kDeleted;
  RecordRows rows(MakeScan(*source.read), std::move(numbers));
  if (has_null_values) rows.DropNullValues();
  if (!where) return rows;
  RowScope scope(columns, "WHERE");
  std::vector<Expr> terms = SplitConjuncts(BindKsqlCondition(*where, scope, "WHERE"));
  for (Expr& term : terms) term = OrNull(std::move(term));
  rows.Filter(MakeAnd(std::move(terms)));
  return rows;
}

void CheckPullClauses(const ast::KsqlSelect& select) {
  if (select.joins.empty() && !select.window && select.group_by.empty() &&
      select.partition_by.empty() && !select.having)
    return;
  throw SqlError(SqlState::kFeatureNotSupported,
                 "a pull query cannot join, group, partition or have windows")
      .WithHint("Add EMIT CHANGES for a push query, or SET sql_dialect = 'postgres'.")
      .At(select.position);
}

}  // namespace

ClientQuery BindPullQuery(const ast::KsqlSelect& select, const Catalog& catalog) {
  CheckPullClauses(select);
  std::optional<KsqlObject> object = FindKsqlObject(select.from.name.text, catalog);
  if (!object) object = FindForeignObject(select.from.name.text, catalog);
  if (!object) object = ResolveKsqlObject(select.from.name, catalog);
  ClientQuery result{.is_table = object->is_table, .sources = {*object}};
  QueryColumns columns(catalog);
  const RowsKind kind = columns.KindOf(
      columns.AddSource(select.from, std::move(*object), result.sources[0].relation));
  RowScope scope(columns, "a pull query");
  std::vector<SelectedColumn> items =
      BindSelectList(select, /*is_persistent=*/false, {}, columns, scope);
  FindSelectedKeys(kind.key, /*may_repeat=*/true, items);
  std::vector<Expr> values;
  for (SelectedColumn& item : items) {
    const bool is_key = item.key || std::ranges::count(kind.bounds, item.spelled.value) > 0;
    result.columns.push_back({std::move(item.name), item.spelled.value.type,
                              is_key ? KsqlColumn::Role::kKey : KsqlColumn::Role::kValue});
    values.push_back(std::move(item.spelled.value));
  }
  result.plan = PresentRows(columns, select.where).Finish(values);
  if (select.limit) {
    result.plan = MakeLimit(std::move(result.plan),
                            MakeConstant(Value::Of(TypeId::kInt64, *select.limit)), std::nullopt);
  }
  return result;
}

Plan BindTombstones(const KsqlObject& table, const std::optional<ast::Expr>& where,
                    const Catalog& catalog) {
  QueryColumns columns(catalog);
  const QuerySource& source = columns.AddSource({{table.name}}, table, table.relation);
  std::vector<Expr> record = {MakeNull(TypeId::kInt64), MakeBool(true),
                              MakeNull(KsqlHeadersType())};
  record.resize(record_column::kInSink + table.relation->columns.size() - record_column::kInView);
  for (const NamedColumn& column : source.columns) {
    if (column.kind == NamedColumn::Kind::kPseudo) continue;
    record[record_column::kInSink + column.place - record_column::kInView] =
        column.kind == NamedColumn::Kind::kValue ? MakeNull(column.value.type) : column.value;
  }
  return PresentRows(columns, where).Finish(record);
}

void CompleteRecordSource(Relation& source) {
  const KsqlDefinition definition = DefinitionOf(source);
  const KsqlTopic& topic = definition.topic;
  const auto column_at = [&](uint32_t place) {
    return MakeColumn(place, source.columns[place].type);
  };
  Expr time = RecordTimeOf(column_at(record_column::kTime), "");
  if (!topic.timestamp_column.empty()) {
    const auto found =
        std::ranges::find(definition.columns, topic.timestamp_column, &KsqlColumn::name);
    if (found == definition.columns.end()) {
      throw SqlError(SqlState::kUndefinedColumn,
                     fmt::format("TIMESTAMP column \"{}\" does not exist", topic.timestamp_column));
    }
    const uint32_t place = PlacesOf(definition, record_column::kInSource)
                               .columns[static_cast<size_t>(found - definition.columns.begin())];
    Expr stated = RecordTimeOf(column_at(place), topic.timestamp_format);
    // A table's tombstone has no value to take its time from, and must not be lost for that.
    time = definition.is_table && !found->is_key()
               ? MakeForm(Form::kCase, {column_at(record_column::kNullValue), std::move(time),
                                        std::move(stated)})
               : std::move(stated);
  }
  source.columns[record_column::kPaceTime].generated = PaceTimeOf(OrNull(time));
  source.columns[record_column::kRowTime].generated = std::move(time);
  source.layout.arrangement = Arrangement::kSource;
  source.layout.append_only = true;
  source.timing.watermark = {record_column::kPaceTime, column_at(record_column::kPaceTime)};
}

Plan BindTableView(const Relation& records) {
  const Catalog no_others;
  QueryColumns columns(no_others);
  const auto read = std::make_shared<const Relation>(records);
  const KsqlObject table{DefinitionOf(records), read, read};
  const QuerySource& source = columns.AddSource({{table.name}}, table, read);
  const RowsKind kind = columns.KindOf(source);
  std::vector<Expr> values = WholeKeyOf(kind);
  std::ranges::copy(source.ColumnsOfKind(NamedColumn::Kind::kValue), std::back_inserter(values));
  ColumnNumbers needed;
  AddColumnsRead(values, needed);
  RecordRows rows(source, needed);
  rows.Choose(values);
  rows.Through({LatestRows{TableKeyAt(record_head::kWidth, kind)}});

  std::vector<Expr> shown = {QueryColumns::Head(record_head::kTime)};
  shown.resize(record_column::kInView + values.size());
  for (const NamedColumn& column : source.columns) {
    if (column.kind != NamedColumn::Kind::kPseudo)
      shown[record_column::kInView + column.place - record_column::kInSource] = column.value;
  }
  return std::move(rows).Finish(shown);
}

}  // namespace freshet
