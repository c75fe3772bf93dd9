#include "server/statement/temporary_relations.h"

#include <memory>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/statement/session_state.h"
#include "sql/catalog/temporary.h"

namespace freshet {

bool ProvideTemporarySchema(const Relation& relation, const StatementContext& context) {
  if (!IsTemporarySchema(relation.schema) || context.view.catalog->HasSchema(relation.schema))
    return true;
  context.transaction.Add(
      std::make_shared<const Relation>(Relation{.id = context.services.coordinator.NewRelationId(),
                                                .kind = RelationKind::kSchema,
                                                .schema = "",
                                                .name = relation.schema,
                                                .database = context.session.database,
                                                .temporary = true}));
  return false;
}

void DropTemporaryRelations(const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const RelationPtr schema = catalog.Find("", catalog.viewpoint().temporary_schema);
  if (schema == nullptr) return;
  for (const RelationPtr& member : catalog.Dependents(schema->id))
    context.transaction.Remove(member->id);
}

void SweepTemporaryRelations(const Services& services, const SessionState& session) {
  const Catalog catalog =
      services.coordinator.Current()->catalog->From({.database = session.database});
  const RelationPtr schema = catalog.Find("", TemporarySchemaOf(session.process_id));
  if (schema == nullptr) return;
  // It fails only if the server stops or cannot write, and the next start then does the same.
  services.coordinator.Submit(CommitRequest{.swept = {schema->id}},
                              [](const std::exception_ptr& /*failure*/) {});
}

}  // namespace freshet
