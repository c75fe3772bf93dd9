#include "server/ddl/comment.h"

#include "server/coordinator/coordinator.h"
#include "server/statement/table_locks.h"

namespace freshet {

bool SetComment(const BoundComment& comment, const StatementContext& context) {
  const RelationId id = comment.before->id;
  context.transaction.locks().LockWholeTable(id, LockMode::kShareUpdateExclusive, context.cancel);
  const CatalogPtr newest = context.services.coordinator.Current()->catalog;
  if (newest->Find(id) != context.view.snapshot->catalog->Find(id)) {
    if (context.transaction.keeps_snapshot()) throw SerializationFailure();
    return false;
  }
  context.transaction.Replace(comment.before, comment.after);
  return true;
}

}  // namespace freshet
