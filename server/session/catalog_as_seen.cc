#include "server/session/catalog_as_seen.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "server/settings/search_path.h"
#include "server/statement/session_roles.h"
#include "sql/binder/lookup.h"
#include "sql/catalog/privileges.h"
#include "sql/catalog/temporary.h"

namespace freshet {
namespace {

// Leaves out the schemas that the catalog's role may not use. "$user" never means a system schema,
// though the first role has the name of one.
std::vector<std::string> UsablePath(const Settings& settings, const Catalog& catalog) {
  const RelationId role = catalog.viewpoint().role;
  const std::string user = RoleName(catalog, role);
  const bool has_own_schema = catalog.HasSchema(user) && !IsSystemSchema(user);
  std::vector<std::string> path = ParseSearchPath(settings.Get(kSearchPath));
  std::ranges::replace(path, std::string("$user"), has_own_schema ? user : "");
  std::erase_if(path, [&](const std::string& name) {
    const RelationPtr schema = catalog.Find("", name);
    return name.empty() ||
           (schema != nullptr && !HasPrivilege(catalog, role, *schema, privilege::kUsage));
  });
  return path;
}

Viewpoint ViewpointOf(const SessionState& session, const Catalog& catalog) {
  const SessionRoles roles = RolesOf(session, catalog);
  Viewpoint viewpoint{.database = session.database, .role = roles.current_user};
  viewpoint.session_role = roles.session_user;
  viewpoint.search_path = UsablePath(session.settings, catalog.From(viewpoint));
  if (session.settings.zone()) viewpoint.time_zone = session.settings.Get(kTimeZone);
  viewpoint.temporary_schema = TemporarySchemaOf(session.process_id);
  viewpoint.style = session.settings.style();
  return viewpoint;
}

}  // namespace

CatalogPtr CatalogAsSeen::Get(CatalogPtr catalog, const SessionState& session) {
  if (catalog == base_ && session.settings.version() == settings_version_) return result_;
  Viewpoint viewpoint = ViewpointOf(session, *catalog);
  if (catalog != base_ || viewpoint != result_->viewpoint())
    result_ = std::make_shared<const Catalog>(catalog->From(std::move(viewpoint)));
  base_ = std::move(catalog);
  settings_version_ = session.settings.version();
  return result_;
}

}  // namespace freshet
