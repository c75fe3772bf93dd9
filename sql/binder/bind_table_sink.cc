#include "sql/binder/bind_table_sink.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_dml.h"
#include "sql/binder/coercion.h"
#include "sql/binder/write_target.h"
#include "sql/catalog/table_sinks.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

// As INSERT chooses them.
std::vector<uint32_t> ChooseTargets(const ast::SinkTable& written, const Relation& table,
                                    size_t count) {
  std::vector<uint32_t> targets = ResolveInsertTargets(written.columns, table);
  if (count > targets.size() || count < written.columns.size()) {
    throw SqlError(SqlState::kSyntaxError,
                   count > targets.size() ? "the sink has more expressions than target columns"
                                          : "the sink has more target columns than expressions")
        .At(written.name.position);
  }
  targets.resize(count);
  return targets;
}

std::vector<Expr> AssignedValues(const Relation& sink, const Relation& table,
                                 BindContext& context) {
  std::vector<Expr> values;
  for (const uint32_t target : TargetColumns(sink)) {
    const ColumnDefinition& column = table.columns[target];
    RefuseIfGenerated(column, "cannot insert a non-DEFAULT value into column \"{}\"");
    const auto index = static_cast<uint32_t>(values.size());
    values.push_back(CoerceToColumn({MakeColumn(index, sink.columns[index].type)}, column,
                                    "expression", context.parameters));
  }
  return values;
}

std::vector<uint32_t> ColumnsOfPrimaryKey(const std::vector<uint32_t>& targets,
                                          const Relation& table) {
  std::vector<uint32_t> key;
  for (const uint32_t column : table.layout.key) {
    const auto found = std::ranges::find(targets, column);
    if (found == targets.end()) return {};
    key.push_back(static_cast<uint32_t>(found - targets.begin()));
  }
  return key;
}

// A cast that fails does not count: its row is refused.
bool CanMergeValues(Type from, Type to) {
  const auto is_whole = [](TypeId id) {
    return id == TypeId::kInt16 || id == TypeId::kInt32 || id == TypeId::kInt64;
  };
  const auto is_varying = [](TypeId id) { return id == TypeId::kText || id == TypeId::kVarchar; };
  if (from == to || WithoutModifier(from) == to) return false;
  if (from.id == TypeId::kDate) return to.id != TypeId::kTimestamp && to.id != TypeId::kTimestampTz;
  if (is_whole(from.id) && (is_whole(to.id) || to.id == TypeId::kNumeric)) return false;
  return !is_varying(to.id) ||
         (!is_varying(from.id) && from.id != TypeId::kUuid && !is_whole(from.id));
}

// The columns that the sink does not fill keep their values.
BoundConflict ReplaceTargets(const std::vector<uint32_t>& targets, const Relation& table) {
  std::vector<Type> types = table.layout.types;
  types.insert(types.end(), table.layout.types.begin(), table.layout.types.end());
  types.emplace_back(TypeId::kInt64);
  Plan pairs = ScanWrittenRows(std::move(types));
  std::vector<Expr> values = ColumnsOf(pairs);
  const size_t width = table.columns.size();
  for (uint32_t column = 0; column < width; ++column) {
    if (std::ranges::count(targets, column) == 0) values[width + column] = values[column];
  }
  return {.arbiters = {table.id}, .update = MakeProject(std::move(pairs), std::move(values))};
}

}  // namespace

void BindSinkTable(const ast::SinkTable& written, Relation& sink, BindContext& context) {
  const RelationPtr table = ResolveTable(written.name, context.catalog);
  if (table->temporary) throw NotSupported("a sink into a temporary table", written.name.position);
  const std::vector<uint32_t> targets = ChooseTargets(written, *table, sink.columns.size());
  sink.feed.kind = FeedKind::kTableSink;
  sink.feed.source = table->id;
  sink.feed.key = ColumnsOfPrimaryKey(targets, *table);
  SetTargetColumns(sink, targets);
  AssignedValues(sink, *table, context);
  RefuseSinkCycle(sink, context.catalog);
  sink.depends_on.insert(std::ranges::lower_bound(sink.depends_on, table->id), table->id);
}

void RequireKeyToStayUnique(const Relation& sink, const Catalog& catalog) {
  const Relation& table = *catalog.Find(sink.feed.source);
  for (size_t i = 0; i < sink.feed.key.size(); ++i) {
    const Type from = sink.columns[sink.feed.key[i]].type;
    const ColumnDefinition& column = table.columns[table.layout.key[i]];
    if (!CanMergeValues(from, column.type)) continue;
    throw SqlError(SqlState::kInvalidObjectDefinition,
                   fmt::format("key of sink \"{}\" is not unique once it is cast from {} to {}",
                               sink.name, TypeName(from), TypeName(column.type)))
        .WithHint(fmt::format("Cast the value for column \"{}\" in the query, and group by that.",
                              column.name));
  }
}

TableSinkWrites BindTableSinkWrites(const Relation& sink, const Catalog& catalog) {
  BindContext context{catalog};
  const RelationPtr table = catalog.Find(sink.feed.source);
  const std::vector<uint32_t> targets = TargetColumns(sink);
  std::vector<Expr> values = AssignedValues(sink, *table, context);

  TableSinkWrites writes{.insert = {.table = table}};
  for (const uint32_t column : sink.feed.key) writes.key.push_back(values[column]);
  if (!writes.key.empty()) writes.insert.on_conflict = ReplaceTargets(targets, *table);
  Plan given = MakeProject(ScanWrittenRows(sink.layout.types), std::move(values));
  writes.insert.plan = PlanInsertedRows(std::move(given), targets, *table, context);
  return writes;
}

}  // namespace freshet
