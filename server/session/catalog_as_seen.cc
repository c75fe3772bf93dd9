#include "server/session/catalog_as_seen.h"

#include <memory>
#include <utility>

#include "server/session/search_path.h"
#include "sql/catalog/temporary.h"

namespace freshet {
namespace {

Viewpoint ViewpointOf(const SessionState& session) {
  Viewpoint viewpoint{.database = session.database, .role = session.login_role};
  if (const std::optional<std::string_view> path = session.settings.search_path()) {
    viewpoint.search_path = ParseSearchPath(*path);
    std::erase(viewpoint.search_path, "$user");  // No user has a schema of their own.
    std::erase(viewpoint.search_path, "");
  }
  if (session.settings.zone()) viewpoint.time_zone = session.settings.Get(kTimeZone);
  viewpoint.temporary_schema = TemporarySchemaOf(session.process_id);
  viewpoint.style = session.settings.style();
  return viewpoint;
}

}  // namespace

CatalogPtr CatalogAsSeen::Get(CatalogPtr catalog, const SessionState& session) {
  if (catalog == base_ && session.settings.version() == settings_version_) return result_;
  Viewpoint viewpoint = ViewpointOf(session);
  if (catalog != base_ || viewpoint != result_->viewpoint())
    result_ = std::make_shared<const Catalog>(catalog->From(std::move(viewpoint)));
  base_ = std::move(catalog);
  settings_version_ = session.settings.version();
  return result_;
}

}  // namespace freshet
