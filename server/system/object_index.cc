#include "server/system/object_index.h"

#include <mutex>

#include "sql/catalog/part_oids.h"

namespace freshet {

ObjectIndex::ObjectIndex(const Catalog& catalog) : stamp_(catalog.stamp()) {
  for (const auto& [id, relation] : catalog.relations()) AddParts(relation);
}

void ObjectIndex::AddParts(const RelationPtr& relation) {
  const auto add = [&](uint32_t oid, ObjectKind kind, size_t place = 0) {
    if (oid != 0) objects_[oid] = {kind, relation, static_cast<uint32_t>(place)};
  };
  const PartOids& oids = relation->oids;
  const bool is_index = relation->kind == RelationKind::kIndex;
  add(OidOf(relation->id), ObjectKind::kDefinition);
  add(oids.row_type, ObjectKind::kRowType);
  add(oids.array_type, ObjectKind::kArrayType);
  add(oids.type_class, ObjectKind::kTypeClass);
  add(oids.key_index, ObjectKind::kKeyIndex);
  add(oids.constraint, is_index ? ObjectKind::kUniqueConstraint : ObjectKind::kKeyConstraint);
  add(oids.rule, ObjectKind::kRule);
  if (relation->kind == RelationKind::kType)
    add(DeclarationOf(relation->type).array_oid, ObjectKind::kArrayType);
  for (size_t i = 0; i < oids.labels.size(); ++i) add(oids.labels[i], ObjectKind::kEnumLabel, i);
  for (size_t i = 0; i < relation->checks.size(); ++i)
    add(relation->checks[i].oid, ObjectKind::kCheck, i);
  for (size_t i = 0; i < relation->foreign_keys.size(); ++i)
    add(OidOf(relation->foreign_keys[i].id), ObjectKind::kForeignKey, i);
  for (size_t i = 0; i < relation->columns.size(); ++i)
    add(relation->columns[i].default_oid, ObjectKind::kDefault, i);
}

std::shared_ptr<const ObjectIndex> ObjectIndex::Of(const Catalog& catalog) {
  static std::mutex mutex;  // Guards `latest`.
  static std::shared_ptr<const ObjectIndex> latest;
  const std::lock_guard lock(mutex);
  if (latest == nullptr || latest->stamp_ != catalog.stamp())
    latest = std::make_shared<const ObjectIndex>(catalog);
  return latest;
}

const CatalogObject* ObjectIndex::Find(uint32_t oid) const {
  const auto found = objects_.find(oid);
  return found == objects_.end() ? nullptr : &found->second;
}

}  // namespace freshet
