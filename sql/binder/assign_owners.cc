#include "sql/binder/assign_owners.h"

#include "sql/catalog/acl.h"

namespace freshet {
namespace {

// The indexes and sequences of a table belong to its owner. One that has an id exists already.
void AssignParts(std::vector<Relation>& parts, RelationId owner, const Catalog& catalog) {
  for (Relation& part : parts) {
    if (catalog.Find(part.id) == nullptr) AssignOwner(part, owner, catalog);
  }
}

void Assign(BoundCreate& create, const Catalog& catalog) {
  Relation& relation = create.relation;
  RelationId owner = catalog.viewpoint().role;
  if (relation.kind == RelationKind::kSchema) owner = relation.owner;
  if (create.parent) owner = create.parent->owner;
  if (create.replaced) owner = create.replaced->owner;
  AssignOwner(relation, owner, catalog);
  if (create.replaced) relation.grants = create.replaced->grants;
  AssignParts(create.indexes, owner, catalog);
  AssignParts(create.sequences, owner, catalog);
}

}  // namespace

void AssignOwners(BoundStatement& statement, const Catalog& catalog) {
  if (auto* create = std::get_if<BoundCreate>(&statement)) Assign(*create, catalog);
  if (auto* create = std::get_if<BoundCreateAs>(&statement)) Assign(create->table, catalog);
  if (auto* alter = std::get_if<BoundAlter>(&statement); alter != nullptr && alter->before) {
    AssignParts(alter->new_indexes, alter->before->owner, catalog);
    AssignParts(alter->sequences, alter->before->owner, catalog);
  }
}

}  // namespace freshet
