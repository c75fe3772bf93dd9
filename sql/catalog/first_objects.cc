#include "sql/catalog/first_objects.h"

#include <memory>
#include <string>
#include <utility>

#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

// createdb and the test runners of frameworks connect to "postgres" to create their own databases.
constexpr RelationId kMaintenanceDatabase{9001};
constexpr RelationId kMaintenanceSchema{9002};

constexpr RelationId kCatalogSchema{11};
constexpr RelationId kInformationSchema{13183};
constexpr RelationId kFreshetSchema{9003};

Relation Shared(RelationId id, RelationKind kind, std::string name) {
  return {
      .id = id, .kind = kind, .schema = "", .name = std::move(name), .database = kEveryDatabase};
}

Relation SystemSchema(RelationId id, std::string name) {
  Relation schema = Shared(id, RelationKind::kSchema, std::move(name));
  schema.grants = GrantsOn(schema);
  return schema;
}

Relation Role(RelationId id, std::string name, RoleDefinition definition = {}) {
  Relation role = Shared(id, RelationKind::kRole, std::move(name));
  role.role = std::move(definition);
  return role;
}

}  // namespace

std::vector<RelationPtr> FirstObjects() {
  std::vector<RelationPtr> objects;
  const auto add = [&objects](Relation object) {
    objects.push_back(std::make_shared<const Relation>(std::move(object)));
  };
  add(Role(kFirstRole, "freshet",
           {.superuser = true,
            .create_role = true,
            .create_database = true,
            .login = true,
            .replication = true,
            .bypass_row_security = true}));
  add(Role(kDatabaseOwnerRole, "pg_database_owner"));
  add(Role(kReadAllDataRole, "pg_read_all_data"));
  add(Role(kWriteAllDataRole, "pg_write_all_data"));
  add(Role(kReadAllSettingsRole, "pg_read_all_settings"));
  add(Role(kReadAllStatsRole, "pg_read_all_stats"));
  add(Role(kMonitorRole, "pg_monitor",
           {.member_of = {{kReadAllSettingsRole, kFirstRole}, {kReadAllStatsRole, kFirstRole}}}));
  add(Role(kSignalBackendRole, "pg_signal_backend"));
  add(Role(kUseConnectorsRole, "pg_use_connectors"));
  add(SystemSchema(kCatalogSchema, "pg_catalog"));
  add(SystemSchema(kInformationSchema, "information_schema"));
  add(SystemSchema(kFreshetSchema, "freshet"));
  add(Shared(kFirstDatabase, RelationKind::kDatabase, "freshet"));
  add(PublicSchema(kFirstPublicSchema, kFirstDatabase));
  add(Shared(kMaintenanceDatabase, RelationKind::kDatabase, "postgres"));
  add(PublicSchema(kMaintenanceSchema, kMaintenanceDatabase));
  return objects;
}

Relation PublicSchema(RelationId id, RelationId database) {
  std::vector<Grant> grants = InitialGrants(RelationKind::kSchema, kDatabaseOwnerRole);
  grants.push_back({kPublicRole, kDatabaseOwnerRole, privilege::kUsage});
  return {.id = id,
          .kind = RelationKind::kSchema,
          .schema = "",
          .name = "public",
          .database = database,
          .owner = kDatabaseOwnerRole,
          .comment = "standard public schema",
          .grants = std::move(grants)};
}

}  // namespace freshet
