// pg_catalog: roles, databases, and what is stored with them.

#include <algorithm>
#include <array>
#include <set>

#include "server/system/listers.h"
#include "sql/catalog/acl.h"
#include "sql/catalog/part_oids.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

constexpr int kUtf8Encoding = 6;
constexpr uint32_t kDefaultTablespace = 1663;
constexpr std::string_view kHiddenPassword = "********";

// Leaves the column NULL if there are none.
void SetSettings(SystemRows& rows, std::string_view column, const Relation& holder,
                 RelationId database) {
  std::vector<std::string> entries;
  for (const StoredSetting& setting : holder.settings) {
    if (setting.database == database) entries.push_back(setting.name + '=' + setting.value);
  }
  if (!entries.empty()) rows.Set(column, std::span<const std::string>(entries));
}

// Only a superuser may read the relations that have this column. The view of one is read with its
// owner's rights, so this asks again for the reader.
void SetVerifier(SystemRows& rows, std::string_view column, const Relation& role,
                 const Catalog& catalog) {
  if (role.role.verifier.empty()) return;
  const bool may_see = IsSuperuser(catalog, catalog.viewpoint().role);
  rows.Set(column, may_see ? std::string_view(role.role.verifier) : kHiddenPassword);
}

void SetExpiry(SystemRows& rows, std::string_view column, const RoleDefinition& role) {
  if (role.valid_until) rows.Set(column, TimestampTz{*role.valid_until});
}

void AddRole(SystemRows& rows, const Relation& relation) {
  const RoleDefinition& role = relation.role;
  rows.Add()
      .Set("oid", relation.id)
      .Set("rolname", relation.name)
      .Set("rolsuper", role.superuser)
      .Set("rolinherit", role.inherit)
      .Set("rolcreaterole", role.create_role)
      .Set("rolcreatedb", role.create_database)
      .Set("rolcanlogin", role.login)
      .Set("rolreplication", role.replication)
      .Set("rolbypassrls", role.bypass_row_security)
      .Set("rolconnlimit", role.connection_limit);
  SetExpiry(rows, "rolvaliduntil", role);
}

void ListAuthIds(SystemRows& rows, const Listing& listing) {
  for (const Relation* role : listing.OfKind(RelationKind::kRole)) {
    AddRole(rows, *role);
    SetVerifier(rows, "rolpassword", *role, listing.catalog());
  }
}

void ListRoles(SystemRows& rows, const Listing& listing) {
  for (const Relation* role : listing.OfKind(RelationKind::kRole)) {
    AddRole(rows, *role);
    rows.Set("rolpassword", kHiddenPassword);
    SetSettings(rows, "rolconfig", *role, kEveryDatabase);
  }
}

template <bool kWithVerifier>
void ListUsers(SystemRows& rows, const Listing& listing) {
  for (const Relation* user : listing.OfKind(RelationKind::kRole)) {
    const RoleDefinition& role = user->role;
    if (!role.login) continue;
    rows.Add()
        .Set("usename", user->name)
        .Set("usesysid", user->id)
        .Set("usecreatedb", role.create_database)
        .Set("usesuper", role.superuser)
        .Set("userepl", role.replication)
        .Set("usebypassrls", role.bypass_row_security);
    if constexpr (kWithVerifier) {
      SetVerifier(rows, "passwd", *user, listing.catalog());
    } else {
      rows.Set("passwd", kHiddenPassword);
    }
    SetExpiry(rows, "valuntil", role);
    SetSettings(rows, "useconfig", *user, kEveryDatabase);
  }
}

void ListGroups(SystemRows& rows, const Listing& listing) {
  const std::vector<const Relation*> roles = listing.OfKind(RelationKind::kRole);
  for (const Relation* group : roles) {
    if (group->role.login) continue;
    std::vector<int64_t> members;
    for (const Relation* member : roles) {
      if (std::ranges::count(member->role.member_of, group->id, &Membership::role) > 0)
        members.push_back(OidOf(member->id));
    }
    rows.Add().Set("groname", group->name).Set("grosysid", group->id);
    rows.Set("grolist", std::span<const int64_t>(members));
  }
}

void ListMemberships(SystemRows& rows, const Listing& listing) {
  for (const Relation* member : listing.OfKind(RelationKind::kRole)) {
    for (const Membership& membership : member->role.member_of) {
      rows.Add()
          .Set("roleid", membership.role)
          .Set("member", member->id)
          .Set("grantor", membership.grantor)
          .Set("admin_option", membership.admin_option);
    }
  }
}

void ListDatabases(SystemRows& rows, const Listing& listing) {
  for (const Relation* database : listing.OfKind(RelationKind::kDatabase)) {
    const DatabaseDefinition& options = database->database_options;
    rows.Add()
        .Set("oid", database->id)
        .Set("datname", database->name)
        .Set("datdba", database->owner)
        .Set("encoding", kUtf8Encoding)
        .Set("datlocprovider", 'c')
        .Set("datistemplate", options.is_template)
        .Set("datallowconn", options.allow_connections)
        .Set("datconnlimit", options.connection_limit)
        .Set("dattablespace", kDefaultTablespace)
        .Set("datcollate", std::string_view("C"))
        .Set("datctype", std::string_view("C"));
    SetAcl(rows, "datacl", *database, listing.catalog());
  }
}

void ListStoredSettings(SystemRows& rows, const Listing& listing) {
  for (const Relation* holder : listing.definitions()) {
    std::set<RelationId> databases;
    for (const StoredSetting& setting : holder->settings) databases.insert(setting.database);
    const bool is_role = holder->kind == RelationKind::kRole;
    for (const RelationId database : databases) {
      if (database != kEveryDatabase && listing.catalog().Find(database) == nullptr) continue;
      rows.Add().Set("setdatabase", is_role ? database : holder->id);
      rows.Set("setrole", is_role ? holder->id : RelationId{});
      SetSettings(rows, "setconfig", *holder, database);
    }
  }
}

void ListDefaultGrants(SystemRows& rows, const Listing& listing) {
  const Catalog& catalog = listing.catalog();
  const RelationPtr database = catalog.Find(catalog.viewpoint().database);
  if (database == nullptr) return;
  for (const DefaultGrants& entry : DefaultGrantsIn(*database, catalog)) {
    std::vector<std::string> items;
    items.reserve(entry.grants.size());
    for (const Grant& grant : entry.grants) items.push_back(AclItemText(catalog, grant));
    rows.Add()
        .Set("oid", entry.id)
        .Set("defaclrole", entry.role)
        .Set("defaclnamespace", entry.schema)
        .Set("defaclobjtype", static_cast<char>(entry.object_class))
        .Set("defaclacl", std::span<const std::string>(items));
  }
}

constexpr std::array<Lister, 9> kRoleListers = {{
    {"pg_auth_members", ListMemberships},
    {"pg_authid", ListAuthIds},
    {"pg_database", ListDatabases},
    {"pg_db_role_setting", ListStoredSettings},
    {"pg_default_acl", ListDefaultGrants},
    {"pg_group", ListGroups},
    {"pg_roles", ListRoles},
    {"pg_shadow", ListUsers<true>},
    {"pg_user", ListUsers<false>},
}};

}  // namespace

std::span<const Lister> RoleListers() { return kRoleListers; }

}  // namespace freshet
