// BindShow, which bind_describing.h declares.

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_describing.h"
#include "sql/binder/bind_feed.h"
#include "sql/binder/lookup.h"
#include "sql/catalog/create_statement.h"
#include "sql/catalog/deparse.h"
#include "sql/catalog/flink_tables.h"
#include "sql/catalog/privileges.h"
#include "sql/catalog/references.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

using ast::Described;
using Row = std::vector<std::string>;

struct Listing {
  std::vector<std::string> columns;
  std::vector<Row> rows;
};

// Every column is text, and the pattern is for the first.
BoundQuery QueryOf(Listing listing, const std::optional<std::string>& like) {
  std::vector<std::vector<Expr>> rows;
  rows.reserve(listing.rows.size());
  for (const Row& row : listing.rows) {
    std::vector<Expr>& values = rows.emplace_back();
    values.reserve(row.size());
    for (const std::string& text : row) values.push_back(MakeConstant(Value::Text(text)));
  }
  Plan plan = MakeValues(std::vector<Type>(listing.columns.size(), TypeId::kText), std::move(rows));
  if (like) {
    Expr matches = MakeCall("~~", ColumnOf(plan, 0), MakeConstant(Value::Text(*like)));
    plan = MakeFilter(std::move(plan), std::move(matches));
  }
  return {std::move(plan), std::move(listing.columns)};
}

// Anything that has columns.
RelationPtr ResolveWithColumns(const ast::QualifiedName& name, const Catalog& catalog) {
  CheckSchemaExists(name, catalog);
  RelationPtr found = FindRelation(name, catalog);
  return found != nullptr && !IsSecretOrConnection(found->kind) ? found
                                                                : ResolveRelation(name, catalog);
}

// That which FROM names, or else the current one. Empty for what belongs to no schema.
std::optional<std::string> ListedSchema(const ast::ShowCatalog& show, const Catalog& catalog) {
  if (show.kind == Described::kSchema || show.kind == Described::kRole ||
      show.kind == Described::kDatabase)
    return "";
  if (!show.from) return CurrentSchema(catalog);
  return ResolveDescribed(*show.from, Described::kSchema, catalog)->name;
}

std::vector<RelationPtr> Members(const std::optional<std::string>& schema, const Catalog& catalog) {
  std::vector<RelationPtr> members;
  for (const auto& [id, relation] : catalog.relations()) {
    if (relation->schema == schema && catalog.Shows(*relation) && !IsPartOfJob(*relation))
      members.push_back(relation);
  }
  return members;
}

std::string KeyOf(const Relation& index, const Catalog& catalog) {
  std::vector<std::string> columns;
  columns.reserve(index.index.declared);
  for (uint32_t column = 0; column < index.index.declared; ++column)
    columns.push_back(DeparseIndexColumn(index, column, catalog, SqlStyle::kPretty));
  return absl::StrJoin(columns, ", ");
}

std::string PrimaryKeyOf(const Relation& table) {
  return absl::StrJoin(table.layout.key, ", ", [&](std::string* out, uint32_t column) {
    *out += QuoteName(table.columns[column].name);
  });
}

// After FROM, a schema goes before a relation of the same name.
std::vector<RelationPtr> IndexedRelations(const ast::ShowCatalog& show, const Catalog& catalog) {
  if (show.relation) return {ResolveWithColumns(*show.relation, catalog)};
  if (show.from && !(show.from->schema.empty() && catalog.HasSchema(show.from->name)))
    return {ResolveWithColumns(*show.from, catalog)};
  return Members(ListedSchema(show, catalog), catalog);
}

Listing ListIndexes(const ast::ShowCatalog& show, const Catalog& catalog) {
  Listing listing{{"name", "on", "key", "comment"}};
  for (const RelationPtr& parent : IndexedRelations(show, catalog)) {
    if (HasPrimaryKey(*parent)) {
      listing.rows.push_back(
          {parent->key_name, parent->name, PrimaryKeyOf(*parent), parent->key_index_comment});
    }
    for (const RelationPtr& index : catalog.IndexesOf(parent->id))
      listing.rows.push_back({index->name, parent->name, KeyOf(*index, catalog), index->comment});
  }
  std::ranges::sort(listing.rows);
  return listing;
}

