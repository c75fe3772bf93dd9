// ALTER ... OWNER TO, REASSIGN OWNED and DROP OWNED.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "sql/access/access_edit.h"
#include "sql/binder/lookup.h"
#include "sql/catalog/acl.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/ksql.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

using Roles = std::set<RelationId>;

// The relation whose owner an index, or the sequence of a column, always has. Otherwise 0.
RelationId MasterOf(const Relation& object) {
  return object.kind == RelationKind::kIndex ? object.index.parent : object.sequence.table;
}

// The ids of the jobs that CREATE STREAM or CREATE TABLE made with `object`: a table's hidden
// source, and the query after AS. A query of INSERT is its author's.
std::set<std::string> KsqlJobsOf(const Relation& object, const Catalog& catalog) {
  std::set<std::string> jobs;
  if (object.dialect != SqlDialect::kKsql) return jobs;
  if (object.kind == RelationKind::kMaterializedView) {
    for (const RelationId id : object.depends_on) jobs.insert(catalog.Find(id)->feed.job_id);
  }
  for (const auto& [id, other] : catalog.relations()) {
    // Each ALTER has added its text to the object's statement.
    if (other->kind == RelationKind::kSink && other->dialect == SqlDialect::kKsql &&
        std::ranges::count(other->depends_on, object.id) > 0 &&
        DefinitionOf(object).statement.starts_with(other->sql))
      jobs.insert(other->feed.job_id);
  }
  jobs.erase("");
  return jobs;
}

void SetOwner(Relation object, RelationId owner, AccessEdit& edit) {
  if (object.grants) {
    Acl acl{object.owner, std::move(*object.grants)};
    acl.ChangeOwner(owner);
    object.grants = std::move(acl.grants);
  }
  object.owner = owner;
  edit.Replace(std::move(object));
}

// A change of owner may do nothing that dropping the object and creating it again could not.
void CheckMayGive(const Relation& object, const Relation& owner, const AccessEdit& edit) {
  if (edit.is_superuser()) return;
  const Catalog& catalog = edit.catalog();
  RequireOwnership(catalog, object);
  edit.RequireMembership(owner);
  if (object.kind == RelationKind::kDatabase) {
    if (!edit.UserHas(&RoleDefinition::create_database))
      throw Denied("permission denied to change owner of database");
  } else if (object.kind == RelationKind::kSchema) {
    RequirePrivilege(catalog, *catalog.Find(object.database), privilege::kCreate);
  } else if (const RelationPtr schema = SchemaOf(object, catalog); schema && !object.temporary) {
    if (!HasPrivilege(catalog, owner.id, *schema, privilege::kCreate))
      throw PermissionDenied(*schema);
  }
}

Roles ResolveOwners(const ast::RoleList& specs, std::string_view verb, const AccessEdit& edit) {
  Roles roles;
  for (const ast::RoleSpec& spec : specs) {
    const RelationPtr role = edit.Role(spec);
    if (!HasRightsOf(edit.catalog(), edit.user(), role->id))
      throw Denied(fmt::format("permission denied to {} objects", verb));
    if (role->id < kFirstUserRelation) {
      throw SqlError(
          SqlState::kDependentObjectsStillExist,
          fmt::format(
              "cannot {} objects owned by {} because they are required by the database system",
              verb == "drop" ? verb : "reassign ownership of", Describe(*role)));
    }
    roles.insert(role->id);
  }
  return roles;
}

// As in PostgreSQL, this is a REVOKE ... CASCADE by the user, which leaves others' grants alone
// unless the user has the rights of their grantors.
std::vector<Grant> WithoutGrantsTo(const Roles& roles, Acl acl, const AccessEdit& edit) {
  for (const Grant& grant : std::vector(acl.grants)) {
    if (roles.contains(grant.grantee) && HasRightsOf(edit.catalog(), edit.user(), grant.grantor))
      acl.Revoke(grant, /*cascade=*/true, edit.catalog());
  }
  return std::move(acl.grants);
}

