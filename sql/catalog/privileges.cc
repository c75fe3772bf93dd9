#include "sql/catalog/privileges.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>

#include "sql/catalog/acl.h"
#include "sql/catalog/postgres_catalogs.h"
#include "sql/catalog/temporary.h"
#include "sql/plan/expressions.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

using namespace privilege;  // NOLINT(google-build-using-namespace)

bool Reaches(const Catalog& catalog, RelationId member, RelationId role, Reach reach) {
  if (member == role || IsSuperuser(catalog, member)) return true;
  return std::ranges::count(RolesOf(catalog, member, reach), role) > 0;
}

bool HoldsVerifiers(const Relation& relation) {
  return relation.kind == RelationKind::kSystem &&
         (relation.name == "pg_authid" || relation.name == "pg_shadow");
}

// What pg_read_all_data and pg_write_all_data give without a grant.
Privileges GivenByRole(RelationId role, const Relation& object) {
  if (role != kReadAllDataRole && role != kWriteAllDataRole) return 0;
  if (object.kind == RelationKind::kSchema) return kUsage;
  if (object.kind == RelationKind::kSystem) return 0;
  const Privileges given = role == kReadAllDataRole ? kSelect : kInsert | kUpdate | kDelete;
  return given & PrivilegesOfKind(object.kind);
}

std::string_view NounOf(const Relation& object) {
  if (object.kind != RelationKind::kSystem) return KindName(object.kind);
  return IsCatalogTable(object) ? "table" : "view";
}

