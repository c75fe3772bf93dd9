#include "server/system/inspector.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/system/catalog_names.h"
#include "sql/catalog/comments.h"
#include "sql/catalog/deparse.h"
#include "sql/catalog/keyspaces.h"
#include "sql/catalog/part_oids.h"
#include "sql/catalog/privileges.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

SqlStyle StyleOf(bool pretty) { return pretty ? SqlStyle::kPretty : SqlStyle::kPlain; }

bool IsDefinitionOf(const CatalogObject* object, RelationKind kind) {
  return object != nullptr && object->kind == ObjectKind::kDefinition &&
         object->relation->kind == kind;
}

std::string_view CatalogThatLists(const CatalogObject& object) {
  if (IsClass(object)) return "pg_class";
  if (IsType(object)) return "pg_type";
  if (IsDefinitionOf(&object, RelationKind::kSchema)) return "pg_namespace";
  if (IsDefinitionOf(&object, RelationKind::kRole)) return "pg_authid";
  return IsDefinitionOf(&object, RelationKind::kDatabase) ? "pg_database" : "pg_constraint";
}

std::string_view CommentOn(const CatalogObject& object) {
  const Relation& relation = *object.relation;
  switch (object.kind) {
    case ObjectKind::kDefinition:
      return relation.comment;
    case ObjectKind::kKeyIndex:
      return relation.key_index_comment;
    case ObjectKind::kKeyConstraint:
      return ConstraintComment(relation, relation.key_name);
    case ObjectKind::kUniqueConstraint:
      return ConstraintComment(relation, relation.name);
    case ObjectKind::kCheck:
      return ConstraintComment(relation, relation.checks[object.place].name);
    case ObjectKind::kForeignKey:
      return ConstraintComment(relation, relation.foreign_keys[object.place].name);
    default:
      return {};
  }
}

std::string_view VolatilityWord(const Procedure& procedure) {
  if (procedure.volatility == 'i') return "IMMUTABLE";
  return procedure.volatility == 's' ? "STABLE" : "VOLATILE";
}

class Inspector final : public CatalogInspector {
 public:
  Inspector(CatalogPtr catalog, SnapshotPtr snapshot)
      : catalog_(std::move(catalog)), snapshot_(std::move(snapshot)), names_(catalog_) {}

  uint32_t OidOf(TypeId kind, std::string_view text) override { return names_.OidOf(kind, text); }
  Text NameOf(TypeId kind, uint32_t oid) override { return names_.NameOf(kind, oid); }

  std::optional<bool> IsVisible(TypeId kind, uint32_t oid) override {
    return names_.IsVisible(kind, oid);
  }

  std::string FormatType(uint32_t oid, std::optional<int32_t> modifier) override {
    return names_.FormatType(oid, modifier);
  }

  std::string_view ExpressionText(std::string_view node_tree, bool pretty) override {
    return TextOfNodeTree(node_tree, StyleOf(pretty));
  }

  Text ConstraintText(uint32_t oid, bool pretty) override {
    const CatalogObject* object = names_.Find(oid);
    if (object == nullptr) return std::nullopt;
    const Relation& relation = *object->relation;
    switch (object->kind) {
      case ObjectKind::kKeyConstraint:
        return DeparsePrimaryKey(relation);
      case ObjectKind::kUniqueConstraint:
        return DeparseUnique(relation, *catalog_);
      case ObjectKind::kCheck:
        return DeparseCheck(relation.checks[object->place], relation, *catalog_, StyleOf(pretty));
      case ObjectKind::kForeignKey:
        return DeparseForeignKey(relation.foreign_keys[object->place], relation, *catalog_);
      default:
        return std::nullopt;
    }
  }

  Text IndexText(uint32_t oid, int32_t column, bool pretty) override {
    const CatalogObject* object = FindIndex(oid);
    if (object == nullptr) return std::nullopt;
    const Relation& relation = *object->relation;
    const bool is_key = object->kind == ObjectKind::kKeyIndex;
    if (column == 0) {
      return is_key ? DeparseKeyIndex(relation, *catalog_, StyleOf(pretty))
                    : DeparseIndex(relation, *catalog_, StyleOf(pretty));
    }
    const uint32_t place = static_cast<uint32_t>(column) - 1;
    if (is_key) return NameAmong(relation, relation.layout.key, place);
    if (place < relation.index.declared)
      return DeparseIndexColumn(relation, place, *catalog_, StyleOf(pretty));
    const RelationPtr parent = catalog_->Find(relation.index.parent);
    return NameAmong(*parent, IncludedColumns(relation, *parent), place - relation.index.declared);
  }

