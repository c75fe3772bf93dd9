// information_schema: roles and grants.

#include "server/system/listers.h"
#include "server/system/standard_columns.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

constexpr Privileges kColumnPrivileges =
    privilege::kInsert | privilege::kSelect | privilege::kUpdate | privilege::kReferences;

bool IsEnabled(const Listing& listing, RelationId role) {
  return HasRightsOf(listing.catalog(), listing.catalog().viewpoint().role, role);
}

// One privilege of one grant.
struct ListedGrant {
  std::string grantor;
  std::string grantee;
  Privileges privilege;
  bool is_grantable;
};

// Those by or to an enabled role, and with `with_public` those to PUBLIC.
std::vector<ListedGrant> ListedGrants(const Relation& table, bool with_public,
                                      const Listing& listing) {
  const Catalog& catalog = listing.catalog();
  std::vector<ListedGrant> grants;
  for (const Grant& grant : GrantsOn(table)) {
    const bool is_public = grant.grantee == kPublicRole;
    const bool is_received = is_public ? with_public : IsEnabled(listing, grant.grantee);
    if (!is_received && !IsEnabled(listing, grant.grantor)) continue;
    const bool is_to_owner = !is_public && Owns(catalog, grant.grantee, table);
    for (Privileges bit = 1; bit <= grant.privileges; bit <<= 1) {
      if ((grant.privileges & bit) == 0) continue;
      grants.push_back({RoleName(catalog, grant.grantor),
                        is_public ? "PUBLIC" : RoleName(catalog, grant.grantee), bit,
                        is_to_owner || (grant.grantable & bit) != 0});
    }
  }
  return grants;
}

void AddGrant(SystemRows& rows, const ListedGrant& grant, const Relation& table,
              const Listing& listing) {
  rows.Add().Set("grantor", grant.grantor).Set("grantee", grant.grantee);
  SetFullName(rows, "table", table, listing);
  rows.Set("privilege_type", PrivilegeName(grant.privilege))
      .Set("is_grantable", YesOrNo(grant.is_grantable));
}

template <bool kWithPublic>
void ListTableGrants(SystemRows& rows, const Listing& listing) {
  for (const ListedClass& listed : ListedTables(listing)) {
    for (const ListedGrant& grant : ListedGrants(listed.relation, kWithPublic, listing)) {
      AddGrant(rows, grant, listed.relation, listing);
      rows.Set("with_hierarchy", YesOrNo(grant.privilege == privilege::kSelect));
    }
  }
}

template <bool kWithPublic>
void ListColumnGrants(SystemRows& rows, const Listing& listing) {
  for (const ListedClass& listed : ListedTables(listing)) {
    for (const ListedGrant& grant : ListedGrants(listed.relation, kWithPublic, listing)) {
      if ((grant.privilege & kColumnPrivileges) == 0) continue;
      for (const ColumnDefinition& column : listed.relation.columns) {
        if (column.hidden) continue;
        AddGrant(rows, grant, listed.relation, listing);
        rows.Set("column_name", column.name);
      }
    }
  }
}

void ListEnabledRoles(SystemRows& rows, const Listing& listing) {
  for (const Relation* role : listing.OfKind(RelationKind::kRole)) {
    if (IsEnabled(listing, role->id)) rows.Add().Set("role_name", role->name);
  }
}

template <bool kOnlyAdministered>
void ListMemberships(SystemRows& rows, const Listing& listing) {
  for (const Relation* member : listing.OfKind(RelationKind::kRole)) {
    if (!IsEnabled(listing, member->id)) continue;
    for (const Membership& membership : member->role.member_of) {
      if (kOnlyAdministered && !membership.admin_option) continue;
      rows.Add()
          .Set("grantee", member->name)
          .Set("role_name", RoleName(listing.catalog(), membership.role))
          .Set("is_grantable", YesOrNo(membership.admin_option));
    }
  }
}

constexpr Lister kStandardPrivilegeListers[] = {
    {"administrable_role_authorizations", ListMemberships<true>},
    {"applicable_roles", ListMemberships<false>},
    {"column_privileges", ListColumnGrants<true>},
    {"enabled_roles", ListEnabledRoles},
    {"role_column_grants", ListColumnGrants<false>},
    {"role_table_grants", ListTableGrants<false>},
    {"table_privileges", ListTableGrants<true>},
};

}  // namespace

std::span<const Lister> StandardPrivilegeListers() { return kStandardPrivilegeListers; }

}  // namespace freshet
