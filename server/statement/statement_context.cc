#include "server/statement/statement_context.h"

#include "server/coordinator/coordinator.h"

namespace freshet {

StatementContext StatementContext::AfterDdl() const {
  StatementContext context = *this;
  context.view.catalog =
      std::make_shared<const Catalog>(transaction.catalog()->From(view.catalog->viewpoint()));
  return context;
}

StatementContext StatementContext::AtNewest() const {
  StatementContext context = AfterDdl();
  context.view.snapshot = services.coordinator.Current();
  return context;
}

}  // namespace freshet
