// The parts of a definition that say who may do what: grants, roles and databases.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sql/plan/relation_id.h"

namespace freshet {

// A set of the bits below, which are PostgreSQL's. They are stored: add, never renumber.
using Privileges = uint32_t;

namespace privilege {
inline constexpr Privileges kInsert = 1U << 0;
inline constexpr Privileges kSelect = 1U << 1;
inline constexpr Privileges kUpdate = 1U << 2;
inline constexpr Privileges kDelete = 1U << 3;
inline constexpr Privileges kTruncate = 1U << 4;
inline constexpr Privileges kReferences = 1U << 5;
inline constexpr Privileges kTrigger = 1U << 6;
inline constexpr Privileges kExecute = 1U << 7;
inline constexpr Privileges kUsage = 1U << 8;
inline constexpr Privileges kCreate = 1U << 9;
inline constexpr Privileges kTemporary = 1U << 10;
inline constexpr Privileges kConnect = 1U << 11;
}  // namespace privilege

inline constexpr RelationId kPublicRole{0};  // As a grantee: every role.

// One aclitem.
struct Grant {
  RelationId grantee{};
  RelationId grantor{};
  Privileges privileges = 0;
  Privileges grantable = 0;  // Those of them that came WITH GRANT OPTION.

  bool operator==(const Grant&) const = default;
};

// One row of pg_auth_members, kept by the member.
struct Membership {
  RelationId role{};
  RelationId grantor{};
  bool admin_option = false;
};

// ALTER ROLE ... SET or ALTER DATABASE ... SET.
struct StoredSetting {
  RelationId database{};  // Of a role's setting IN DATABASE; otherwise 0.
  std::string name;
  std::string value;
};

struct RoleDefinition {
  bool superuser = false;
  bool inherit = true;
  bool create_role = false;
  bool create_database = false;
  bool login = false;
  bool replication = false;
  bool bypass_row_security = false;
  int32_t connection_limit = -1;       // Negative for none.
  std::string verifier;                // Of SCRAM-SHA-256. Empty for no password.
  std::optional<int64_t> valid_until;  // The microseconds of a TimestampTz.
  std::vector<Membership> member_of;
};

// One row of pg_default_acl: what a role's new objects of one class are granted.
struct DefaultGrants {
  RelationId id{};
  RelationId role{};
  RelationId schema{};     // 0 for every schema.
  uint8_t object_class{};  // 'r' relations, 'S' sequences, 'f' functions, 'T' types, 'n' schemas.
  std::vector<Grant> grants;
};

struct DatabaseDefinition {
  bool allow_connections = true;
  bool is_template = false;
  int32_t connection_limit = -1;  // Negative for none.
  std::vector<DefaultGrants> default_grants;
};

}  // namespace freshet
