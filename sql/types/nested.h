// What arrays, records and maps have in common: each is a list of cells, its parts.
#pragma once

#include <cstddef>
#include <string_view>

#include "sql/types/array.h"

namespace freshet {

inline bool IsNested(TypeId id) {
  return id == TypeId::kArray || id == TypeId::kRecord || id == TypeId::kMap;
}

// The types of the parts repeat after this many: one in an array, and two in a map.
size_t PartTypeCount(Type nested);
Type PartType(Type nested, size_t index);

inline CellList PartsOf(Type nested, std::string_view bytes) {
  return nested.id == TypeId::kArray ? Array{bytes}.elements() : CellList(bytes);
}

}  // namespace freshet
