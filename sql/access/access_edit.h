// Works out what a statement on roles, privileges, owners or databases does, on a copy of the
// catalog, so that nothing is locked or changed until all of it is known to be allowed.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "sql/ast/access.h"
#include "sql/catalog/catalog.h"
#include "sql/types/sql_error.h"

namespace freshet {

// What such a statement needs of the server.
struct AccessServices {
  std::function<RelationId()> new_id;

  // Takes a password or a ready verifier. Empty if that stands for the empty password.
  std::function<std::string(const std::string& password)> make_verifier;

  // The canonical name and value, or throws. There are no values for a RESET.
  std::function<StoredSetting(const std::string& name, const std::vector<std::string>& values)>
      check_setting;

  RelationId login_role = kFirstRole;
};

struct AccessOutcome {
  // To be dropped as DROP does it, before `changes` are made. All are in one database.
  std::vector<RelationPtr> dropped;
  bool cascade = false;

  std::vector<CatalogChange> changes;

  RelationPtr vacated;  // A database to which no other session may be connected.
  bool force = false;   // Any that are, are to be ended.

  std::vector<SqlError> notices;  // Those whose state is not kSuccess are warnings.
};

// Runs it as the role of the catalog's viewpoint.
AccessOutcome PlanAccess(const ast::AccessStatement& statement, const Catalog& catalog,
                         const AccessServices& services);

// One statement's changes so far.
class AccessEdit {
 public:
  AccessEdit(Catalog catalog, const AccessServices& services)
      : catalog_(std::move(catalog)), services_(services) {}

  const Catalog& catalog() const { return catalog_; }
  const AccessServices& services() const { return services_; }
  AccessOutcome& outcome() { return outcome_; }

  RelationId user() const { return catalog_.viewpoint().role; }
  bool is_superuser() const;
  bool UserHas(bool RoleDefinition::*attribute) const;  // A superuser has them all.

  // These throw if there is none.
  RelationPtr Role(const ast::RoleSpec& role) const;
  RelationId Grantee(const ast::RoleSpec& role) const;  // It may be PUBLIC.
  RelationPtr Database(const std::string& name) const;
  RelationPtr Object(ast::ObjectClass object_class, const ast::QualifiedName& name) const;

  void RequireMembership(const Relation& role) const;

  void Add(Relation relation);
  void Replace(Relation relation);  // The one that has its id.
  void Remove(RelationId id);

  void Notice(std::string message);
  void Warn(SqlState state, std::string message);

 private:
  void Make(CatalogChange change);

  Catalog catalog_;
  const AccessServices& services_;
  AccessOutcome outcome_;
};

// Whether a statement that names the class can mean an object of the kind.
bool Covers(ast::ObjectClass object_class, RelationKind kind);

SqlError Denied(std::string message);  // 42501

// roles.cc
void Apply(const ast::CreateRole& create, AccessEdit& edit);
void Apply(const ast::AlterRole& alter, AccessEdit& edit);
void Apply(const ast::RenameRole& rename, AccessEdit& edit);
void Apply(const ast::DropRole& drop, AccessEdit& edit);
void Apply(const ast::AlterSettings& alter, AccessEdit& edit);
void Apply(const ast::GrantRoles& grant, AccessEdit& edit);

// grants.cc
void Apply(const ast::GrantPrivileges& grant, AccessEdit& edit);
void Apply(const ast::AlterDefaultPrivileges& alter, AccessEdit& edit);

// owners.cc
void Apply(const ast::AlterOwner& alter, AccessEdit& edit);
void Apply(const ast::ReassignOwned& reassign, AccessEdit& edit);
void Apply(const ast::DropOwned& drop, AccessEdit& edit);

// databases.cc
void Apply(const ast::CreateDatabase& create, AccessEdit& edit);
void Apply(const ast::AlterDatabase& alter, AccessEdit& edit);
void Apply(const ast::RenameDatabase& rename, AccessEdit& edit);
void Apply(const ast::DropDatabase& drop, AccessEdit& edit);

}  // namespace freshet
