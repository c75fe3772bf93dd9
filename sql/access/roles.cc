// CREATE, ALTER and DROP ROLE, and membership.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/access/access_edit.h"
#include "sql/catalog/acl.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/privileges.h"
#include "sql/catalog/shared_dependencies.h"
#include "sql/types/datetime_text.h"

namespace freshet {
namespace {

constexpr size_t kMd5HashLength = 35;

void RefuseReservedName(const std::string& name, std::string detail) {
  if (!name.starts_with("pg_")) return;
  throw SqlError(SqlState::kReservedName, fmt::format("role name \"{}\" is reserved", name))
      .WithDetail(std::move(detail));
}

void CheckNewName(const std::string& name) {
  RefuseReservedName(name, "Role names starting with \"pg_\" are reserved.");
}

// Whoever can give a role a password or a member can act as it. So unlike in PostgreSQL 15,
// CREATEROLE does not reach a role that leads to a superuser, or to connectors that its holder may
// not use.
bool MayManage(const Relation& role, const AccessEdit& edit) {
  if (edit.is_superuser()) return true;
  const Catalog& catalog = edit.catalog();
  const auto is_beyond = [&](RelationId id) {
    return IsSuperuser(catalog, id) ||
           (id == kUseConnectorsRole && !IsMemberOf(catalog, edit.user(), id));
  };
  return edit.UserHas(&RoleDefinition::create_role) &&
         std::ranges::none_of(RolesOf(catalog, role.id, Reach::kMembership), is_beyond);
}

void RequireSuperuser(bool is_needed, std::string_view action, const AccessEdit& edit) {
  if (is_needed && !edit.is_superuser())
    throw Denied(fmt::format("must be superuser to {}", action));
}

std::string VerifierOf(const std::optional<std::string>& password, AccessEdit& edit) {
  if (!password) return "";
  if (password->size() == kMd5HashLength && password->starts_with("md5") &&
      password->find_first_not_of("0123456789abcdef", 3) == std::string::npos) {
    throw SqlError(SqlState::kFeatureNotSupported, "MD5-encrypted passwords are not supported")
        .WithHint("Give the password itself, or a SCRAM-SHA-256 verifier.");
  }
  std::string verifier = edit.services().make_verifier(*password);
  if (verifier.empty()) edit.Notice("empty string is not a valid password, clearing password");
  return verifier;
}

void SetOptions(const ast::RoleOptions& options, RoleDefinition& role, AccessEdit& edit) {
  role.superuser = options.superuser.value_or(role.superuser);
  role.inherit = options.inherit.value_or(role.inherit);
  role.create_role = options.create_role.value_or(role.create_role);
  role.create_database = options.create_database.value_or(role.create_database);
  role.login = options.login.value_or(role.login);
  role.replication = options.replication.value_or(role.replication);
  role.bypass_row_security = options.bypass_row_security.value_or(role.bypass_row_security);
  role.connection_limit = options.connection_limit.value_or(role.connection_limit);
  if (role.connection_limit < -1) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("invalid connection limit: {}", role.connection_limit));
  }
  if (options.valid_until) role.valid_until = ParseTimestampTz(*options.valid_until).micros;
  if (options.password) role.verifier = VerifierOf(*options.password, edit);
}

void RequireAdmin(const Relation& role, const AccessEdit& edit) {
  RequireSuperuser(role.role.superuser, "alter superusers", edit);
  if (!MayManage(role, edit) && !IsAdminOf(edit.catalog(), edit.user(), role.id))
    throw Denied(fmt::format("must have admin option on role \"{}\"", role.name));
}

