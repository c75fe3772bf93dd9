// GRANT and REVOKE of privileges, and ALTER DEFAULT PRIVILEGES.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "sql/access/access_edit.h"
#include "sql/catalog/acl.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

using Class = ast::ObjectClass;

// `noun` is what has the privileges in `possible`.
Privileges ResolvePrivileges(const ast::PrivilegeChange& change, Privileges possible,
                             std::string_view noun) {
  Privileges named = 0;
  for (const ast::Name& name : change.privileges) {
    const Privileges privilege = FindPrivilege(name.text);
    if (privilege == 0) {
      throw SqlError(SqlState::kSyntaxError,
                     fmt::format("unrecognized privilege type \"{}\"", name.text));
    }
    if ((privilege & possible) == 0) {
      throw SqlError(
          SqlState::kInvalidGrantOperation,
          fmt::format("invalid privilege type {} for {}", PrivilegeName(privilege), noun));
    }
    named |= privilege;
  }
  return change.privileges.empty() ? possible : named;
}

std::string_view NounOf(RelationKind kind) {
  const bool is_like_table = PrivilegesOfKind(kind) == PrivilegesOfKind(RelationKind::kTable);
  return is_like_table ? "relation" : KindName(kind);
}

std::vector<RelationId> ResolveGrantees(const ast::PrivilegeChange& change,
                                        const AccessEdit& edit) {
  if (change.grantor && edit.Role(*change.grantor)->id != edit.user())
    throw SqlError(SqlState::kFeatureNotSupported, "grantor must be current user");
  std::vector<RelationId> grantees;
  grantees.reserve(change.grantees.size());
  for (const ast::RoleSpec& grantee : change.grantees) grantees.push_back(edit.Grantee(grantee));
  if (change.is_grant && change.grant_option && std::ranges::count(grantees, kPublicRole) > 0)
    throw SqlError(SqlState::kInvalidGrantOperation, "grant options can only be granted to roles");
  return grantees;
}

// In whose name a change is made, and which privileges it can then concern.
struct Authority {
  RelationId grantor;
  Privileges privileges;
};

// Of the roles whose rights the user has, the one that may grant most of what is wanted.
Authority ChooseGrantor(const Acl& acl, Privileges wanted, const AccessEdit& edit) {
  if (HasRightsOf(edit.catalog(), edit.user(), acl.owner)) return {acl.owner, wanted};
  Authority best{edit.user(), 0};
  for (const RelationId role : RolesOf(edit.catalog(), edit.user(), Reach::kRights)) {
    Privileges options = 0;
    for (const Grant& grant : acl.grants) {
      if (grant.grantee == role) options |= grant.grantable & wanted;
    }
    if (std::popcount(options) > std::popcount(best.privileges)) best = {role, options};
  }
  return best;
}

void Change(Acl& acl, const ast::PrivilegeChange& change, std::span<const RelationId> grantees,
            Authority authority, const Catalog& catalog) {
  for (const RelationId grantee : grantees) {
    Grant grant{grantee, authority.grantor, authority.privileges};
    if (change.grant_option) grant.grantable = authority.privileges;
    if (change.is_grant) {
      acl.Add(grant, catalog);
    } else {
      if (change.grant_option) grant.privileges = 0;
      acl.Revoke(grant, change.cascade, catalog);
    }
  }
}

void WarnOfShortfall(const Relation& object, bool is_grant, bool is_total, AccessEdit& edit) {
  edit.Warn(is_grant ? SqlState::kPrivilegeNotGranted : SqlState::kPrivilegeNotRevoked,
            fmt::format("{} privileges {} for \"{}\"", is_total ? "no" : "not all",
                        is_grant ? "were granted" : "could be revoked", object.name));
}

void ChangeObject(const Relation& object, const ast::PrivilegeChange& change,
                  std::span<const RelationId> grantees, AccessEdit& edit) {
  if (object.kind == RelationKind::kIndex)
    throw SqlError(SqlState::kWrongObjectType, fmt::format("\"{}\" is an index", object.name));
  const Privileges wanted =
      ResolvePrivileges(change, PrivilegesOfKind(object.kind), NounOf(object.kind));
  Acl acl{object.owner, GrantsOn(object)};
  const Authority authority = ChooseGrantor(acl, wanted, edit);
  if (authority.privileges == 0) {
    RequirePrivilege(edit.catalog(), object, PrivilegesOfKind(object.kind));
    WarnOfShortfall(object, change.is_grant, /*is_total=*/true, edit);
    return;
  }
  if (authority.privileges != wanted && !change.privileges.empty())
    WarnOfShortfall(object, change.is_grant, /*is_total=*/false, edit);

  Change(acl, change, grantees, authority, edit.catalog());
  if (acl.grants == object.grants) return;
  Relation changed = object;
  changed.grants = std::move(acl.grants);
  edit.Replace(std::move(changed));
}

