#include "sql/binder/bind_foreign_key.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_feed.h"
#include "sql/binder/coercion.h"
#include "sql/binder/lookup.h"
#include "sql/binder/write_target.h"

namespace freshet {
namespace {

SqlError InvalidKey(std::string message) {
  return {SqlState::kInvalidForeignKey, std::move(message)};
}

std::vector<uint32_t> ResolveColumns(std::span<const ast::Name> names, const Relation& table) {
  std::vector<uint32_t> columns;
  columns.reserve(names.size());
  for (const ast::Name& name : names) {
    const std::optional<uint32_t> column = FindColumn(name.text, table);
    if (!column) {
      throw SqlError(
          SqlState::kUndefinedColumn,
          fmt::format("column \"{}\" referenced in foreign key constraint does not exist",
                      name.text));
    }
    columns.push_back(*column);
  }
  return columns;
}

// A table that is being created is not in the catalog yet.
bool NamesItself(const ast::QualifiedName& name, const Relation& table, const Catalog& catalog) {
  if (table.id == RelationId{})
    return name.name == table.name && (name.schema.empty() || name.schema == table.schema);
  const RelationPtr named = FindRelation(name, catalog);
  return named != nullptr && named->id == table.id;
}

void CheckParent(const Relation& parent, const Relation& table) {
  if (parent.kind != RelationKind::kTable) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("referenced relation \"{}\" is not a table", parent.name));
  }
  RefuseIfFed(parent, "make a foreign key refer to");
  if (parent.temporary != table.temporary || parent.on_commit != table.on_commit) {
    throw SqlError(SqlState::kInvalidTableDefinition,
                   fmt::format("constraints on {0} tables may reference only {0} tables",
                               table.temporary ? "temporary" : "permanent"));
  }
}

void CheckIsUnique(const Relation& parent, std::span<const uint32_t> columns,
                   std::span<const Relation> new_indexes, const Catalog& catalog) {
  const auto serves = [&](const Relation& index) { return IsUniqueOn(index, columns); };
  const auto old_serves = [&](const RelationPtr& index) { return serves(*index); };
  if (IsPrimaryKeyOn(parent, columns) || std::ranges::any_of(new_indexes, serves) ||
      std::ranges::any_of(catalog.IndexesOf(parent.id), old_serves))
    return;
  throw InvalidKey(
      fmt::format("there is no unique constraint matching given keys for referenced table \"{}\"",
                  parent.name));
}

void CheckCleared(const ForeignKey& key, const Relation& table) {
  for (const uint32_t column : key.cleared) {
    if (std::ranges::count(key.columns, column) > 0) continue;
    throw SqlError(SqlState::kInvalidColumnReference,
                   fmt::format("column \"{}\" referenced in ON DELETE SET action must be part of "
                               "foreign key",
                               table.columns[column].name));
  }
}

std::vector<const ForeignKey*> KeysNamed(const ast::QualifiedName& name, const Catalog& catalog) {
  std::vector<std::string> schemas = {name.schema};
  if (name.schema.empty()) {
    schemas = catalog.search_path();
    schemas.insert(schemas.begin(), catalog.viewpoint().temporary_schema);
  }
  std::vector<const ForeignKey*> keys;
  for (const std::string& schema : schemas) {
    for (const auto& [id, table] : catalog.relations()) {
      if (!catalog.Shows(*table) || table->schema != schema) continue;
      const auto key = std::ranges::find(table->foreign_keys, name.name, &ForeignKey::name);
      if (key != table->foreign_keys.end()) keys.push_back(&*key);
    }
    if (!keys.empty()) return keys;
  }
  throw SqlError(SqlState::kUndefinedObject,
                 fmt::format("constraint \"{}\" does not exist", name.name));
}

}  // namespace

void CheckKeyTypes(const ForeignKey& key, const Relation& table, const Relation& parent) {
  for (size_t i = 0; i < key.columns.size(); ++i) {
    const ColumnDefinition& own = table.columns[key.columns[i]];
    const ColumnDefinition& other = parent.columns[key.parent_columns[i]];
    if (own.generated && (key.on_update >= ReferentialAction::kCascade ||
                          key.on_delete > ReferentialAction::kCascade)) {
      throw SqlError(SqlState::kSyntaxError,
                     "invalid action for foreign key constraint containing generated column");
    }
    const std::optional<Type> common = CommonType(own.type, other.type);
    const bool narrows_kind = common && common->id != other.type.id &&
                              (common->id == TypeId::kNumeric || common->id == TypeId::kFloat64) &&
                              other.type.id != TypeId::kFloat32;
    if (common && !narrows_kind) continue;
    const std::string name = key.name.empty() ? "" : fmt::format(" \"{}\"", key.name);
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("foreign key constraint{} cannot be implemented", name))
        .WithDetail(
            fmt::format(R"(Key columns "{}" and "{}" are of incompatible types: {} and {}.)",
                        own.name, other.name, TypeName(WithoutModifier(own.type)),
                        TypeName(WithoutModifier(other.type))));
  }
}

