// Gives a session the catalog from its own viewpoint. The result stays the same object while both
// do, so prepared statements keep their plans exactly as long as those are right.
#pragma once

#include <cstdint>

#include "server/statement/session_state.h"
#include "sql/catalog/catalog.h"

namespace freshet {

class CatalogAsSeen {
 public:
  CatalogPtr Get(CatalogPtr catalog, const SessionState& session);

 private:
  CatalogPtr base_;
  uint64_t settings_version_ = 0;
  CatalogPtr result_;
};

}  // namespace freshet
