// Lists of grants: how GRANT, REVOKE and a change of owner edit one, and which one a new object
// gets.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sql/catalog/catalog.h"
#include "sql/types/sql_error.h"

namespace freshet {

// Both by the number of a privilege's bit.
inline constexpr std::string_view kPrivilegeLetters = "arwdDxtXUCTc";
inline constexpr std::array<std::string_view, 12> kPrivilegeNames = {
    "INSERT",  "SELECT",  "UPDATE", "DELETE", "TRUNCATE",  "REFERENCES",
    "TRIGGER", "EXECUTE", "USAGE",  "CREATE", "TEMPORARY", "CONNECT"};

Privileges FindPrivilege(std::string_view name);  // Ignores case. 0 if there is none.

SqlError PermissionDenied(const Relation& object);

// The role and all that it belongs to, nearest first. kRights stops at a role without INHERIT.
enum class Reach : uint8_t { kMembership, kRights };
std::vector<RelationId> RolesOf(const Catalog& catalog, RelationId member, Reach reach);

// What the list lets the role grant, leaving aside what an owner or a superuser always may.
Privileges GrantOptionsOf(const Catalog& catalog, RelationId role, std::span<const Grant> grants);

// The grants on one object.
struct Acl {
  // Throws 0LP01 if a grant option would come back to where it came from.
  void Add(const Grant& grant, const Catalog& catalog);

  // Takes away the privileges and the grant options that `grant` lists. What was granted by means
  // of those options goes too; or without `cascade`, it throws 2BP01.
  void Revoke(const Grant& grant, bool cascade, const Catalog& catalog);

  void ChangeOwner(RelationId new_owner);

  RelationId owner{};
  std::vector<Grant> grants;
};

// Takes a class of pg_default_acl. The second is what acldefault gives.
Privileges PrivilegesOfClass(uint8_t object_class);
std::vector<Grant> InitialGrantsOfClass(uint8_t object_class, RelationId owner);

// Those of a database, less any for a schema that has been dropped.
std::vector<DefaultGrants> DefaultGrantsIn(const Relation& database, const Catalog& catalog);

// The schema that holds it, whatever the catalog's viewpoint. Null if it has none.
RelationPtr SchemaOf(const Relation& relation, const Catalog& catalog);

// Puts a new object in the viewpoint's database, with that owner's default privileges.
void AssignOwner(Relation& object, RelationId owner, const Catalog& catalog);

}  // namespace freshet
