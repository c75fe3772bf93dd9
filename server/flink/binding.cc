#include "server/flink/binding.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "server/statement/reading.h"
#include "server/statement/table_locks.h"
#include "sql/access/authorize.h"
#include "sql/flink/dialect.h"

namespace freshet {

BindContext FlinkBinding(const Catalog& catalog) {
  return {.catalog = catalog, .dialect = &FlinkDialect()};
}

void Authorize(const BoundStatement& statement, const BindContext& binding) {
  const RelationUses uses{binding.relations_read, binding.columns_read_from};
  if (std::optional<SqlError> refusal = FindRefusal(statement, uses, binding.catalog))
    throw std::move(*refusal);
}

StatementContext Within(Transaction& apart, const StatementContext& context) {
  ReadView view = apart.Read(/*repeatable=*/false);
  view.catalog =
      std::make_shared<const Catalog>(view.catalog->From(context.view.catalog->viewpoint()));
  return {context.services, apart,          std::move(view), {},
          context.cancel,   context.output, context.session};
}

bool LockStoredInputs(const Plan& plan, const StatementContext& context) {
  return std::ranges::all_of(RelationsRead(plan), [&](RelationId id) {
    const Relation& input = *context.view.catalog->Find(id);
    return input.kind != RelationKind::kTable || LockForWriting(input, context);
  });
}

}  // namespace freshet
