#include "sql/types/map.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "sql/types/sql_error.h"
#include "sql/types/value_order.h"

namespace freshet {

std::optional<size_t> Map::Find(Type key_type, std::string_view wanted) const {
  size_t low = 0;
  size_t high = size();
  while (low < high) {
    const size_t middle = (low + high) / 2;
    const int order = CompareCells(key_type, key(middle), wanted);
    if (order == 0) return middle;
    if (order < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::nullopt;
}

Map MakeMap(CellListBuilder& entries, Type key_type, Arena& arena) {
  const CellListBuilder given = std::exchange(entries, {});
  std::vector<size_t> keys;
  keys.reserve(given.size() / 2);
  for (size_t key = 0; key < given.size(); key += 2) {
    if (!given[key]) throw SqlError(SqlState::kNullValueNotAllowed, "map key cannot be null");
    keys.push_back(key);
  }
  const auto precedes = [&](size_t left, size_t right) {
    return CompareCells(key_type, given[left], given[right]) < 0;
  };
  std::ranges::stable_sort(keys, precedes);

  for (size_t i = 0; i < keys.size(); ++i) {
    const bool is_replaced = i + 1 < keys.size() && !precedes(keys[i], keys[i + 1]);
    if (is_replaced) continue;
    entries.Add(given[keys[i]]);
    entries.Add(given[keys[i] + 1]);
  }
  return {entries.Finish(arena)};
}

}  // namespace freshet
