// MakeCatalogInspector, which statement_environment.h declares.

#include "server/statement/statement_environment.h"
#include "server/system/inspector.h"

namespace freshet {

std::shared_ptr<CatalogInspector> MakeCatalogInspector(const StatementContext& context) {
  return MakeInspector(context.view.catalog, context.view.snapshot);
}

}  // namespace freshet
