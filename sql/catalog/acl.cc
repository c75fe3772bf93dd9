#include "sql/catalog/acl.h"

#include <algorithm>
#include <cctype>
#include <string>
#include <utility>

#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

auto FindEntry(std::vector<Grant>& grants, const Grant& like) {
  return std::ranges::find_if(grants, [&like](const Grant& grant) {
    return grant.grantee == like.grantee && grant.grantor == like.grantor;
  });
}

void Merge(std::vector<Grant>& grants, const Grant& added) {
  const auto entry = FindEntry(grants, added);
  if (entry != grants.end()) {
    entry->privileges |= added.privileges;
    entry->grantable |= added.grantable;
  } else if (added.privileges != 0) {
    grants.push_back(added);
  }
}

// Whether the grantor has its options only by way of the grantee.
bool IsCircular(Acl acl, const Grant& grant, const Catalog& catalog) {
  if (grant.grantable == 0 || HasRightsOf(catalog, grant.grantor, acl.owner)) return false;
  for (const Grant& held : std::vector(acl.grants)) {
    if (held.grantee == grant.grantee) acl.Revoke(held, /*cascade=*/true, catalog);
  }
  return (grant.grantable & ~GrantOptionsOf(catalog, grant.grantor, acl.grants)) != 0;
}

// The class of pg_default_acl that covers a kind, or 0.
uint8_t ClassOf(RelationKind kind) {
  switch (kind) {
    case RelationKind::kTable:
    case RelationKind::kSource:
    case RelationKind::kView:
    case RelationKind::kMaterializedView:
      return 'r';
    case RelationKind::kSequence:
      return 'S';
    case RelationKind::kType:
      return 'T';
    case RelationKind::kSchema:
      return 'n';
    default:
      return 0;
  }
}

RelationKind KindOfClass(uint8_t object_class) {
  if (object_class == 'S') return RelationKind::kSequence;
  if (object_class == 'T') return RelationKind::kType;
  return object_class == 'n' ? RelationKind::kSchema : RelationKind::kTable;
}

// An entry for every schema replaces the initial grants, and one for the object's adds to them.
std::optional<std::vector<Grant>> GrantsForNew(const Relation& object, const Catalog& catalog) {
  const RelationPtr database = catalog.Find(object.database);
  if (database == nullptr || database->database_options.default_grants.empty()) return std::nullopt;
  const RelationPtr schema = SchemaOf(object, catalog);
  std::optional<std::vector<Grant>> grants;
  std::span<const Grant> added;
  for (const DefaultGrants& entry : database->database_options.default_grants) {
    if (entry.role != object.owner || entry.object_class != ClassOf(object.kind)) continue;
    if (entry.schema == RelationId{}) grants = entry.grants;
    if (schema != nullptr && entry.schema == schema->id) added = entry.grants;
  }
  if (!grants && added.empty()) return std::nullopt;
  std::vector<Grant> all = grants.value_or(InitialGrants(object.kind, object.owner));
  for (const Grant& grant : added) Merge(all, grant);
  std::ranges::sort(all, {}, &Grant::grantee);
  return all;
}

}  // namespace

Privileges FindPrivilege(std::string_view name) {
  std::string upper(name);
  for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  if (upper == "TEMP") return privilege::kTemporary;
  const auto* found = std::ranges::find(kPrivilegeNames, upper);
  return found == kPrivilegeNames.end() ? 0 : Privileges{1} << (found - kPrivilegeNames.begin());
}

std::vector<RelationId> RolesOf(const Catalog& catalog, RelationId member, Reach reach) {
  const RelationPtr database = catalog.Find(catalog.viewpoint().database);
  std::vector<RelationId> roles = {member};
  const auto add = [&roles](RelationId role) {
    if (std::ranges::count(roles, role) == 0) roles.push_back(role);
  };
  for (size_t next = 0; next < roles.size();) {
    const RelationPtr role = catalog.Find(roles[next++]);
    if (role == nullptr || (reach == Reach::kRights && !role->role.inherit)) continue;
    for (const Membership& membership : role->role.member_of) add(membership.role);
    if (database != nullptr && database->owner == role->id) add(kDatabaseOwnerRole);
  }
  return roles;
}

Privileges GrantOptionsOf(const Catalog& catalog, RelationId role, std::span<const Grant> grants) {
  const std::vector<RelationId> roles = RolesOf(catalog, role, Reach::kRights);
  Privileges options = 0;
  for (const Grant& grant : grants) {
    if (std::ranges::count(roles, grant.grantee) > 0) options |= grant.grantable;
  }
  return options;
}

void Acl::Add(const Grant& grant, const Catalog& catalog) {
  if (IsCircular(*this, grant, catalog)) {
    throw SqlError(SqlState::kInvalidGrantOperation,
                   "grant options cannot be granted back to your own grantor");
  }
  Merge(grants, grant);
}

void Acl::Revoke(const Grant& grant, bool cascade, const Catalog& catalog) {
  const auto entry = FindEntry(grants, grant);
  if (entry == grants.end()) return;
  Privileges lost = entry->grantable & (grant.privileges | grant.grantable);
  entry->privileges &= ~grant.privileges;
  entry->grantable &= ~lost;
  if (entry->privileges == 0) grants.erase(entry);

  if (lost == 0 || grant.grantee == owner) return;
  lost &= ~GrantOptionsOf(catalog, grant.grantee, grants);
  for (const Grant& passed_on : std::vector(grants)) {
    if (passed_on.grantor != grant.grantee || (passed_on.privileges & lost) == 0) continue;
    if (!cascade) {
      throw SqlError(SqlState::kDependentObjectsStillExist, "dependent privileges exist")
          .WithHint("Use CASCADE to revoke them too.");
    }
    Revoke({passed_on.grantee, passed_on.grantor, lost}, cascade, catalog);
  }
}

void Acl::ChangeOwner(RelationId new_owner) {
  for (Grant grant : std::exchange(grants, {})) {
    if (grant.grantee == owner) grant.grantee = new_owner;
    if (grant.grantor == owner) grant.grantor = new_owner;
    Merge(grants, grant);
  }
  owner = new_owner;
}

Privileges PrivilegesOfClass(uint8_t object_class) {
  return object_class == 'f' ? privilege::kExecute : PrivilegesOfKind(KindOfClass(object_class));
}

std::vector<Grant> InitialGrantsOfClass(uint8_t object_class, RelationId owner) {
  if (object_class != 'f') return InitialGrants(KindOfClass(object_class), owner);
  return {{kPublicRole, owner, privilege::kExecute}, {owner, owner, privilege::kExecute}};
}

std::vector<DefaultGrants> DefaultGrantsIn(const Relation& database, const Catalog& catalog) {
  std::vector<DefaultGrants> entries = database.database_options.default_grants;
  std::erase_if(entries, [&catalog](const DefaultGrants& entry) {
    return entry.schema != RelationId{} && catalog.Find(entry.schema) == nullptr;
  });
  return entries;
}

RelationPtr SchemaOf(const Relation& relation, const Catalog& catalog) {
  if (relation.schema.empty()) return nullptr;
  if (catalog.Shows(relation)) return catalog.Find("", relation.schema);
  return catalog.From({.database = relation.database}).Find("", relation.schema);
}

void AssignOwner(Relation& object, RelationId owner, const Catalog& catalog) {
  object.database = catalog.viewpoint().database;
  object.owner = owner;
  object.grants = GrantsForNew(object, catalog);
}

}  // namespace freshet
