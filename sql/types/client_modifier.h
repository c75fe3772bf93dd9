// A type's modifier as PostgreSQL's clients may see it.
#pragma once

#include "sql/types/type.h"

namespace freshet {

// A smallint has one only as Flink's TINYINT, which clients take for a plain smallint.
inline int32_t ClientModifier(Type type) {
  while (type.id == TypeId::kArray) type = ElementType(type);
  return type.id == TypeId::kInt16 ? -1 : type.modifier;
}

}  // namespace freshet