void AddMember(const Relation& role, Relation member, Membership membership, AccessEdit& edit) {
  if (role.id == kDatabaseOwnerRole || member.id == kDatabaseOwnerRole) {
    throw SqlError(SqlState::kInvalidGrantOperation,
                   role.id == kDatabaseOwnerRole
                       ? "role \"pg_database_owner\" cannot have explicit members"
                       : "role \"pg_database_owner\" cannot be a member of any role");
  }
  if (std::ranges::count(RolesOf(edit.catalog(), role.id, Reach::kMembership), member.id) > 0) {
    throw SqlError(SqlState::kInvalidGrantOperation,
                   fmt::format("role \"{}\" is a member of role \"{}\"", role.name, member.name));
  }
  std::vector<Membership>& held = member.role.member_of;
  const auto existing = std::ranges::find(held, role.id, &Membership::role);
  if (existing == held.end()) {
    held.push_back(membership);
  } else if (membership.admin_option && !existing->admin_option) {
    *existing = membership;
  } else {
    edit.Notice(
        fmt::format("role \"{}\" is already a member of role \"{}\"", member.name, role.name));
    return;
  }
  edit.Replace(std::move(member));
}

void RemoveMember(const Relation& role, Relation member, bool only_admin_option, AccessEdit& edit) {
  std::vector<Membership>& held = member.role.member_of;
  const auto existing = std::ranges::find(held, role.id, &Membership::role);
  if (existing == held.end()) {
    edit.Warn(SqlState::kWarning,
              fmt::format("role \"{}\" is not a member of role \"{}\"", member.name, role.name));
    return;
  }
  if (only_admin_option) {
    existing->admin_option = false;
  } else {
    held.erase(existing);
  }
  edit.Replace(std::move(member));
}

void Drop(const Relation& role, AccessEdit& edit) {
  if (role.id == edit.user())
    throw SqlError(SqlState::kObjectInUse, "current user cannot be dropped");
  if (role.id == edit.catalog().viewpoint().session_role || role.id == edit.services().login_role)
    throw SqlError(SqlState::kObjectInUse, "session user cannot be dropped");
  RequireSuperuser(role.role.superuser, "drop superusers", edit);
  if (role.id < kFirstUserRelation) {
    throw SqlError(SqlState::kDependentObjectsStillExist,
                   fmt::format("cannot drop {} because it is required by the database system",
                               Describe(role)));
  }
  if (!MayManage(role, edit)) throw Denied("permission denied to drop role");
  CheckRoleIsUnused(edit.catalog(), role);

  const Catalog before = edit.catalog();
  for (const auto& [id, other] : before.relations()) {
    if (std::ranges::count(other->role.member_of, role.id, &Membership::role) > 0)
      RemoveMember(role, *other, /*only_admin_option=*/false, edit);
  }
  edit.Remove(role.id);
}

RelationPtr RoleToConfigure(const ast::RoleSpec& spec, const AccessEdit& edit) {
  RefuseReservedName(spec.name, "Cannot alter reserved roles.");
  RelationPtr role = edit.Role(spec);
  RequireSuperuser(role->role.superuser, "alter superusers", edit);
  if (role->id != edit.user() && !MayManage(*role, edit)) throw Denied("permission denied");
  return role;
}

}  // namespace

void Apply(const ast::CreateRole& create, AccessEdit& edit) {
  const ast::RoleOptions& options = create.options;
  RequireSuperuser(options.superuser == true, "create superusers", edit);
  RequireSuperuser(options.replication == true, "create replication users", edit);
  RequireSuperuser(options.bypass_row_security == true, "create bypassrls users", edit);
  if (!edit.UserHas(&RoleDefinition::create_role)) throw Denied("permission denied to create role");
  CheckNewName(create.name.text);

  Relation role{.id = edit.services().new_id(),
                .kind = RelationKind::kRole,
                .schema = "",
                .name = create.name.text,
                .database = kEveryDatabase};
  SetOptions(options, role.role, edit);
  edit.Add(std::move(role));

  const ast::RoleList self = {{.name = create.name.text}};
  if (create.in_roles) Apply(ast::GrantRoles{.roles = *create.in_roles, .members = self}, edit);
  if (create.admins)
    Apply(ast::GrantRoles{.roles = self, .members = *create.admins, .admin_option = true}, edit);
  if (create.members) Apply(ast::GrantRoles{.roles = self, .members = *create.members}, edit);
}