// ALL TABLES takes what can be read like one.
bool IsAmongAll(Class object_class, RelationKind kind) {
  const bool is_apart = kind == RelationKind::kSequence || kind == RelationKind::kSink ||
                        kind == RelationKind::kIndex;
  return Covers(object_class, kind) && !(object_class == Class::kTable && is_apart);
}

std::vector<RelationId> ResolveObjects(const ast::GrantPrivileges& grant, const AccessEdit& edit) {
  const Catalog& catalog = edit.catalog();
  std::vector<RelationId> objects;
  for (const ast::QualifiedName& name : grant.names) {
    if (!grant.names_schemas) {
      objects.push_back(edit.Object(grant.object_class, name)->id);
      continue;
    }
    RequirePrivilege(catalog, *edit.Object(Class::kSchema, name), privilege::kUsage);
    for (const auto& [id, object] : catalog.relations()) {
      if (catalog.Shows(*object) && object->schema == name.name &&
          IsAmongAll(grant.object_class, object->kind))
        objects.push_back(id);
    }
  }
  return objects;
}

struct DefaultClass {
  uint8_t letter;
  std::string_view noun;
};

DefaultClass DefaultClassOf(Class object_class) {
  if (object_class == Class::kSequence) return {'S', "sequence"};
  if (object_class == Class::kFunction) return {'f', "function"};
  if (object_class == Class::kType) return {'T', "type"};
  if (object_class == Class::kSchema) return {'n', "schema"};
  return {'r', "relation"};
}

// Changes the entry that is like `key`. One that says what would hold without it is not kept.
void ChangeDefaults(std::vector<DefaultGrants>& entries, DefaultGrants key,
                    const ast::PrivilegeChange& change, Privileges privileges, AccessEdit& edit) {
  if (key.schema == RelationId{}) key.grants = InitialGrantsOfClass(key.object_class, key.role);
  auto entry = std::ranges::find_if(entries, [&key](const DefaultGrants& other) {
    return other.role == key.role && other.schema == key.schema &&
           other.object_class == key.object_class;
  });
  if (entry == entries.end()) {
    key.id = edit.services().new_id();
    entry = entries.insert(entries.end(), key);
  }
  Acl acl{key.role, std::move(entry->grants)};
  Change(acl, change, ResolveGrantees(change, edit), {key.role, privileges}, edit.catalog());
  std::ranges::sort(acl.grants, {}, &Grant::grantee);
  entry->grants = std::move(acl.grants);
  if (entry->grants == key.grants) entries.erase(entry);
}

}  // namespace

void Apply(const ast::GrantPrivileges& grant, AccessEdit& edit) {
  const std::vector<RelationId> objects = ResolveObjects(grant, edit);
  const std::vector<RelationId> grantees = ResolveGrantees(grant.change, edit);
  for (const RelationId id : objects)
    ChangeObject(*edit.catalog().Find(id), grant.change, grantees, edit);
}

void Apply(const ast::AlterDefaultPrivileges& alter, AccessEdit& edit) {
  const auto [letter, noun] = DefaultClassOf(alter.object_class);
  const Privileges privileges = ResolvePrivileges(alter.change, PrivilegesOfClass(letter), noun);
  if (alter.schemas && alter.object_class == Class::kSchema) {
    throw SqlError(SqlState::kInvalidGrantOperation,
                   "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS");
  }
  std::vector<RelationId> schemas;
  if (!alter.schemas) schemas.emplace_back();
  for (const ast::Name& name : alter.schemas.value_or(std::vector<ast::Name>()))
    schemas.push_back(edit.Object(Class::kSchema, {.name = name.text})->id);

  const RelationPtr database = edit.catalog().Find(edit.catalog().viewpoint().database);
  if (database == nullptr)
    throw SqlError(SqlState::kInvalidCatalogName, "the current database has been dropped");
  Relation changed = *database;
  std::vector<DefaultGrants>& entries = changed.database_options.default_grants;
  entries = DefaultGrantsIn(*database, edit.catalog());
  const ast::RoleList user = {{ast::RoleSpec::Kind::kCurrentUser}};
  for (const ast::RoleSpec& spec : alter.roles.value_or(user)) {
    const RelationPtr role = edit.Role(spec);
    edit.RequireMembership(*role);
    for (const RelationId schema : schemas)
      ChangeDefaults(entries, {{}, role->id, schema, letter}, alter.change, privileges, edit);
  }
  edit.Replace(std::move(changed));
}

}  // namespace freshet