  std::optional<SortOrder> IndexOrder(uint32_t oid, int32_t column) override {
    const CatalogObject* object = FindIndex(oid);
    if (object == nullptr) return std::nullopt;
    const Layout& layout = object->relation->layout;
    const bool is_key = object->kind == ObjectKind::kKeyIndex;
    const uint32_t place = static_cast<uint32_t>(column) - 1;
    if (place >= (is_key ? layout.key.size() : object->relation->index.declared))
      return std::nullopt;
    return place < layout.key_orders.size() ? layout.key_orders[place] : SortOrder();
  }

  Text ViewText(uint32_t oid) override {
    const RelationPtr view = FindDefinition(oid);
    if (view == nullptr || view->sql.empty()) return std::nullopt;
    return DeparseView(*view, *catalog_);
  }

  Text RuleText(uint32_t oid) override {
    const CatalogObject* rule = names_.Find(oid);
    if (rule == nullptr || rule->kind != ObjectKind::kRule) return std::nullopt;
    return fmt::format("CREATE RULE \"_RETURN\" AS\n    ON SELECT TO {} DO INSTEAD {}",
                       QualifiedName(*rule->relation), DeparseView(*rule->relation, *catalog_));
  }

  Text FunctionText(uint32_t oid, FunctionPart part) override {
    const Procedure* procedure = FindProcedure(oid);
    if (procedure == nullptr) return std::nullopt;
    if (part == FunctionPart::kArguments) return ArgumentsOf(*procedure);
    if (part == FunctionPart::kResult) return ResultOf(*procedure);
    if (procedure->kind == 'a') {
      throw SqlError(SqlState::kWrongObjectType,
                     fmt::format("\"{}\" is an aggregate function", procedure->name));
    }
    return fmt::format(
        "CREATE OR REPLACE FUNCTION pg_catalog.{}({})\n RETURNS {}\n LANGUAGE internal\n {}{}\n"
        "AS $function${}$function$\n",
        QuoteName(procedure->name), ArgumentsOf(*procedure), ResultOf(*procedure),
        VolatilityWord(*procedure), procedure->is_strict ? " STRICT" : "", procedure->name);
  }

  Text SerialSequence(std::string_view table_name, std::string_view column_name) override {
    const RelationPtr table = FindDefinition(OidOf(TypeId::kRegClass, table_name));
    if (table == nullptr) return std::nullopt;
    const auto column = std::ranges::find_if(table->columns, [&](const ColumnDefinition& one) {
      return !one.hidden && one.name == column_name;
    });
    if (column == table->columns.end()) {
      throw SqlError(
          SqlState::kUndefinedColumn,
          fmt::format(R"(column "{}" of relation "{}" does not exist)", column_name, table->name));
    }
    const auto place = static_cast<uint32_t>(column - table->columns.begin());
    const auto& sequences = OwnedSequences();
    const auto owned = sequences.find({table->id, place});
    if (owned == sequences.end()) return std::nullopt;
    return QualifiedName(*owned->second);
  }

  std::string_view Comment(uint32_t oid, std::string_view catalog) override {
    const CatalogObject* object = names_.Find(oid);
    if (object == nullptr) return {};
    const std::string_view listed_in = CatalogThatLists(*object);
    const bool is_shared = listed_in == "pg_authid" || listed_in == "pg_database";
    return (catalog.empty() ? !is_shared : catalog == listed_in) ? CommentOn(*object) : "";
  }

  std::string_view ColumnComment(uint32_t oid, int32_t column) override {
    if (column == 0) return Comment(oid, "pg_class");
    const CatalogObject* object = names_.Find(oid);
    if (object == nullptr || !IsClass(*object) || object->kind == ObjectKind::kKeyIndex) return {};
    const std::optional<size_t> place = ColumnOfAttribute(*object->relation, column);
    return place ? std::string_view(object->relation->columns[*place].comment) : "";
  }

  std::optional<bool> IsUserTable(uint32_t oid) override {
    const CatalogObject* object = names_.Find(oid);
    if (object == nullptr || !IsClass(*object)) return std::nullopt;
    return IsDefinitionOf(object, RelationKind::kTable);
  }

  std::string RoleName(uint32_t oid) override {
    return freshet::RoleName(*catalog_, RelationId{oid});
  }

  // A table is stored by its primary key, so that index takes nothing.
  std::optional<int64_t> RelationBytes(uint32_t oid, Stored stored) override {
    const CatalogObject* object = names_.Find(oid);
    if (object == nullptr || !IsClass(*object)) return std::nullopt;
    if (object->kind != ObjectKind::kDefinition) return 0;
    int64_t bytes = stored == Stored::kIndexes ? 0 : RowBytes(*object->relation);
    if (stored == Stored::kRows) return bytes;
    for (const RelationPtr& index : catalog_->IndexesOf(object->relation->id))
      bytes += RowBytes(*index);
    return bytes;
  }

