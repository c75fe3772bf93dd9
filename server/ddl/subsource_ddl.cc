#include "server/ddl/subsource_ddl.h"

#include <utility>
#include <vector>

#include "server/connectors/connectors.h"
#include "server/ddl/ddl.h"
#include "server/statement/table_locks.h"
#include "sql/access/authorize.h"
#include "sql/binder/subsources.h"
#include "sql/catalog/references.h"

namespace freshet {
namespace {

// No one else sees the source yet, so it needs no lock.
void CreateSubsource(ast::CreateSource written, const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  RelationUses uses;
  const BoundStatement bound = Bind({std::move(written)}, catalog, &uses);
  if (std::optional<SqlError> refusal = FindRefusal(bound, uses, catalog))
    throw std::move(*refusal);
  const auto& create = std::get<BoundCreate>(bound);
  if (!LockForDefining(create.relation, context)) throw SerializationFailure();
  CreateRelation(create, context);
}

}  // namespace

void CreateSubsources(const ast::FeedDefinition& written, const Relation& source,
                      const StatementContext& context) {
  const RelationPtr resolved = WithReferences(source, *context.transaction.catalog());
  std::vector<ast::QualifiedName> offered;
  for (UpstreamTable& table : context.services.connector.ListTables(*resolved, context.cancel))
    offered.push_back({std::move(table.schema), std::move(table.name)});
  for (ast::CreateSource& statement : SubsourceStatements(written, source, offered))
    CreateSubsource(std::move(statement), context.AfterDdl());
}

}  // namespace freshet
