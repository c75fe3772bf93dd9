#include "server/statement/ksql_results.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "sql/binder/columns.h"
#include "sql/catalog/shown_types.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

std::vector<pg::Field> TextFields(std::initializer_list<const char*> names) {
  std::vector<pg::Field> fields;
  fields.reserve(names.size());
  for (const char* name : names) fields.push_back({name, TypeId::kText});
  return fields;
}

std::vector<pg::Field> FieldsOfKsqlListing(const ast::KsqlShow& show) {
  using enum ast::KsqlShow::What;
  switch (show.what) {
    case kStreams:
    case kTables:
      if (!show.is_extended)
        return TextFields({"name", "topic", "key_format", "value_format", "windowed"});
      return TextFields({"name", "topic", "key_format", "value_format", "windowed", "statement"});
    case kQueries:
      return TextFields({"id", "status", "sink", "topic", "statement"});
    case kTopics:
      return TextFields({"name", "partitions", "replicas"});
    case kTypes:
    case kFunctions:
      return TextFields({"name", "type"});
    case kProperties:
    case kVariables:
      break;
  }
  return TextFields({"name", "value"});
}

std::shared_ptr<const KsqlShape> ShapeOfQuery(const ClientQuery& query) {
  return std::make_shared<const KsqlShape>(KsqlShape{query.columns, query.is_table});
}

}  // namespace

const ast::KsqlSelect* AsPullQuery(const ast::KsqlStatement& statement) {
  const auto* select = std::get_if<ast::KsqlSelect>(&statement.node);
  return select != nullptr && select->emit == ast::KsqlSelect::Emit::kUnstated ? select : nullptr;
}

BoundKsqlStatement BindKsqlStatement(const ast::KsqlPtr& statement, const Catalog& catalog,
                                     bool is_over_http, RelationUses& uses) {
  const auto* select = std::get_if<ast::KsqlSelect>(&statement->node);
  if (select == nullptr) return {BoundKsql{statement}};
  // No property changes the columns of a push query, which is bound again when it starts.
  const bool is_pull = AsPullQuery(*statement) != nullptr;
  ClientQuery query =
      is_pull ? BindPullQuery(*select, catalog) : BindPushQuery(*select, {}, catalog);
  FitToClient(query, is_over_http);
  if (!is_pull) return {BoundKsql{statement}, ShapeOfQuery(query)};

  for (const KsqlObject& source : query.sources) uses.read.insert(source.relation->id);
  const auto width = static_cast<uint32_t>(query.columns.size());
  BoundQuery bound{KeepFirstColumns(std::move(query.plan), width)};
  for (const KsqlColumn& column : query.columns)
    bound.column_names.push_back(PostgresNameOf(column.name));
  return {std::move(bound), ShapeOfQuery(query)};
}

void FitToClient(ClientQuery& query, bool is_over_http) {
  if (is_over_http || std::ranges::none_of(query.columns, IsDocument, &KsqlColumn::type)) return;
  std::vector<Expr> values = ColumnsOf(query.plan);
  for (size_t index = 0; index < query.columns.size(); ++index) {
    if (!IsDocument(values[index].type)) continue;
    values[index] = MakeCall("to_jsonb", std::move(values[index]));
    query.columns[index].type = TypeId::kJsonb;
  }
  query.plan = MakeProject(std::move(query.plan), std::move(values));
}

std::optional<std::vector<pg::Field>> KsqlFields(const ast::KsqlStatement& statement,
                                                 const KsqlShape* shape) {
  if (shape != nullptr) {
    std::vector<pg::Field> fields;
    fields.reserve(shape->columns.size());
    for (const KsqlColumn& column : shape->columns)
      fields.push_back({PostgresNameOf(column.name), column.type});
    return fields;
  }
  const auto& node = statement.node;
  if (const auto* show = std::get_if<ast::KsqlShow>(&node)) return FieldsOfKsqlListing(*show);
  if (const auto* describe = std::get_if<ast::KsqlDescribe>(&node))
    return describe->is_extended ? TextFields({"name", "value"}) : TextFields({"field", "type"});
  if (std::holds_alternative<ast::KsqlExplain>(node)) return TextFields({"QUERY PLAN"});
  if (!std::holds_alternative<ast::KsqlPrint>(node)) return std::nullopt;
  return std::vector<pg::Field>{{"rowtime", TypeId::kTimestamp},
                                {"key", TypeId::kText},
                                {"value", TypeId::kText},
                                {"partition", TypeId::kInt32},
                                {"offset", TypeId::kInt64}};
}

}  // namespace freshet
