// ksqlDB's functions of arrays and maps, where they differ from Flink's. The binder has given
// their arguments one type of element. Here NULL equals NULL.

#include <fmt/core.h>

#include <algorithm>

#include "sql/functions/families.h"
#include "sql/functions/ksql_kernel.h"
#include "sql/functions/ksql_text.h"
#include "sql/functions/string_result.h"
#include "sql/types/map.h"
#include "sql/types/record.h"
#include "sql/types/text_scanner.h"
#include "sql/types/value_order.h"

namespace freshet {
namespace {

using Text = std::string_view;
using Cells = Scratch<CellListBuilder>;
using Bytes = Scratch<std::string>;

constexpr int64_t kMaxSeriesElements = 1'000'000;
constexpr size_t kMaxCubeElements = 16;

// From 1, or from the end if negative.
std::optional<AnyCell> ElementAt(Array array, int32_t index) noexcept {
  const auto size = static_cast<int64_t>(array.size());
  const int64_t place = index < 0 ? size + index : index - 1;
  const Cell cell = place >= 0 && place < size ? array.elements()[place] : Cell();
  return cell ? std::optional(AnyCell{*cell}) : std::nullopt;
}

Cell CellOf(std::optional<AnyValue> value, std::string& scratch) {
  return value ? CellAt(*value->column, value->row, scratch) : Cell();
}

bool Contains(std::optional<Array> array, std::optional<AnyValue> wanted, Bytes& bytes,
              const KernelCall& call) noexcept {
  const CellList elements = array.value_or(Array()).elements();
  const Cell cell = CellOf(wanted, bytes);
  for (size_t i = 0; i < elements.size(); ++i) {
    if (CompareCells(call.args[1].column.type(), elements[i], cell) == 0) return true;
  }
  return false;
}

Array Remove(Array array, std::optional<AnyValue> unwanted, Arena& arena, Cells& cells,
             Bytes& bytes, const KernelCall& call) {
  const CellList elements = array.elements();
  const Cell cell = CellOf(unwanted, bytes);
  for (size_t i = 0; i < elements.size(); ++i) {
    if (CompareCells(call.args[1].column.type(), elements[i], cell) != 0) cells.Add(elements[i]);
  }
  return MakeArray(cells, arena);
}

std::optional<Array> Concatenate(std::optional<Array> left, std::optional<Array> right,
                                 Arena& arena, Cells& cells) {
  if (!left || !right) return left ? left : right;
  cells.AddAll(left->elements());
  cells.AddAll(right->elements());
  return MakeArray(cells, arena);
}

// A NULL bound is the array's own. One that lies outside gives NULL.
std::optional<Array> Slice(Array array, std::optional<int32_t> first, std::optional<int32_t> last,
                           Arena& arena, Cells& cells) {
  const auto size = static_cast<int64_t>(array.size());
  const int64_t start = int64_t{first.value_or(1)} - 1;
  const int64_t end = last ? *last : size;
  if (start < 0 || end > size || start > end) return std::nullopt;
  for (int64_t at = start; at < end; ++at) cells.Add(array.elements()[at]);
  return MakeArray(cells, arena);
}

Text Join(AnyValue array, std::optional<Text> delimiter, Arena& arena) {
  const CellList elements = array.Get<Array>().elements();
  std::string& result = ResultBuffer();
  for (size_t i = 0; i < elements.size(); ++i) {
    if (i > 0) result += delimiter.value_or("");
    AppendKsqlText(ElementType(array.type()), elements[i], result);
    CheckResultSize(result.size());
  }
  return KeepResult(result, arena);
}

std::optional<bool> IsAscending(Text direction) noexcept {
  for (const Text name : {"asc", "ascending", "desc", "descending"}) {
    if (EqualsIgnoringCase(direction, name)) return name.starts_with("asc");
  }
  return std::nullopt;
}

template <typename T>
ArrayOf<T> SeriesBy(T first, T last, T step, Arena& arena, Cells& cells) {
  if (step == 0 || (first != last && (first < last) != (step > 0)))
    throw SqlError(SqlState::kInvalidParameterValue, "step of a series must lead to its end");
  const Int128 count = (Int128{last} - first) / step + 1;
  if (count > kMaxSeriesElements) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("a series can have at most {} elements", kMaxSeriesElements));
  }
  for (Int128 i = 0; i < count; ++i) cells.AddValue(static_cast<T>(first + i * step));
  return MakeArray(cells, arena);
}

