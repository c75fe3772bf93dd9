#include "server/coordinator/stored_catalog.h"

#include <memory>
#include <utility>

#include "server/coordinator/records.h"
#include "sql/catalog/keyspaces.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

// The record of a built-in object that was dropped. No stored form begins with a zero.
constexpr std::string_view kDropped("\0", 1);

// In format 1 the schema public was no object, so nothing depended on it.
void AddPublicSchema(Relation& relation, std::string_view record) {
  if (record.front() == 1 && relation.schema == "public")
    relation.depends_on.insert(relation.depends_on.begin(), kFirstPublicSchema);
}

}  // namespace

std::set<RelationPtr, DependencyOrder> ReadDefinitions(const storage::Store& store,
                                                       Catalog& catalog) {
  std::set<RelationPtr, DependencyOrder> relations;
  ForEachRecord(store, kCatalogKeyspace, [&](RelationId id, std::string_view record) {
    if (catalog.Find(id) != nullptr) catalog.Apply(RemoveRelation{id});
    if (record == kDropped) return;
    Relation relation = DeserializeRelation(record);
    AddPublicSchema(relation, record);
    relations.insert(std::make_shared<const Relation>(std::move(relation)));
  });
  return relations;
}

void StageDefinitionRemoval(storage::Store& store, RelationId id) {
  if (id < kFirstUserRelation) {
    StageRecord(store, kCatalogKeyspace, id, kDropped);
  } else {
    StageRecordRemoval(store, kCatalogKeyspace, id);
  }
}

}  // namespace freshet
