// Flink's functions of arrays and maps. The binder has given their arguments one type of element.
// Here NULL equals NULL.

#include <algorithm>
#include <numeric>
#include <vector>

#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/map.h"
#include "sql/types/value_order.h"

namespace freshet {
namespace {

using Cells = Scratch<CellListBuilder>;
using Bytes = Scratch<std::string>;
using Indexes = Scratch<std::vector<uint32_t>>;

// An array, with the type by which its elements compare.
struct Elements {
  explicit Elements(AnyValue array)
      : cells(array.Get<Array>().elements()), type(ElementType(array.type())) {}

  // Gives the places in ascending order of their elements, NULL last, and equal ones as they stand.
  void Sort(std::vector<uint32_t>& order) const {
    order.resize(cells.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [this](uint32_t left, uint32_t right) {
      const int sign = CompareCells(type, cells[left], cells[right]);
      return sign != 0 ? sign < 0 : left < right;
    });
  }

  // The run of `order` whose elements equal `wanted`.
  std::span<const uint32_t> Find(std::span<const uint32_t> order, Cell wanted) const {
    const auto precedes = [this](Cell left, Cell right) {
      return CompareCells(type, left, right) < 0;
    };
    return std::ranges::equal_range(order, wanted, precedes,
                                    [this](uint32_t at) { return cells[at]; });
  }

  CellList cells;
  Type type;
};

// From 1, or 0.
int32_t Position(AnyValue array, VariadicArgs wanted, Bytes& bytes) noexcept {
  const Elements elements(array);
  const Cell cell = CellAt(*wanted[0].column, wanted[0].row, bytes);
  for (size_t i = 0; i < elements.cells.size(); ++i) {
    if (CompareCells(elements.type, elements.cells[i], cell) == 0)
      return static_cast<int32_t>(i + 1);
  }
  return 0;
}

Array Distinct(AnyValue array, Arena& arena, Cells& cells, Indexes& order) {
  const Elements elements(array);
  elements.Sort(order);
  for (uint32_t i = 0; i < elements.cells.size(); ++i) {
    if (elements.Find(order, elements.cells[i]).front() == i) cells.Add(elements.cells[i]);
  }
  return MakeArray(cells, arena);
}

// The elements that `other` has too, or those that it lacks.
Array Overlap(Array array, AnyValue other, bool wants_common, Arena& arena, Cells& cells,
              Indexes& order) {
  const CellList elements = array.elements();
  const Elements others(other);
  others.Sort(order);
  for (size_t i = 0; i < elements.size(); ++i) {
    if (others.Find(order, elements[i]).empty() != wants_common) cells.Add(elements[i]);
  }
  return MakeArray(cells, arena);
}

Array Sort(AnyValue array, bool ascending, bool nulls_first, Arena& arena, Cells& cells,
           Indexes& order) {
  const Elements elements(array);
  elements.Sort(order);
  const auto nulls = order.end() - std::ssize(elements.Find(order, std::nullopt));
  if (!ascending) std::reverse(order.begin(), nulls);
  if (nulls_first) std::rotate(order.begin(), nulls, order.end());
  for (const uint32_t place : order) cells.Add(elements.cells[place]);
  return MakeArray(cells, arena);
}

std::optional<AnyCell> Extreme(AnyValue array, bool greatest) noexcept {
  const Elements elements(array);
  Cell best;
  for (size_t i = 0; i < elements.cells.size(); ++i) {
    const Cell cell = elements.cells[i];
    if (cell && (!best || CompareCells(elements.type, cell, best) == (greatest ? 1 : -1)))
      best = cell;
  }
  return best ? std::optional(AnyCell{*best}) : std::nullopt;
}

Array Reverse(Array array, Arena& arena, Cells& cells) {
  for (size_t i = array.size(); i-- > 0;) cells.Add(array.elements()[i]);
  return MakeArray(cells, arena);
}

// Both bounds are included. A negative one counts from the end, and 0 is 1.
Array Slice(Array array, int32_t first, int32_t last, Arena& arena, Cells& cells) {
  const auto size = static_cast<int64_t>(array.size());
  const auto place = [size](int64_t bound) {
    return std::max<int64_t>(bound < 0 ? bound + size + 1 : bound, 1);
  };
  for (int64_t at = place(first); at <= std::min(place(last), size); ++at)
    cells.Add(array.elements()[at - 1]);
  return MakeArray(cells, arena);
}

Array Concatenate(Array left, Array right, Arena& arena, Cells& cells) {
  cells.AddAll(left.elements());
  cells.AddAll(right.elements());
  return MakeArray(cells, arena);
}

std::optional<AnyCell> OnlyElement(Array array) {
  if (array.size() > 1)
    throw SqlError(SqlState::kCardinalityViolation, "the array has more than one element");
  const Cell cell = array.size() == 0 ? Cell() : array.elements()[0];
  return cell ? std::optional(AnyCell{*cell}) : std::nullopt;
}

Array Entries(Map map, Arena& arena, Cells& cells, Cells& fields) {
  for (size_t i = 0; i < map.size(); ++i) {
    fields.Add(map.key(i));
    fields.Add(map.value(i));
    cells.Add(fields.Finish(arena));
  }
  return MakeArray(cells, arena);
}

Map Unite(Map left, Map right, Arena& arena, Cells& cells, const KernelCall& call) {
  cells.AddAll(CellList(left.bytes));
  cells.AddAll(CellList(right.bytes));
  return MakeMap(cells, MapKeyType(call.result), arena);
}

// How often each element occurs. NULL does not count, and no array has no elements.
Map Tally(VariadicArgs array, Arena& arena, Cells& cells, Indexes& order) {
  const Elements elements(array[0]);
  elements.Sort(order);
  for (size_t at = 0; at < order.size() && elements.cells[order[at]];) {
    const Cell element = elements.cells[order[at]];
    const size_t count = elements.Find(order, element).size();
    cells.Add(element);
    cells.AddValue(static_cast<int32_t>(count));
    at += count;
  }
  return {cells.Finish(arena)};
}

}  // namespace

void RegisterFlinkCollections(FunctionRegistry& registry) {
  using enum TypeId;
  registry.Add<Position>("flink_array_position").Internal();
  registry.AddAs<Distinct>("flink_array_distinct", {kAnyArray}, kAnyArray).Internal();
  registry.AddAs<Overlap>("flink_array_overlap", {kAnyArray, kAnyArray, kBool}, kAnyArray)
      .Internal();
  registry.AddAs<Sort>("flink_array_sort", {kAnyArray, kBool, kBool}, kAnyArray).Internal();
  registry.AddAs<Extreme>("flink_array_extreme", {kAnyArray, kBool}, kAnyElement).Internal();
  registry.Add<Reverse>("flink_array_reverse").Internal();
  registry.Add<Slice>("flink_array_slice").Internal();
  registry.Add<Concatenate>("flink_array_concat").Internal();
  registry.Add<OnlyElement>("flink_element").Internal();
  registry.AddAs<Entries>("flink_map_entries", {kAnyMap}, kAny).Internal();
  registry.Add<Unite>("flink_map_union").Internal();
  registry.AddAs<Tally>("flink_tally", {kAnyArray}, kAny).Internal();
}

}  // namespace freshet
