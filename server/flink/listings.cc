#include "server/flink/listings.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "server/flink/flink_settings.h"
#include "server/flink/jobs.h"
#include "sql/binder/lookup.h"
#include "sql/catalog/deparse.h"
#include "sql/catalog/flink_tables.h"
#include "sql/functions/flink_types.h"
#include "sql/parser/flink_names.h"
#include "sql/types/value.h"

namespace freshet {
namespace {

using ListedRow = std::vector<Value>;

StatementResult ResultOf(std::string tag, const std::vector<Type>& types,
                         const std::vector<ListedRow>& rows) {
  StatementResult result{.tag = std::move(tag)};
  for (size_t column = 0; column < types.size(); ++column) {
    ColumnBuilder builder(types[column], rows.size());
    for (const ListedRow& row : rows) builder.AppendCopies(row[column].column());
    result.batch.columns.push_back(builder.Finish());
  }
  result.batch.weights.assign(rows.size(), 1);
  return result;
}

Value TextIfAny(const std::string& text) {
  return text.empty() ? Value::Null(TypeId::kText) : Value::Text(text);
}

// As in Flink, the views are among the tables.
std::vector<std::string> NamesInReach(bool only_views, const Catalog& catalog) {
  const std::optional<std::string> schema = CurrentSchema(catalog);
  std::set<std::string> names;
  for (const auto& [id, relation] : catalog.relations()) {
    const RelationKind kind = relation->kind;
    const bool is_view = kind == RelationKind::kView || kind == RelationKind::kMaterializedView;
    const bool is_table =
        kind == RelationKind::kTable ||
        (kind == RelationKind::kSource && relation->feed.kind != FeedKind::kDatabase);
    const bool is_near =
        relation->schema == schema || relation->schema == catalog.viewpoint().temporary_schema;
    if ((is_view || (is_table && !only_views)) && is_near && catalog.Shows(*relation))
      names.insert(relation->name);
  }
  return {names.begin(), names.end()};
}

StatementResult ShowJobs(const StatementContext& context) {
  std::vector<ListedRow> rows;
  for (const ListedJob& job : ListFlinkJobs(context)) {
    rows.push_back({Value::Text(job.id), Value::Text(job.name), Value::Text(job.status),
                    Value::Of(TypeId::kTimestampTz, job.start_time)});
  }
  return ResultOf("SHOW", {TypeId::kText, TypeId::kText, TypeId::kText, TypeId::kTimestampTz},
                  rows);
}

std::string ExtrasOf(const ColumnDefinition& column, const Relation& relation,
                     const Catalog& catalog) {
  if (IsFlinkTable(relation)) return FlinkColumnClause(column, relation);
  if (!column.generated) return column.included ? "METADATA VIRTUAL" : "";
  return "AS " + DeparseExpr(*column.generated, relation, catalog, SqlStyle::kPretty);
}

}  // namespace

StatementResult ShowFlinkObjects(const ast::FlinkShow& show, const StatementContext& context) {
  using enum ast::FlinkShow::What;
  if (show.what == kJobs) return ShowJobs(context);
  std::vector<std::string> names = {
      std::string(show.what == kCatalogs ? flink::kDefaultCatalog : flink::kDefaultDatabase)};
  if (show.what == kTables || show.what == kViews)
    names = NamesInReach(show.what == kViews, *context.view.catalog);
  return TextResult("SHOW", {&names, 1});
}

StatementResult DescribeFlinkObject(const ast::FlinkDescribe& describe, const Catalog& catalog) {
  const Relation& relation = *ResolveRelation(describe.name, catalog);
  const std::vector<uint32_t>& key =
      HasPrimaryKey(relation) ? relation.layout.key : relation.feed.key;
  const std::string key_text =
      fmt::format("PRI({})", absl::StrJoin(key, ", ", [&](std::string* out, uint32_t column) {
                    *out += relation.columns[column].name;
                  }));
  const std::optional<Watermark>& watermark = relation.timing.watermark;
  std::vector<ListedRow> rows;
  for (uint32_t place = 0; place < relation.columns.size(); ++place) {
    const ColumnDefinition& column = relation.columns[place];
    if (column.hidden) continue;
    std::string type = FlinkTypeName(column.type);
    std::string watermark_text;
    if (watermark && watermark->column == place) {
      type += " *ROWTIME*";
      watermark_text = IsFlinkTable(relation)
                           ? relation.feed.found.at(kWatermarkText)
                           : DeparseExpr(watermark->value, relation, catalog, SqlStyle::kPretty);
    }
    rows.push_back({Value::Text(column.name), Value::Text(type),
                    Value::Of(TypeId::kBool, !column.not_null),
                    TextIfAny(std::ranges::count(key, place) > 0 ? key_text : ""),
                    TextIfAny(ExtrasOf(column, relation, catalog)), TextIfAny(watermark_text),
                    TextIfAny(column.comment)});
  }
  std::vector<Type> types(7, TypeId::kText);
  types[2] = TypeId::kBool;
  return ResultOf("DESCRIBE", types, rows);
}

StatementResult ShowFlinkSettings(const Settings& settings) {
  std::vector<std::vector<std::string>> columns(2);
  for (auto& [key, value] : ListFlinkSettings(settings)) {
    columns[0].push_back(std::move(key));
    columns[1].push_back(std::move(value));
  }
  return TextResult("SHOW", columns);
}

}  // namespace freshet
