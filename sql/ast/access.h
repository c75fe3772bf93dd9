// Statements on roles, privileges, owners and databases.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/ast/name.h"

namespace freshet::ast {

struct RoleSpec {
  enum class Kind : uint8_t { kNamed, kCurrentUser, kSessionUser, kPublic };

  Kind kind = Kind::kNamed;
  std::string name;
};
using RoleList = std::vector<RoleSpec>;

// Each is absent unless it was written.
struct RoleOptions {
  std::optional<bool> superuser;
  std::optional<bool> inherit;
  std::optional<bool> create_role;
  std::optional<bool> create_database;
  std::optional<bool> login;
  std::optional<bool> replication;
  std::optional<bool> bypass_row_security;
  std::optional<int32_t> connection_limit;
  std::optional<std::optional<std::string>> password;  // The inner one is absent for NULL.
  std::optional<std::string> valid_until;

  bool operator==(const RoleOptions&) const = default;
};

struct CreateRole {
  Name name;
  RoleOptions options;
  std::optional<RoleList> in_roles;
  std::optional<RoleList> members;
  std::optional<RoleList> admins;
};

struct AlterRole {
  RoleSpec role;
  RoleOptions options;
};

struct RenameRole {
  RoleSpec role;
  Name to;
};

struct DropRole {
  RoleList roles;
  bool if_exists = false;
};

// SET or RESET after ALTER ROLE or ALTER DATABASE. It names a role, a database or both.
struct AlterSettings {
  std::optional<RoleSpec> role;
  std::optional<Name> database;
  std::optional<std::string> name;  // None for RESET ALL.
  std::vector<std::string> values;  // None for RESET.
};

// GRANT role TO member and its REVOKE, which ALTER GROUP can spell too.
struct GrantRoles {
  bool is_grant = true;
  RoleList roles;
  RoleList members;
  bool admin_option = false;  // A REVOKE then takes only that.
  std::optional<RoleSpec> grantor;
};

// kTable stands for any relation, as in PostgreSQL.
enum class ObjectClass : uint8_t {
  kTable,
  kView,
  kMaterializedView,
  kSource,
  kSink,
  kIndex,
  kSequence,
  kType,
  kFunction,
  kSchema,
  kDatabase,
  kSecret,
  kConnection,
};

// All of a GRANT or REVOKE but its objects.
struct PrivilegeChange {
  bool is_grant = true;
  std::vector<Name> privileges;  // None for ALL.
  RoleList grantees;
  bool grant_option = false;  // A REVOKE then takes only that.
  std::optional<RoleSpec> grantor;
  bool cascade = false;
};

struct GrantPrivileges {
  PrivilegeChange change;
  ObjectClass object_class = ObjectClass::kTable;
  std::vector<QualifiedName> names;
  bool names_schemas = false;  // ON ALL ... IN SCHEMA
};

struct AlterDefaultPrivileges {
  PrivilegeChange change;
  ObjectClass object_class = ObjectClass::kTable;
  std::optional<RoleList> roles;
  std::optional<std::vector<Name>> schemas;
};

struct AlterOwner {
  ObjectClass object_class = ObjectClass::kTable;
  QualifiedName name;
  bool if_exists = false;
  RoleSpec owner;
};

struct ReassignOwned {
  RoleList roles;
  RoleSpec owner;
};

struct DropOwned {
  RoleList roles;
  bool cascade = false;
};

struct DatabaseOption {
  Name name;                         // CONNECTION LIMIT is "connection_limit".
  std::optional<std::string> value;  // None for DEFAULT.
};

struct CreateDatabase {
  Name name;
  std::vector<DatabaseOption> options;
};

struct AlterDatabase {
  Name name;
  std::vector<DatabaseOption> options;
};

struct RenameDatabase {
  Name name;
  Name to;
};

struct DropDatabase {
  Name name;
  bool if_exists = false;
  bool force = false;
};

struct AccessStatement {
  using Node = std::variant<CreateRole, AlterRole, RenameRole, DropRole, AlterSettings, GrantRoles,
                            GrantPrivileges, AlterDefaultPrivileges, AlterOwner, ReassignOwned,
                            DropOwned, CreateDatabase, AlterDatabase, RenameDatabase, DropDatabase>;
  std::string tag;  // Of its CommandComplete.
  Node node;
};

}  // namespace freshet::ast
