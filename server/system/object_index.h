// Finds what an OID stands for, among the definitions of a catalog and their parts. Built-in types
// and functions are in sql/types/builtin_types.h and procedures.h.
#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

#include "sql/catalog/catalog.h"

namespace freshet {

enum class ObjectKind : uint8_t {
  kDefinition,  // The relation itself, of any kind. A declared type has this OID.
  kRowType,
  kArrayType,  // Of the row type, or of a declared type.
  kTypeClass,  // The pg_class row of a composite type.
  kEnumLabel,
  kKeyIndex,
  kKeyConstraint,
  kUniqueConstraint,  // Its relation is the index.
  kCheck,
  kForeignKey,
  kDefault,
  kRule,
};

struct CatalogObject {
  ObjectKind kind = ObjectKind::kDefinition;
  RelationPtr relation;
  uint32_t place = 0;  // Among the labels, checks or foreign keys; the column of a default.
};

// It holds the objects of every database.
class ObjectIndex {
 public:
  explicit ObjectIndex(const Catalog& catalog);

  // Shared by all who ask about the same relations. May be called on any thread.
  static std::shared_ptr<const ObjectIndex> Of(const Catalog& catalog);

  const CatalogObject* Find(uint32_t oid) const;  // Null if there is none.

 private:
  void AddParts(const RelationPtr& relation);

  uint64_t stamp_;
  std::unordered_map<uint32_t, CatalogObject> objects_;
};

}  // namespace freshet
