// What a role may do to an object. The answers depend on a catalog alone, so every door to the
// server gives the same ones.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/catalog/catalog.h"

namespace freshet {

// The predefined roles. Those that PostgreSQL has too have its OIDs.
inline constexpr RelationId kDatabaseOwnerRole{6171};    // pg_database_owner
inline constexpr RelationId kReadAllDataRole{6181};      // pg_read_all_data
inline constexpr RelationId kWriteAllDataRole{6182};     // pg_write_all_data
inline constexpr RelationId kMonitorRole{3373};          // pg_monitor
inline constexpr RelationId kReadAllSettingsRole{3374};  // pg_read_all_settings
inline constexpr RelationId kReadAllStatsRole{3375};     // pg_read_all_stats
inline constexpr RelationId kSignalBackendRole{4200};    // pg_signal_backend
inline constexpr RelationId kUseConnectorsRole{9000};    // pg_use_connectors

// The first database's schema "public". Those of other databases have ordinary ids.
inline constexpr RelationId kFirstPublicSchema{2200};

// A role that does not exist has no rights but those of PUBLIC.
bool IsSuperuser(const Catalog& catalog, RelationId role);

// Whether `member` may SET ROLE to `role`, and whether it has its rights without doing so. Both
// hold for the role itself and for a superuser.
bool IsMemberOf(const Catalog& catalog, RelationId member, RelationId role);
bool HasRightsOf(const Catalog& catalog, RelationId member, RelationId role);

bool IsAdminOf(const Catalog& catalog, RelationId member, RelationId role);

// Whether it has the rights of the object's owner.
bool Owns(const Catalog& catalog, RelationId role, const Relation& object);

Privileges PrivilegesOfKind(RelationKind kind);  // What GRANT ALL gives.

// Those of an object on which nothing was granted or revoked, as acldefault gives them.
std::vector<Grant> InitialGrants(RelationKind kind, RelationId owner);
std::vector<Grant> GrantsOn(const Relation& object);

// All that the role holds on the object by any means, and all that it may grant to others.
Privileges HeldPrivileges(const Catalog& catalog, RelationId role, const Relation& object);
Privileges GrantablePrivileges(const Catalog& catalog, RelationId role, const Relation& object);

// Whether it holds any of `wanted`.
bool HasPrivilege(const Catalog& catalog, RelationId role, const Relation& object,
                  Privileges wanted);

// Whether information_schema lists the object for it: it owns it or holds a privilege on it.
bool MaySee(const Catalog& catalog, RelationId role, const Relation& object);

// Whether it may see the status, position and size of a source, view or sink.
bool MaySeeStatus(const Catalog& catalog, RelationId role, const Relation& relation);

// Whether it may see the relation's rows in freshet.errors, and the text of its job's error. These
// quote what the relation reads, so it takes the right to read that too.
bool MaySeeErrors(const Catalog& catalog, RelationId role, const Relation& relation);

// These ask about the role of the catalog's viewpoint, and throw 42501.
void RequirePrivilege(const Catalog& catalog, const Relation& object, Privileges any_of);
void RequireOwnership(const Catalog& catalog, const Relation& object);

// As pg_get_userbyid gives it: "unknown (OID=7)" if there is no such role.
std::string RoleName(const Catalog& catalog, RelationId role);

std::string AclItemText(const Catalog& catalog, const Grant& grant);  // "alice=r*w/freshet"

// The name of one privilege: "SELECT".
std::string_view PrivilegeName(Privileges privilege);

}  // namespace freshet
