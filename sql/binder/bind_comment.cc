// BindComment and what it shares with BindShow, which bind_describing.h declares.

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "sql/binder/bind_ddl.h"
#include "sql/binder/bind_describing.h"
#include "sql/binder/bind_feed.h"
#include "sql/binder/lookup.h"
#include "sql/binder/write_target.h"
#include "sql/catalog/deparse.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

using ast::Described;

constexpr size_t kMaxCommentBytes = size_t{1} << 20;

RelationPtr FindDescribed(const ast::QualifiedName& name, Described kind, const Catalog& catalog) {
  if (kind == Described::kRole) return catalog.FindRole(name.name);
  if (kind == Described::kDatabase) return catalog.FindDatabase(name.name);
  if (kind == Described::kSchema) return catalog.Find("", name.name);
  CheckSchemaExists(name, catalog);
  return FindRelation(name, catalog);
}

SqlError Missing(const ast::QualifiedName& name, Described kind) {
  const auto error = [&](SqlState state, std::string_view noun) {
    return SqlError(state, fmt::format("{} \"{}\" does not exist", noun, Spelling(name)));
  };
  if (kind == Described::kRole) return error(SqlState::kUndefinedObject, "role");
  if (kind == Described::kType) return error(SqlState::kUndefinedObject, "type");
  if (kind == Described::kSecret) return error(SqlState::kUndefinedObject, "secret");
  if (kind == Described::kConnection) return error(SqlState::kUndefinedObject, "connection");
  if (kind == Described::kDatabase) return error(SqlState::kInvalidCatalogName, "database");
  if (kind == Described::kSchema) return error(SqlState::kInvalidSchemaName, "schema");
  return error(SqlState::kUndefinedTable, "relation");
}

// Clients are told that a source is a foreign table or a table, so they call it one.
bool IsOfKind(const Relation& relation, Described kind) {
  if (kind == Described::kColumn) return relation.kind != RelationKind::kIndex;
  if (kind == Described::kConstraint) return true;
  if (kind == Described::kSource && PassesForSource(relation)) return true;
  return relation.kind == KindOf(kind) ||
         (kind == Described::kTable && relation.kind == RelationKind::kSource);
}

// The index of a UNIQUE constraint, or else the table.
RelationPtr HolderOfConstraint(RelationPtr table, const std::string& name, const Catalog& catalog) {
  for (const RelationPtr& index : catalog.IndexesOf(table->id)) {
    if (index->index.is_constraint && index->name == name) return index;
  }
  if (name == table->key_name ||
      std::ranges::count(table->checks, name, &CheckConstraint::name) > 0 ||
      std::ranges::count(table->foreign_keys, name, &ForeignKey::name) > 0)
    return table;
  throw SqlError(
      SqlState::kUndefinedObject,
      fmt::format(R"(constraint "{}" for table "{}" does not exist)", name, table->name));
}

}  // namespace

RelationKind KindOf(Described kind) {
  switch (kind) {
    case Described::kSource:
      return RelationKind::kSource;
    case Described::kView:
      return RelationKind::kView;
    case Described::kMaterializedView:
      return RelationKind::kMaterializedView;
    case Described::kSink:
      return RelationKind::kSink;
    case Described::kIndex:
      return RelationKind::kIndex;
    case Described::kType:
      return RelationKind::kType;
    case Described::kSequence:
      return RelationKind::kSequence;
    case Described::kSchema:
      return RelationKind::kSchema;
    case Described::kRole:
      return RelationKind::kRole;
    case Described::kDatabase:
      return RelationKind::kDatabase;
    case Described::kSecret:
      return RelationKind::kSecret;
    case Described::kConnection:
      return RelationKind::kConnection;
    case Described::kTable:
    case Described::kColumn:
    case Described::kConstraint:
      break;
  }
  return RelationKind::kTable;
}

RelationPtr ResolveDescribed(const ast::QualifiedName& name, Described kind,
                             const Catalog& catalog) {
  RelationPtr found = FindDescribed(name, kind, catalog);
  if (found == nullptr) throw Missing(name, kind);
  if (!IsOfKind(*found, kind)) throw WrongKind(*found, KindOf(kind));
  return found;
}

RelationPtr FindTableOfKeyIndex(const ast::QualifiedName& name, const Catalog& catalog) {
  const std::vector<std::string_view> schemas =
      name.schema.empty() ? SchemasSearched(catalog) : std::vector<std::string_view>{name.schema};
  for (const std::string_view schema : schemas) {
    if (catalog.Find(schema, name.name) != nullptr) return nullptr;
    for (const auto& [id, table] : catalog.relations()) {
      if (table->key_name == name.name && table->schema == schema && catalog.Shows(*table))
        return table;
    }
  }
  return nullptr;
}

BoundComment BindComment(const ast::Comment& comment, const Catalog& catalog) {
  if (comment.text.size() > kMaxCommentBytes) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("a comment can have at most {} bytes", kMaxCommentBytes));
  }
  const RelationPtr keyed =
      comment.kind == Described::kIndex ? FindTableOfKeyIndex(comment.name, catalog) : nullptr;
  RelationPtr before = keyed ? keyed : ResolveDescribed(comment.name, comment.kind, catalog);
  RefuseIfSystem(*before);
  if (comment.kind == Described::kConstraint)
    before = HolderOfConstraint(before, comment.part.text, catalog);

  const auto after = std::make_shared<Relation>(*before);
  if (keyed) {
    after->key_index_comment = comment.text;
  } else if (comment.kind == Described::kColumn) {
    after->columns[ResolveColumn(comment.part, *before)].comment = comment.text;
  } else if (comment.kind != Described::kConstraint) {
    after->comment = comment.text;
  } else if (comment.text.empty()) {
    after->constraint_comments.erase(comment.part.text);
  } else {
    after->constraint_comments[comment.part.text] = comment.text;
  }
  return {std::move(before), after};
}

}  // namespace freshet