std::string AclName(const Catalog& catalog, RelationId id) {
  const RelationPtr role = catalog.Find(id);
  if (role == nullptr) return std::to_string(static_cast<uint32_t>(id));
  const auto is_plain = [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) != 0 || c == '_');
  };
  if (std::ranges::all_of(role->name, is_plain)) return role->name;
  std::string quoted = "\"";
  for (const char c : role->name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

bool IsSuperuser(const Catalog& catalog, RelationId role) {
  const RelationPtr found = catalog.Find(role);
  return found != nullptr && found->role.superuser;
}

bool IsMemberOf(const Catalog& catalog, RelationId member, RelationId role) {
  return Reaches(catalog, member, role, Reach::kMembership);
}

bool HasRightsOf(const Catalog& catalog, RelationId member, RelationId role) {
  return Reaches(catalog, member, role, Reach::kRights);
}

bool IsAdminOf(const Catalog& catalog, RelationId member, RelationId role) {
  if (IsSuperuser(catalog, member)) return true;
  for (const RelationId id : RolesOf(catalog, member, Reach::kMembership)) {
    const RelationPtr holder = catalog.Find(id);
    if (holder == nullptr) continue;
    for (const Membership& membership : holder->role.member_of) {
      if (membership.role == role && membership.admin_option) return true;
    }
  }
  return false;
}

bool Owns(const Catalog& catalog, RelationId role, const Relation& object) {
  return HasRightsOf(catalog, role, object.owner);
}

Privileges PrivilegesOfKind(RelationKind kind) {
  switch (kind) {
    case RelationKind::kTable:
    case RelationKind::kSource:
    case RelationKind::kView:
    case RelationKind::kMaterializedView:
    case RelationKind::kSystem:
    case RelationKind::kIndex:
      return kInsert | kSelect | kUpdate | kDelete | kTruncate | kReferences | kTrigger;
    case RelationKind::kSink:
      return kSelect;
    case RelationKind::kSequence:
      return kSelect | kUpdate | kUsage;
    case RelationKind::kType:
    case RelationKind::kSecret:
    case RelationKind::kConnection:
      return kUsage;
    case RelationKind::kSchema:
      return kUsage | kCreate;
    case RelationKind::kDatabase:
      return kCreate | kTemporary | kConnect;
    case RelationKind::kRole:
      break;
  }
  return 0;
}

std::vector<Grant> InitialGrants(RelationKind kind, RelationId owner) {
  std::vector<Grant> grants;
  if (kind == RelationKind::kDatabase)
    grants.push_back({kPublicRole, owner, kTemporary | kConnect});
  if (kind == RelationKind::kType) grants.push_back({kPublicRole, owner, kUsage});
  grants.push_back({owner, owner, PrivilegesOfKind(kind)});
  return grants;
}

std::vector<Grant> GrantsOn(const Relation& object) {
  if (object.grants) return *object.grants;
  std::vector<Grant> grants = InitialGrants(object.kind, object.owner);
  if (object.kind == RelationKind::kSystem && !HoldsVerifiers(object))
    grants.push_back({kPublicRole, object.owner, kSelect});
  if (object.kind == RelationKind::kSchema && object.database == kEveryDatabase)
    grants.push_back({kPublicRole, object.owner, kUsage});
  return grants;
}

Privileges HeldPrivileges(const Catalog& catalog, RelationId role, const Relation& object) {
  if (IsSuperuser(catalog, role)) return PrivilegesOfKind(object.kind);
  if (object.kind == RelationKind::kSchema && object.temporary)
    return BelongsToAnotherSession(object, catalog) ? 0 : kUsage | kCreate;
  const std::vector<RelationId> roles = RolesOf(catalog, role, Reach::kRights);
  Privileges held = 0;
  for (const RelationId id : roles) held |= GivenByRole(id, object);
  for (const Grant& grant : GrantsOn(object)) {
    if (grant.grantee == kPublicRole || std::ranges::count(roles, grant.grantee) > 0)
      held |= grant.privileges;
  }
  return held;
}

Privileges GrantablePrivileges(const Catalog& catalog, RelationId role, const Relation& object) {
  if (Owns(catalog, role, object)) return PrivilegesOfKind(object.kind);
  return GrantOptionsOf(catalog, role, GrantsOn(object));
}

bool HasPrivilege(const Catalog& catalog, RelationId role, const Relation& object,
                  Privileges wanted) {
  return (HeldPrivileges(catalog, role, object) & wanted) != 0;
}

bool MaySee(const Catalog& catalog, RelationId role, const Relation& object) {
  if (Owns(catalog, role, object)) return true;
  const RelationPtr parent =
      object.kind == RelationKind::kIndex ? catalog.Find(object.index.parent) : nullptr;
  return HeldPrivileges(catalog, role, parent != nullptr ? *parent : object) != 0;
}

bool MaySeeStatus(const Catalog& catalog, RelationId role, const Relation& relation) {
  return MaySee(catalog, role, relation) || HasRightsOf(catalog, role, kReadAllStatsRole);
}

bool MaySeeErrors(const Catalog& catalog, RelationId role, const Relation& relation) {
  if (IsSuperuser(catalog, role)) return true;
  const auto may_read = [&](const Relation& other) {
    return Owns(catalog, role, other) || HasPrivilege(catalog, role, other, kSelect);
  };
  bool may = relation.kind == RelationKind::kIndex || may_read(relation);
  if (!may || !relation.plan) return may;
  // The plan's scans, not `depends_on`: a failed row can come from beneath a view that it names.
  ForEachNode(*relation.plan, [&](const Plan& node) {
    const auto* scan = std::get_if<Scan>(&node.node);
    if (scan == nullptr) return;
    const RelationPtr input = catalog.Find(scan->relation);
    if (input == nullptr || !may_read(*input)) may = false;
  });
  return may;
}

SqlError PermissionDenied(const Relation& object) {
  return {SqlState::kInsufficientPrivilege,
          fmt::format("permission denied for {} {}", NounOf(object), object.name)};
}

void RequirePrivilege(const Catalog& catalog, const Relation& object, Privileges any_of) {
  const RelationId role = catalog.viewpoint().role;
  if (!IsSuperuser(catalog, role) && !HasPrivilege(catalog, role, object, any_of))
    throw PermissionDenied(object);
}

void RequireOwnership(const Catalog& catalog, const Relation& object) {
  if (Owns(catalog, catalog.viewpoint().role, object)) return;
  throw SqlError(SqlState::kInsufficientPrivilege,
                 fmt::format("must be owner of {} {}", NounOf(object), object.name));
}

std::string RoleName(const Catalog& catalog, RelationId role) {
  const RelationPtr found = catalog.Find(role);
  if (found != nullptr && found->kind == RelationKind::kRole) return found->name;
  return fmt::format("unknown (OID={})", static_cast<uint32_t>(role));
}

std::string AclItemText(const Catalog& catalog, const Grant& grant) {
  std::string text = grant.grantee == kPublicRole ? "" : AclName(catalog, grant.grantee);
  text += '=';
  for (size_t bit = 0; bit < kPrivilegeLetters.size(); ++bit) {
    if ((grant.privileges >> bit & 1) != 0) text += kPrivilegeLetters[bit];
    if ((grant.grantable >> bit & 1) != 0) text += '*';
  }
  return text + '/' + AclName(catalog, grant.grantor);
}

std::string_view PrivilegeName(Privileges privilege) {
  return kPrivilegeNames.at(static_cast<size_t>(std::countr_zero(privilege)));
}

}  // namespace freshet