  std::optional<int64_t> DatabaseBytes(uint32_t oid) override {
    const RelationPtr database = FindDefinition(oid);
    if (database == nullptr || database->kind != RelationKind::kDatabase) return std::nullopt;
    if (!HasRightsOf(*catalog_, catalog_->viewpoint().role, kReadAllStatsRole))
      RequirePrivilege(*catalog_, *database, privilege::kConnect);
    int64_t bytes = 0;
    for (const auto& [id, relation] : catalog_->relations()) {
      if (relation->database == database->id) bytes += RowBytes(*relation);
    }
    return bytes;
  }

  int64_t ServerBytes() override {
    int64_t bytes = 0;
    for (const auto& [id, relation] : catalog_->relations()) bytes += RowBytes(*relation);
    return bytes;
  }

  uint32_t DatabaseOid(std::string_view name) override {
    if (const RelationPtr database = catalog_->FindDatabase(name))
      return freshet::OidOf(database->id);
    throw SqlError(SqlState::kInvalidCatalogName,
                   fmt::format("database \"{}\" does not exist", name));
  }

  std::string CurrentDatabase() override {
    const RelationPtr database = catalog_->Find(catalog_->viewpoint().database);
    if (database != nullptr) return database->name;
    throw SqlError(SqlState::kInvalidCatalogName, "the session's database has been dropped");
  }

  std::vector<std::string_view> CurrentSchemas(bool with_implied) override {
    std::vector<std::string_view> schemas;
    for (const std::string_view schema : SchemasSearched(*catalog_)) {
      const bool is_wanted =
          with_implied || std::ranges::count(catalog_->search_path(), schema) > 0;
      if (is_wanted && catalog_->HasSchema(schema) && std::ranges::count(schemas, schema) == 0)
        schemas.push_back(schema);
    }
    return schemas;
  }

  uint32_t TemporarySchema() override {
    const RelationPtr schema = catalog_->Find("", catalog_->viewpoint().temporary_schema);
    return schema != nullptr ? freshet::OidOf(schema->id) : 0;
  }

 private:
  using SequencesByColumn = std::map<std::pair<RelationId, uint32_t>, RelationPtr>;

  static std::string NameAmong(const Relation& table, std::span<const uint32_t> columns,
                               uint32_t place) {
    return place < columns.size() ? QuoteName(table.columns[columns[place]].name) : "";
  }

  RelationPtr FindDefinition(uint32_t oid) const {
    RelationPtr found = catalog_->Find(RelationId{oid});
    return found != nullptr && catalog_->Shows(*found) ? found : nullptr;
  }

  const CatalogObject* FindIndex(uint32_t oid) {
    const CatalogObject* object = names_.Find(oid);
    const bool is_key = object != nullptr && object->kind == ObjectKind::kKeyIndex;
    return is_key || IsDefinitionOf(object, RelationKind::kIndex) ? object : nullptr;
  }

  std::string ArgumentsOf(const Procedure& procedure) {
    std::string text = names_.FormatParameters(procedure, ", ");
    if (!procedure.is_variadic) return text;
    const size_t comma = text.rfind(", ");
    return text.insert(comma == std::string::npos ? 0 : comma + 2, "VARIADIC ");
  }

  std::string ResultOf(const Procedure& procedure) {
    return (procedure.returns_set ? "SETOF " : "") + FormatType(procedure.result, std::nullopt);
  }

  const SequencesByColumn& OwnedSequences() {
    if (owned_sequences_) return *owned_sequences_;
    SequencesByColumn& sequences = owned_sequences_.emplace();
    for (const auto& [id, relation] : catalog_->relations()) {
      if (relation->kind == RelationKind::kSequence)
        sequences.emplace(std::pair(relation->sequence.table, relation->sequence.column), relation);
    }
    return sequences;
  }

  int64_t RowBytes(const Relation& relation) const {
    if (relation.kind != RelationKind::kTable && relation.kind != RelationKind::kIndex &&
        relation.kind != RelationKind::kMaterializedView)
      return 0;
    const storage::KeyspaceView rows = snapshot_->version->Keyspace(RowsKeyspace(relation.id));
    return static_cast<int64_t>(rows.EstimateBytes());
  }

  CatalogPtr catalog_;
  SnapshotPtr snapshot_;
  CatalogNames names_;
  std::optional<SequencesByColumn> owned_sequences_;  // Made when first needed.
};

}  // namespace

std::shared_ptr<CatalogInspector> MakeInspector(CatalogPtr catalog, SnapshotPtr snapshot) {
  return std::make_shared<Inspector>(std::move(catalog), std::move(snapshot));
}

}  // namespace freshet