Listing ListObjects(const ast::ShowCatalog& show, const Catalog& catalog) {
  const bool has_connector = show.kind == Described::kSource || show.kind == Described::kSink ||
                             show.kind == Described::kConnection;
  Listing listing{has_connector ? Row{"name", "type", "comment"} : Row{"name", "comment"}};
  for (const RelationPtr& relation : Members(ListedSchema(show, catalog), catalog)) {
    const RelationKind kind =
        relation->kind == RelationKind::kSystem ? RelationKind::kTable : relation->kind;
    const bool is_source = show.kind == Described::kSource && PassesForSource(*relation);
    if (kind != KindOf(show.kind) && !is_source) continue;
    Row& row = listing.rows.emplace_back(Row{relation->name});
    if (is_source && relation->feed.kind == FeedKind::kCaptured) {
      row.emplace_back("subsource");
    } else if (has_connector) {
      const auto connector =
          relation->options.find(kind == RelationKind::kConnection ? kConnectionType : "connector");
      const char* otherwise = relation->feed.kind == FeedKind::kTableSink ? "table" : "";
      row.push_back(connector != relation->options.end() ? connector->second : otherwise);
    }
    row.push_back(relation->comment);
  }
  std::ranges::sort(listing.rows);
  return listing;
}

// An index has further columns for its own ends.
std::span<const ColumnDefinition> DeclaredColumns(const Relation& relation) {
  const bool is_index = relation.kind == RelationKind::kIndex;
  return std::span(relation.columns)
      .first(is_index ? relation.index.declared : relation.columns.size());
}

Listing ListColumns(const Relation& relation, const Catalog& catalog) {
  Listing listing{{"name", "nullable", "type", "comment"}};
  for (const ColumnDefinition& column : DeclaredColumns(relation)) {
    if (column.hidden) continue;
    listing.rows.push_back({column.name, column.not_null ? "false" : "true",
                            DeparseType(column.type, catalog), column.comment});
  }
  return listing;
}

Listing DescribeRelation(const Relation& relation, const Catalog& catalog) {
  Listing listing{{"name", "type", "description"}};
  for (const ColumnDefinition& column : DeclaredColumns(relation)) {
    if (!column.hidden)
      listing.rows.push_back({column.name, DeparseType(column.type, catalog), column.comment});
  }
  if (HasPrimaryKey(relation))
    listing.rows.push_back({"primary key", PrimaryKeyOf(relation), relation.key_index_comment});
  if (const std::optional<Watermark>& watermark = relation.timing.watermark) {
    listing.rows.push_back({"watermark for " + QuoteName(relation.columns[watermark->column].name),
                            DeparseExpr(watermark->value, relation, catalog), ""});
  }
  if (relation.kind == RelationKind::kTable && relation.layout.append_only)
    listing.rows.push_back({"append only", "true", ""});
  if (relation.timing.emission == Emission::kOnClose)
    listing.rows.push_back({"emit on window close", "true", ""});
  for (const RelationPtr& index : catalog.IndexesOf(relation.id)) {
    const std::string key =
        fmt::format("{}index({})", index->index.unique ? "unique " : "", KeyOf(*index, catalog));
    listing.rows.push_back({index->name, key, index->comment});
  }
  if (!relation.comment.empty())
    listing.rows.push_back({"table description", relation.name, relation.comment});
  return listing;
}

Listing ShowCreate(const ast::QualifiedName& name, Described kind, const Catalog& catalog) {
  Listing listing{{"name", "create_sql"}};
  const RelationPtr keyed =
      kind == Described::kIndex ? FindTableOfKeyIndex(name, catalog) : nullptr;
  if (keyed != nullptr) {
    listing.rows.push_back({QuoteName(keyed->schema) + "." + QuoteName(keyed->key_name),
                            DeparseKeyIndex(*keyed, catalog)});
    return listing;
  }
  const RelationPtr relation = ResolveDescribed(name, kind, catalog);
  // Unlike the rest of a definition, these options are in no catalog that all may read.
  if (!relation->options.empty() && !Owns(catalog, catalog.viewpoint().role, *relation))
    RequirePrivilege(catalog, *relation,
                     kind == Described::kConnection ? privilege::kUsage : privilege::kSelect);
  // With no search path every name is qualified, so the text means the same in any session.
  Viewpoint neutral = catalog.viewpoint();
  neutral.search_path.clear();
  listing.rows.push_back(
      {QualifiedName(*relation), CreateStatementOf(*relation, catalog.From(std::move(neutral)))});
  return listing;
}

Listing ListingOf(const ast::ShowCatalog& show, const Catalog& catalog) {
  using Form = ast::ShowCatalog::Form;
  if (show.form == Form::kList || !show.relation)
    return show.kind == Described::kIndex ? ListIndexes(show, catalog) : ListObjects(show, catalog);
  if (show.form == Form::kCreate) return ShowCreate(*show.relation, show.kind, catalog);
  const RelationPtr relation = ResolveWithColumns(*show.relation, catalog);
  return show.form == Form::kColumns ? ListColumns(*relation, catalog)
                                     : DescribeRelation(*relation, catalog);
}

}  // namespace

BoundQuery BindShow(const ast::ShowCatalog& show, const Catalog& catalog) {
  return QueryOf(ListingOf(show, catalog), show.like);
}

}  // namespace freshet
