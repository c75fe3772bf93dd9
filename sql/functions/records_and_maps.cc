// Makes records and maps, and takes them apart.

#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/map.h"
#include "sql/types/record.h"

namespace freshet {
namespace {

using Cells = Scratch<CellListBuilder>;
using Bytes = Scratch<std::string>;

Record Row(VariadicArgs fields, Arena& arena, Cells& cells) {
  for (size_t i = 0; i < fields.size(); ++i) cells.AddRow(*fields[i].column, fields[i].row);
  return MakeRecord(cells, arena);
}

std::optional<AnyCell> AsResult(Cell cell) {
  if (!cell) return std::nullopt;
  return AnyCell{*cell};
}

std::optional<AnyCell> Field(Record record, int32_t index) noexcept {
  return AsResult(record.field(index));
}

std::optional<size_t> FindEntry(Map map, AnyValue key, std::string& scratch) {
  const Cell wanted = CellAt(*key.column, key.row, scratch);
  if (!wanted) return std::nullopt;
  return map.Find(WithoutModifier(key.type()), *wanted);
}

std::optional<AnyCell> Lookup(Map map, AnyValue key, Bytes& bytes) noexcept {
  const std::optional<size_t> index = FindEntry(map, key, bytes);
  if (!index) return std::nullopt;
  return AsResult(map.value(*index));
}

bool HasKey(Map map, AnyValue key, Bytes& bytes) noexcept {
  return FindEntry(map, key, bytes).has_value();
}

int32_t Length(Map map) noexcept { return static_cast<int32_t>(map.size()); }

Array Keys(Map map, Arena& arena, Cells& cells) {
  for (size_t i = 0; i < map.size(); ++i) cells.Add(map.key(i));
  return MakeArray(cells, arena);
}

Array Values(Map map, Arena& arena, Cells& cells) {
  for (size_t i = 0; i < map.size(); ++i) cells.Add(map.value(i));
  return MakeArray(cells, arena);
}

// Each key as many times as its value says.
Array MultisetElements(Map map, Arena& arena, Cells& cells) {
  constexpr size_t kMaxElements = 1'000'000;
  size_t total = 0;
  for (size_t i = 0; i < map.size(); ++i) {
    const Cell count = map.value(i);
    for (int32_t left = count ? FromCell<int32_t>(*count) : 0; left > 0; --left) {
      if (++total > kMaxElements) {
        throw SqlError(SqlState::kProgramLimitExceeded,
                       "cannot unnest a multiset of more than 1000000 elements");
      }
      cells.Add(map.key(i));
    }
  }
  return MakeArray(cells, arena);
}

Map FromArrays(Array keys, Array values, Arena& arena, Cells& cells, const KernelCall& call) {
  if (keys.size() != values.size())
    throw SqlError(SqlState::kArraySubscriptError, "a map needs as many values as keys");
  for (size_t i = 0; i < keys.size(); ++i) {
    cells.Add(keys.elements()[i]);
    cells.Add(values.elements()[i]);
  }
  return MakeMap(cells, MapKeyType(call.result), arena);
}

Type KeysType(std::span<const Type> args) { return ArrayType(MapKeyType(args[0])); }
Type ValuesType(std::span<const Type> args) { return ArrayType(MapValueType(args[0])); }

Type MapOfElements(std::span<const Type> args) {
  return MapType(WithoutModifier(ElementType(args[0])), WithoutModifier(ElementType(args[1])));
}

}  // namespace

void RegisterRecordsAndMaps(FunctionRegistry& registry) {
  using enum TypeId;
  registry.Add<Row>("row").Internal();
  registry.Add<Field>("field").Internal();

  registry.AddAs<Lookup>("subscript", {kAnyMap, kMapKey}, kMapValue).Internal();
  registry.AddAs<HasKey>("map_contains", {kAnyMap, kMapKey}, kBool);
  registry.Add<Length>("map_length");
  registry.Add<Keys>("map_keys").ResultOf(KeysType);
  registry.Add<MultisetElements>("multiset_elements").ResultOf(KeysType).Internal();
  registry.Add<Values>("map_values").ResultOf(ValuesType);
  // Two kinds of pseudo-type, because keys and values need not agree.
  registry.AddAs<FromArrays>("map_from_key_values", {kAnyArray, kAnyCompatibleArray}, kAnyMap)
      .ResultOf(MapOfElements);
}

}  // namespace freshet
