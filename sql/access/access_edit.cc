#include "sql/access/access_edit.h"

#include <fmt/core.h>

#include <memory>
#include <utility>

#include "sql/binder/bind_ddl.h"
#include "sql/binder/lookup.h"
#include "sql/catalog/privileges.h"
#include "sql/catalog/references.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

using Class = ast::ObjectClass;

RelationKind KindOfClass(Class object_class) {
  switch (object_class) {
    case Class::kView:
      return RelationKind::kView;
    case Class::kMaterializedView:
      return RelationKind::kMaterializedView;
    case Class::kSource:
      return RelationKind::kSource;
    case Class::kSink:
      return RelationKind::kSink;
    case Class::kIndex:
      return RelationKind::kIndex;
    case Class::kSequence:
      return RelationKind::kSequence;
    case Class::kType:
      return RelationKind::kType;
    case Class::kSchema:
      return RelationKind::kSchema;
    case Class::kDatabase:
      return RelationKind::kDatabase;
    case Class::kSecret:
      return RelationKind::kSecret;
    case Class::kConnection:
      return RelationKind::kConnection;
    case Class::kTable:
    case Class::kFunction:
      break;
  }
  return RelationKind::kTable;
}

RelationPtr ResolveSchema(const ast::QualifiedName& name, const Catalog& catalog) {
  if (IsSystemSchema(name.name))
    throw NotSupported("changing the access to a system schema", name.position);
  CheckSchemaExists({.schema = name.name, .position = name.position}, catalog);
  return catalog.Find("", name.name);
}

}  // namespace

AccessOutcome PlanAccess(const ast::AccessStatement& statement, const Catalog& catalog,
                         const AccessServices& services) {
  AccessEdit edit(catalog, services);
  std::visit([&edit](const auto& node) { Apply(node, edit); }, statement.node);
  return std::move(edit.outcome());
}

bool AccessEdit::is_superuser() const { return IsSuperuser(catalog_, user()); }

bool AccessEdit::UserHas(bool RoleDefinition::*attribute) const {
  const RelationPtr role = catalog_.Find(user());
  return role != nullptr && (role->role.superuser || role->role.*attribute);
}

RelationPtr AccessEdit::Role(const ast::RoleSpec& role) const {
  using Kind = ast::RoleSpec::Kind;
  RelationPtr found = catalog_.FindRole(role.name);
  if (role.kind == Kind::kCurrentUser) found = catalog_.Find(user());
  if (role.kind == Kind::kSessionUser) found = catalog_.Find(catalog_.viewpoint().session_role);
  if (found != nullptr) return found;
  throw SqlError(SqlState::kUndefinedObject, fmt::format("role \"{}\" does not exist", role.name));
}

RelationId AccessEdit::Grantee(const ast::RoleSpec& role) const {
  return role.kind == ast::RoleSpec::Kind::kPublic ? kPublicRole : Role(role)->id;
}

RelationPtr AccessEdit::Database(const std::string& name) const {
  if (RelationPtr database = catalog_.FindDatabase(name)) return database;
  throw SqlError(SqlState::kInvalidCatalogName,
                 fmt::format("database \"{}\" does not exist", name));
}

RelationPtr AccessEdit::Object(Class object_class, const ast::QualifiedName& name) const {
  if (object_class == Class::kDatabase) return Database(name.name);
  if (object_class == Class::kSchema) return ResolveSchema(name, catalog_);
  CheckSchemaExists(name, catalog_);
  RelationPtr object = FindRelation(name, catalog_);
  if (object == nullptr) {
    const RelationKind kind = KindOfClass(object_class);
    const bool has_noun = kind == RelationKind::kType || IsSecretOrConnection(kind);
    throw SqlError(has_noun ? SqlState::kUndefinedObject : SqlState::kUndefinedTable,
                   fmt::format("{} \"{}\" does not exist", has_noun ? KindName(kind) : "relation",
                               Spelling(name)));
  }
  if (object->kind == RelationKind::kSystem)
    throw NotSupported("changing the access to a system catalog", name.position);
  if (!Covers(object_class, object->kind)) throw WrongKind(*object, KindOfClass(object_class));
  return object;
}

void AccessEdit::RequireMembership(const Relation& role) const {
  if (!IsMemberOf(catalog_, user(), role.id))
    throw Denied(fmt::format("must be member of role \"{}\"", role.name));
}

void AccessEdit::Add(Relation relation) {
  Make(AddRelation{std::make_shared<const Relation>(std::move(relation))});
}

void AccessEdit::Replace(Relation relation) {
  RelationPtr before = catalog_.Find(relation.id);
  Make(ReplaceRelation{std::move(before), std::make_shared<const Relation>(std::move(relation))});
}

void AccessEdit::Remove(RelationId id) { Make(RemoveRelation{id}); }

void AccessEdit::Make(CatalogChange change) {
  catalog_.Apply(change);
  outcome_.changes.push_back(std::move(change));
}

void AccessEdit::Notice(std::string message) { Warn(SqlState::kSuccess, std::move(message)); }

void AccessEdit::Warn(SqlState state, std::string message) {
  outcome_.notices.emplace_back(state, std::move(message));
}

bool Covers(Class object_class, RelationKind kind) {
  if (object_class == Class::kFunction) return false;
  if (object_class != Class::kTable) return kind == KindOfClass(object_class);
  return kind != RelationKind::kType && kind != RelationKind::kSchema &&
         !IsSecretOrConnection(kind);
}

SqlError Denied(std::string message) {
  return {SqlState::kInsufficientPrivilege, std::move(message)};
}

}  // namespace freshet
