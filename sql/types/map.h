// Maps, which PostgreSQL lacks and Kafka's records need. Keys are distinct and never NULL.
//
// The bytes are a list of cells, each key followed by its value, in the SQL order of the keys.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "sql/types/cell.h"

namespace freshet {

struct Map {
  size_t size() const { return CellList(bytes).size() / 2; }
  std::string_view key(size_t index) const { return CellList(bytes)[2 * index].value_or(""); }
  Cell value(size_t index) const { return CellList(bytes)[2 * index + 1]; }

  // The index of the entry whose key equals the cell `wanted`.
  std::optional<size_t> Find(Type key_type, std::string_view wanted) const;

  std::string_view bytes;
};

// `entries` holds each key and then its value, in any order of keys, and is left empty. Of equal
// keys the last one wins. A NULL key throws 22004.
Map MakeMap(CellListBuilder& entries, Type key_type, Arena& arena);

}  // namespace freshet
