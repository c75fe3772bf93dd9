#include "sql/catalog/shared_dependencies.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sql/catalog/acl.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

constexpr size_t kMaxUsesListed = 100;

bool Mentions(std::span<const Grant> grants, RelationId role) {
  return std::ranges::any_of(grants, [role](const Grant& grant) {
    return grant.grantee == role || grant.grantor == role;
  });
}

std::string_view PluralOfClass(uint8_t object_class) {
  switch (object_class) {
    case 'S':
      return "sequences";
    case 'f':
      return "functions";
    case 'T':
      return "types";
    case 'n':
      return "schemas";
    default:
      return "relations";
  }
}

std::string DescribeDefaults(const DefaultGrants& entry, const Catalog& catalog) {
  std::string text = fmt::format("default privileges on new {} belonging to role {}",
                                 PluralOfClass(entry.object_class), RoleName(catalog, entry.role));
  if (const RelationPtr schema = catalog.Find(entry.schema)) text += " in schema " + schema->name;
  return text;
}

// The lines of DROP ROLE's error. What is in another database is only counted.
class Uses {
 public:
  explicit Uses(const Catalog& catalog) : catalog_(catalog) {}

  void Add(RelationId database, bool is_owner, const std::string& object) {
    if (database != kEveryDatabase && database != catalog_.viewpoint().database) {
      ++elsewhere_[database];
    } else if (++here_ <= kMaxUsesListed) {
      lines_ += fmt::format("\n{} {}", is_owner ? "owner of" : "privileges for", object);
    }
  }

  std::string Text() const {
    std::string text = lines_;
    if (here_ > kMaxUsesListed) text += "\nand " + Objects(here_ - kMaxUsesListed, "other ");
    for (const auto& [id, count] : elsewhere_) {
      const RelationPtr database = catalog_.Find(id);
      text +=
          fmt::format("\n{} in database {}", Objects(count, ""), database ? database->name : "");
    }
    return text.empty() ? text : text.substr(1);
  }

 private:
  static std::string Objects(size_t count, std::string_view adjective) {
    return fmt::format("{} {}object{}", count, adjective, count == 1 ? "" : "s");
  }

  const Catalog& catalog_;
  std::string lines_;
  size_t here_ = 0;
  std::map<RelationId, size_t> elsewhere_;
};

std::set<RelationId> SharedObjectsUsedBy(const Relation& relation, const Catalog& catalog) {
  std::set<RelationId> ids = {relation.database, relation.owner};
  const auto add = [&ids](std::span<const Grant> grants) {
    for (const Grant& grant : grants) ids.insert({grant.grantee, grant.grantor});
  };
  if (relation.grants) add(*relation.grants);
  for (const Membership& membership : relation.role.member_of) ids.insert(membership.role);
  for (const DefaultGrants& entry : DefaultGrantsIn(relation, catalog)) {
    ids.insert(entry.role);
    add(entry.grants);
  }
  ids.erase(RelationId{});
  return ids;
}

void CheckStillExist(const Relation& user, const Catalog& catalog) {
  for (const RelationId id : SharedObjectsUsedBy(user, catalog)) {
    if (catalog.Find(id) != nullptr) continue;
    throw SqlError(
        SqlState::kUndefinedObject,
        fmt::format("{} {} was concurrently dropped", id == user.database ? "database" : "role",
                    static_cast<uint32_t>(id)));
  }
}

void CheckStillUnused(const Relation& dropped, const Catalog& catalog) {
  if (dropped.kind != RelationKind::kRole && dropped.kind != RelationKind::kDatabase) return;
  for (const auto& [id, relation] : catalog.relations()) {
    if (!SharedObjectsUsedBy(*relation, catalog).contains(dropped.id)) continue;
    throw SqlError(SqlState::kDependentObjectsStillExist,
                   fmt::format("could not drop {} because another transaction has used it",
                               Describe(dropped)));
  }
}

}  // namespace

void CheckRoleIsUnused(const Catalog& catalog, const Relation& role) {
  Uses uses(catalog);
  for (const auto& [id, object] : catalog.relations()) {
    const bool is_owner = object->owner == role.id;
    if (object->kind == RelationKind::kIndex) continue;
    if (is_owner || (object->grants && Mentions(*object->grants, role.id)))
      uses.Add(object->database, is_owner, Describe(*object));
    for (const DefaultGrants& entry : DefaultGrantsIn(*object, catalog)) {
      if (entry.role == role.id || Mentions(entry.grants, role.id))
        uses.Add(id, entry.role == role.id, DescribeDefaults(entry, catalog));
    }
  }
  std::string detail = uses.Text();
  if (detail.empty()) return;
  throw SqlError(
      SqlState::kDependentObjectsStillExist,
      fmt::format("role \"{}\" cannot be dropped because some objects depend on it", role.name))
      .WithDetail(std::move(detail));
}

void CheckSharedDependencies(const Catalog& before, const Catalog& after,
                             std::span<const CatalogChange> changes) {
  for (const CatalogChange& change : changes) {
    if (const RelationPtr defined = DefinedBy(change)) {
      if (after.Find(defined->id) == defined) CheckStillExist(*defined, after);
    } else if (const RelationPtr dropped = before.Find(std::get<RemoveRelation>(change).id)) {
      CheckStillUnused(*dropped, after);
    }
  }
}

}  // namespace freshet