void Apply(const ast::AlterRole& alter, AccessEdit& edit) {
  RefuseReservedName(alter.role.name, "Cannot alter reserved roles.");
  Relation role = *edit.Role(alter.role);
  const ast::RoleOptions& options = alter.options;
  RequireSuperuser(role.role.superuser || options.superuser.has_value(),
                   "alter superuser roles or change superuser attribute", edit);
  RequireSuperuser(role.role.replication || options.replication.has_value(),
                   "alter replication roles or change replication attribute", edit);
  RequireSuperuser(options.bypass_row_security.has_value(), "change bypassrls attribute", edit);
  const bool sets_own_password =
      role.id == edit.user() && options == ast::RoleOptions{.password = options.password};
  if (!sets_own_password && !MayManage(role, edit)) throw Denied("permission denied");
  if (role.id == kFirstRole && options.superuser == false) {
    throw SqlError(SqlState::kFeatureNotSupported, "permission denied to alter role")
        .WithDetail("The first role must stay a superuser.");
  }
  SetOptions(options, role.role, edit);
  edit.Replace(std::move(role));
}

void Apply(const ast::RenameRole& rename, AccessEdit& edit) {
  Relation role = *edit.Role(rename.role);
  if (role.id == edit.catalog().viewpoint().session_role)
    throw SqlError(SqlState::kFeatureNotSupported, "session user cannot be renamed");
  if (role.id == edit.user())
    throw SqlError(SqlState::kFeatureNotSupported, "current user cannot be renamed");
  CheckNewName(role.name);
  CheckNewName(rename.to.text);
  RequireSuperuser(role.role.superuser, "rename superusers", edit);
  if (!MayManage(role, edit)) throw Denied("permission denied to rename role");
  if (role.name == rename.to.text) throw NameTaken(role, role);
  role.name = rename.to.text;
  edit.Replace(std::move(role));
}

void Apply(const ast::DropRole& drop, AccessEdit& edit) {
  if (!edit.UserHas(&RoleDefinition::create_role)) throw Denied("permission denied to drop role");
  for (const ast::RoleSpec& role : drop.roles) {
    if (role.kind != ast::RoleSpec::Kind::kNamed) {
      throw SqlError(SqlState::kInvalidParameterValue,
                     "cannot use special role specifier in DROP ROLE");
    }
    if (drop.if_exists && edit.catalog().FindRole(role.name) == nullptr) {
      edit.Notice(fmt::format("role \"{}\" does not exist, skipping", role.name));
    } else {
      Drop(*edit.Role(role), edit);
    }
  }
}

void Apply(const ast::AlterSettings& alter, AccessEdit& edit) {
  const RelationPtr role = alter.role ? RoleToConfigure(*alter.role, edit) : nullptr;
  const RelationPtr database = alter.database ? edit.Database(alter.database->text) : nullptr;
  Relation holder = role != nullptr ? *role : *database;
  if (role == nullptr) RequireOwnership(edit.catalog(), holder);

  StoredSetting setting;
  if (alter.name) setting = edit.services().check_setting(*alter.name, alter.values);
  if (role != nullptr && database != nullptr) setting.database = database->id;
  const auto is_meant = [&](const StoredSetting& stored) {
    return stored.database == setting.database && (!alter.name || stored.name == setting.name);
  };
  if (alter.values.empty()) {
    std::erase_if(holder.settings, is_meant);
  } else if (const auto old = std::ranges::find_if(holder.settings, is_meant);
             old != holder.settings.end()) {
    *old = std::move(setting);
  } else {
    holder.settings.push_back(std::move(setting));
  }
  edit.Replace(std::move(holder));
}

void Apply(const ast::GrantRoles& grant, AccessEdit& edit) {
  const RelationId grantor = grant.grantor ? edit.Role(*grant.grantor)->id : edit.user();
  for (const ast::RoleSpec& granted : grant.roles) {
    const RelationPtr role = edit.Role(granted);
    RequireAdmin(*role, edit);
    RequireSuperuser(grantor != edit.user(), "set grantor", edit);
    for (const ast::RoleSpec& member : grant.members) {
      if (grant.is_grant) {
        AddMember(*role, *edit.Role(member), {role->id, grantor, grant.admin_option}, edit);
      } else {
        RemoveMember(*role, *edit.Role(member), grant.admin_option, edit);
      }
    }
  }
}

}  // namespace freshet