bool IsUniqueOn(const Relation& index, std::span<const uint32_t> columns) {
  const IndexDefinition& definition = index.index;
  if (!definition.unique || definition.predicate) return false;
  std::vector<uint32_t> declared;
  for (const Expr& part : std::span(definition.columns).first(definition.declared)) {
    const auto* column = std::get_if<ColumnRef>(&part.node);
    if (column == nullptr) return false;
    declared.push_back(column->index);
  }
  return std::ranges::is_permutation(declared, columns);
}

bool IsPrimaryKeyOn(const Relation& table, std::span<const uint32_t> columns) {
  return HasPrimaryKey(table) && std::ranges::is_permutation(table.layout.key, columns);
}

ForeignKey BindForeignKey(const ast::ForeignKey& written, const Relation& table,
                          std::span<const Relation> new_indexes, const Catalog& catalog) {
  const RelationPtr other = NamesItself(written.parent, table, catalog)
                                ? nullptr
                                : ResolveRelation(written.parent, catalog);
  const Relation& parent = other != nullptr ? *other : table;
  CheckParent(parent, table);
  ForeignKey key{.columns = ResolveColumns(written.columns, table),
                 .parent = parent.id,
                 .parent_columns = ResolveColumns(written.parent_columns, parent),
                 .match_full = written.match_full,
                 .on_update = written.on_update,
                 .on_delete = written.on_delete,
                 .cleared = ResolveColumns(written.cleared, table),
                 .deferral = written.deferral,
                 .validated = !written.not_valid || table.id == RelationId{}};
  if (key.parent_columns.empty()) {
    if (!HasPrimaryKey(parent)) {
      throw SqlError(
          SqlState::kUndefinedObject,
          fmt::format("there is no primary key for referenced table \"{}\"", parent.name));
    }
    key.parent_columns = parent.layout.key;
  }
  CheckIsUnique(parent, key.parent_columns,
                other != nullptr ? std::span<const Relation>() : new_indexes, catalog);
  if (key.columns.size() != key.parent_columns.size())
    throw InvalidKey("number of referencing and referenced columns for foreign key disagree");
  CheckKeyTypes(key, table, parent);
  CheckCleared(key, table);
  return key;
}

void AddReferrers(BoundTruncate& truncate, bool cascade, const Catalog& catalog) {
  for (size_t i = 0; i < truncate.tables.size(); ++i) {
    const RelationPtr parent = truncate.tables[i];
    for (RelationPtr& referrer : catalog.ReferrersOf(parent->id)) {
      if (std::ranges::count(truncate.tables, referrer) > 0) continue;
      if (!cascade) {
        throw SqlError(SqlState::kFeatureNotSupported,
                       "cannot truncate a table referenced in a foreign key constraint")
            .WithDetail(fmt::format(R"(Table "{}" references "{}".)", referrer->name, parent->name))
            .WithHint(
                fmt::format("Truncate table \"{}\" at the same time, or use TRUNCATE ... CASCADE.",
                            referrer->name));
      }
      truncate.notices.push_back(fmt::format("truncate cascades to table \"{}\"", referrer->name));
      truncate.tables.push_back(std::move(referrer));
    }
  }
}

BoundSetConstraints BindSetConstraints(const ast::SetConstraints& set, const Catalog& catalog) {
  if (set.names.empty()) return {.deferred = set.deferred};
  std::vector<RelationId> ids;
  for (const ast::QualifiedName& name : set.names) {
    for (const ForeignKey* key : KeysNamed(name, catalog)) {
      if (set.deferred && key->deferral == Deferral::kNotDeferrable) {
        throw SqlError(SqlState::kWrongObjectType,
                       fmt::format("constraint \"{}\" is not deferrable", name.name));
      }
      ids.push_back(key->id);
    }
  }
  return {std::move(ids), set.deferred};
}

}  // namespace freshet