template <typename T>
ArrayOf<T> Series(T first, T last, Arena& arena, Cells& cells) {
  return SeriesBy<T>(first, last, first <= last ? 1 : -1, arena, cells);
}

// Each way of making elements NULL, once. All are NULL first, and the last one varies fastest.
Array Cube(Array array, Arena& arena, Cells& rows, Cells& cells) {
  const CellList elements = array.elements();
  if (elements.size() > kMaxCubeElements) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("CUBE_EXPLODE can take at most {} elements", kMaxCubeElements));
  }
  size_t present = 0;
  for (size_t i = 0; i < elements.size(); ++i) present += elements[i] ? 1 : 0;
  for (uint32_t kept = 0; kept < uint32_t{1} << present; ++kept) {
    size_t bit = present;
    for (size_t i = 0; i < elements.size(); ++i) {
      if (elements[i]) --bit;
      cells.Add(elements[i] && (kept >> bit & 1) != 0 ? elements[i] : Cell());
    }
    rows.Add(MakeArray(cells, arena).bytes);
  }
  return MakeArray(rows, arena);
}

// What one array has beyond the other's length is left out.
Map Zip(Array keys, Array values, Arena& arena, Cells& cells, const KernelCall& call) {
  for (size_t i = 0; i < std::min(keys.size(), values.size()); ++i) {
    cells.Add(keys.elements()[i]);
    cells.Add(values.elements()[i]);
  }
  return MakeMap(cells, MapKeyType(call.result), arena);
}

Map MapOf(VariadicArgs keys_and_values, Arena& arena, Cells& cells, const KernelCall& call) {
  for (size_t i = 0; i < keys_and_values.size(); ++i)
    cells.AddRow(*keys_and_values[i].column, keys_and_values[i].row);
  return MakeMap(cells, MapKeyType(call.result), arena);
}

// Of what a lambda has made. As in ksqlDB, that cannot repeat a key or give a NULL value.
Map MapOfEntries(Array entries, Arena& arena, Cells& cells, const KernelCall& call) {
  for (size_t i = 0; i < entries.size(); ++i) {
    const Record entry{entries.elements()[i].value_or("")};
    if (!entry.field(1))
      throw SqlError(SqlState::kInvalidParameterValue, "a lambda cannot leave NULL in a map");
    cells.AddAll(CellList(entry.bytes));
  }
  const Map map = MakeMap(cells, MapKeyType(call.result), arena);
  if (map.size() == entries.size()) return map;
  throw SqlError(SqlState::kInvalidParameterValue, "a lambda cannot give a map's key twice");
}

std::optional<Map> Unite(std::optional<Map> left, std::optional<Map> right, Arena& arena,
                         Cells& cells, const KernelCall& call) {
  if (!left || !right) return left ? left : right;
  cells.AddAll(CellList(left->bytes));
  cells.AddAll(CellList(right->bytes));
  return MakeMap(cells, MapKeyType(call.result), arena);
}

Type ArrayOfFirst(std::span<const Type> args) { return ArrayType(args[0]); }

Type MapOfElements(std::span<const Type> args) {
  return MapType(ElementType(args[0]), ElementType(args[1]));
}

}  // namespace

void RegisterKsqlCollections(FunctionRegistry& registry) {
  using enum TypeId;
  AddKsqlAs<Contains>(registry, "array_contains", {kAnyArray, kAnyElement}, kBool);
  AddKsqlAs<Remove>(registry, "array_remove", {kAnyArray, kAnyElement}, kAnyArray);
  AddKsql<Concatenate>(registry, "array_concat");
  AddKsql<Slice>(registry, "slice");
  AddKsqlAs<Join>(registry, "array_join", {kAnyArray, kText}, kText).Defaults({","});
  AddKsql<Series<int32_t>>(registry, "generate_series");
  AddKsql<Series<int64_t>>(registry, "generate_series");
  AddKsql<SeriesBy<int32_t>>(registry, "generate_series");
  AddKsql<SeriesBy<int64_t>>(registry, "generate_series");
  AddKsqlAs<Zip>(registry, "as_map", {ArrayType(kText), kAnyArray}, kAnyMap)
      .ResultOf(MapOfElements);
  AddKsql<Unite>(registry, "map_union");
  registry.Add<ElementAt>("ksql_element").Internal();
  registry.Add<IsAscending>("ksql_is_ascending").Internal();
  registry.Add<Cube>("ksql_cube").ResultOf(ArrayOfFirst).Internal();
  registry.Add<MapOf>("ksql_map").Internal();
  registry.Add<MapOfEntries>("ksql_map_of_entries").Internal();
}

}  // namespace freshet