void DropDefaultGrants(const Roles& roles, Relation database, AccessEdit& edit) {
  std::vector<DefaultGrants> entries = DefaultGrantsIn(database, edit.catalog());
  size_t removed =
      std::erase_if(entries, [&](const auto& entry) { return roles.contains(entry.role); });
  for (DefaultGrants& entry : entries) {
    removed += std::erase_if(entry.grants,
                             [&](const Grant& grant) { return roles.contains(grant.grantee); });
  }
  if (removed == 0) return;
  std::erase_if(entries, [](const DefaultGrants& entry) {
    if (entry.schema != RelationId{}) return entry.grants.empty();
    return entry.grants == InitialGrantsOfClass(entry.object_class, entry.role);
  });
  database.database_options.default_grants = std::move(entries);
  edit.Replace(std::move(database));
}

}  // namespace

void Apply(const ast::AlterOwner& alter, AccessEdit& edit) {
  if (alter.if_exists && FindRelation(alter.name, edit.catalog()) == nullptr) {
    edit.Notice(fmt::format("relation \"{}\" does not exist, skipping", alter.name.name));
    return;
  }
  const RelationPtr object = edit.Object(alter.object_class, alter.name);
  RequireOwnership(edit.catalog(), *object);
  const RelationPtr owner = edit.Role(alter.owner);
  if (object->owner == owner->id) return;
  if (object->kind == RelationKind::kIndex) {
    edit.outcome().notices.push_back(
        SqlError(SqlState::kWrongObjectType,
                 fmt::format("cannot change owner of index \"{}\"", object->name))
            .WithHint("Change the ownership of the index's table, instead."));
    return;
  }
  const Catalog before = edit.catalog();
  if (const RelationPtr table = before.Find(MasterOf(*object))) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("cannot change owner of sequence \"{}\"", object->name))
        .WithDetail(
            fmt::format("Sequence \"{}\" is linked to table \"{}\".", object->name, table->name));
  }
  CheckMayGive(*object, *owner, edit);
  const std::set<std::string> jobs = KsqlJobsOf(*object, before);
  for (const auto& [id, other] : before.relations()) {
    if (id == object->id || MasterOf(*other) == object->id || jobs.contains(other->feed.job_id))
      SetOwner(*other, owner->id, edit);
  }
}

void Apply(const ast::ReassignOwned& reassign, AccessEdit& edit) {
  const Roles roles = ResolveOwners(reassign.roles, "reassign", edit);
  const RelationPtr owner = edit.Role(reassign.owner);
  if (!HasRightsOf(edit.catalog(), edit.user(), owner->id))
    throw Denied("permission denied to reassign objects");

  // By id, so a schema usually has its new owner before that needs the right to create in it.
  const Catalog before = edit.catalog();
  for (const auto& [id, object] : before.relations()) {
    if (!before.Shows(*object) || !roles.contains(object->owner) || object->owner == owner->id)
      continue;
    CheckMayGive(*object, *owner, edit);
    SetOwner(*object, owner->id, edit);
  }
}

void Apply(const ast::DropOwned& drop, AccessEdit& edit) {
  const Roles roles = ResolveOwners(drop.roles, "drop", edit);
  edit.outcome().cascade = drop.cascade;
  const Catalog before = edit.catalog();
  for (const auto& [id, object] : before.relations()) {
    if (!before.Shows(*object)) continue;
    if (roles.contains(object->owner)) {
      if (object->kind != RelationKind::kDatabase) edit.outcome().dropped.push_back(object);
    } else if (object->grants) {
      Relation changed = *object;
      changed.grants = WithoutGrantsTo(roles, {object->owner, *object->grants}, edit);
      if (changed.grants != object->grants) edit.Replace(std::move(changed));
    }
  }
  if (const RelationPtr database = edit.catalog().Find(before.viewpoint().database))
    DropDefaultGrants(roles, *database, edit);
}

}  // namespace freshet
