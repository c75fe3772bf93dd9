// Types Flink's functions of arrays and maps.

#include <limits>
#include <string>
#include <utility>

#include "sql/expr/build.h"
#include "sql/flink/casts.h"
#include "sql/flink/function_call.h"
#include "sql/flink/literals.h"
#include "sql/flink/special_forms.h"
#include "sql/flink/types.h"

namespace freshet {
namespace {

Expr TakeCollection(FlinkCall& call, size_t index, TypeId id) {
  if (call.TypeOf(index).id != id) throw call.Mismatch();
  return call.Take(index).expr;
}

// All of the arguments, in their common type.
std::vector<Expr> TakeAlike(FlinkCall& call, TypeId id) {
  std::vector<Expr> args = CoerceToCommonType(call.TakeFrom(0), call.name(), call.context());
  if (args[0].type.id != id) throw call.Mismatch();
  return args;
}

// An array and a value that could be its element.
std::vector<Expr> TakeArrayAndElement(FlinkCall& call) {
  Expr array = TakeCollection(call, 0, TypeId::kArray);
  const std::optional<Type> element = FlinkCommonType(ElementType(array.type), call.TypeOf(1));
  if (!element) throw call.Mismatch();
  return ExprList(FlinkConvert({std::move(array)}, ArrayType(*element), call.context()),
                  FlinkConvert(call.Take(1), *element, call.context()));
}

// A call whose result has the type of its first argument.
Expr LikeFirst(std::string_view name, std::vector<Expr> args) {
  const Type type = args[0].type;
  return MakeCallAs(type, name, std::move(args));
}

// A balanced tree, so that a long list is not a deep one.
Expr Combined(std::string_view name, std::span<Expr> args) {
  if (args.size() == 1) return std::move(args[0]);
  const size_t half = args.size() / 2;
  return LikeFirst(name,
                   ExprList(Combined(name, args.first(half)), Combined(name, args.subspan(half))));
}

Expr Cardinality(FlinkCall& call) {
  if (call.TypeOf(0).id == TypeId::kMap) return MakeCall("map_length", call.Take(0).expr);
  return MakeCall("cardinality", TakeCollection(call, 0, TypeId::kArray));
}

Expr OnlyElement(FlinkCall& call) {
  Expr array = TakeCollection(call, 0, TypeId::kArray);
  const Type type = ElementType(array.type);
  return MakeCallAs(type, "flink_element", ExprList(std::move(array)));
}

Expr ArrayContains(FlinkCall& call) {
  return MakeCall(">", MakeCall("flink_array_position", TakeArrayAndElement(call)), IntLiteral(0));
}

Expr ArrayPosition(FlinkCall& call) {
  std::vector<Expr> args = TakeArrayAndElement(call);
  Expr is_null = MakeIsNull(call.context().expansion.Copy(args[1]));
  return MakeForm(Form::kCase, ExprList(std::move(is_null), MakeNull(TypeId::kInt32),
                                        MakeCall("flink_array_position", std::move(args))));
}

Expr ArrayRemove(FlinkCall& call) { return LikeFirst("array_remove", TakeArrayAndElement(call)); }

Expr ArrayExtend(FlinkCall& call) {
  std::vector<Expr> args = TakeArrayAndElement(call);
  args[1] = MakeCallAs(args[0].type, "array", ExprList(std::move(args[1])));
  if (call.name() == "array_prepend") std::swap(args[0], args[1]);
  return LikeFirst("flink_array_concat", std::move(args));
}

Expr ArrayConcat(FlinkCall& call) {
  std::vector<Expr> arrays = TakeAlike(call, TypeId::kArray);
  return Combined("flink_array_concat", arrays);
}

Expr ArrayUnion(FlinkCall& call) {
  return LikeFirst("flink_array_distinct", ExprList(ArrayConcat(call)));
}

Expr ArrayOverlap(FlinkCall& call) {
  std::vector<Expr> args = TakeAlike(call, TypeId::kArray);
  args.push_back(MakeBool(call.name() == "array_intersect"));
  return LikeFirst("flink_array_distinct",
                   ExprList(LikeFirst("flink_array_overlap", std::move(args))));
}

Expr ArrayRearrange(FlinkCall& call) {
  return LikeFirst("flink_" + std::string(call.name()), TakeAlike(call, TypeId::kArray));
}

// NULL is lowest unless the call says where it goes.
Expr ArraySort(FlinkCall& call) {
  Expr ascending = call.size() > 1 ? call.Take(1, TypeId::kBool) : MakeBool(true);
  Expr nulls_first =
      call.size() > 2 ? call.Take(2, TypeId::kBool) : call.context().expansion.Copy(ascending);
  return LikeFirst("flink_array_sort", ExprList(TakeCollection(call, 0, TypeId::kArray),
                                                std::move(ascending), std::move(nulls_first)));
}

Expr ArrayExtreme(FlinkCall& call) {
  Expr array = TakeCollection(call, 0, TypeId::kArray);
  const Type type = ElementType(array.type);
  return MakeCallAs(type, "flink_array_extreme",
                    ExprList(std::move(array), MakeBool(call.name() == "array_max")));
}

Expr ArraySlice(FlinkCall& call) {
  Expr last = call.size() > 2 ? call.Take(2, TypeId::kInt32)
                              : IntLiteral(std::numeric_limits<int32_t>::max());
  return LikeFirst("flink_array_slice", ExprList(TakeCollection(call, 0, TypeId::kArray),
                                                 call.Take(1, TypeId::kInt32), std::move(last)));
}

Expr ArrayJoin(FlinkCall& call) {
  std::vector<Expr> args = ExprList(FlinkConvert({TakeCollection(call, 0, TypeId::kArray)},
                                                 ArrayType(TypeId::kText), call.context()));
  for (size_t i = 1; i < call.size(); ++i) args.push_back(call.TakeText(i));
  return MakeCall("array_to_string", std::move(args));
}

Expr MapOfArrays(Expr keys, Expr values) {
  const Type type = MapType(ElementType(keys.type), ElementType(values.type));
  return MakeCallAs(type, "map_from_key_values", ExprList(std::move(keys), std::move(values)));
}

Expr MapFromArrays(FlinkCall& call) {
  return MapOfArrays(TakeCollection(call, 0, TypeId::kArray),
                     TakeCollection(call, 1, TypeId::kArray));
}

Expr MapConstructor(FlinkCall& call) {
  if (call.size() % 2 != 0) throw call.Mismatch();
  std::vector<Located> keys;
  std::vector<Located> values;
  for (size_t i = 0; i < call.size(); ++i) (i % 2 == 0 ? keys : values).push_back(call.Take(i));
  return MapOfArrays(BindFlinkArray(std::move(keys), call.context()),
                     BindFlinkArray(std::move(values), call.context()));
}

Expr MapSide(FlinkCall& call) {
  return MakeCall(call.name(), TakeCollection(call, 0, TypeId::kMap));
}

Expr MapEntries(FlinkCall& call) {
  Expr map = TakeCollection(call, 0, TypeId::kMap);
  const Type entry = RecordType({{"key", MapKeyType(map.type)}, {"value", MapValueType(map.type)}});
  return MakeCallAs(ArrayType(entry), "flink_map_entries", ExprList(std::move(map)));
}

Expr MapUnion(FlinkCall& call) {
  std::vector<Expr> maps = TakeAlike(call, TypeId::kMap);
  return Combined("flink_map_union", maps);
}

constexpr FlinkFunction kCollectionFunctions[] = {
    {"array_append", 2, 2, ArrayExtend},      {"array_concat", 1, kAnyNumber, ArrayConcat},
    {"array_contains", 2, 2, ArrayContains},  {"array_distinct", 1, 1, ArrayRearrange},
    {"array_except", 2, 2, ArrayOverlap},     {"array_intersect", 2, 2, ArrayOverlap},
    {"array_join", 2, 3, ArrayJoin},          {"array_max", 1, 1, ArrayExtreme},
    {"array_min", 1, 1, ArrayExtreme},        {"array_position", 2, 2, ArrayPosition},
    {"array_prepend", 2, 2, ArrayExtend},     {"array_remove", 2, 2, ArrayRemove},
    {"array_reverse", 1, 1, ArrayRearrange},  {"array_slice", 2, 3, ArraySlice},
    {"array_sort", 1, 3, ArraySort},          {"array_union", 2, 2, ArrayUnion},
    {"cardinality", 1, 1, Cardinality},       {"element", 1, 1, OnlyElement},
    {"map", 2, kAnyNumber, MapConstructor},   {"map_entries", 1, 1, MapEntries},
    {"map_from_arrays", 2, 2, MapFromArrays}, {"map_keys", 1, 1, MapSide},
    {"map_union", 1, kAnyNumber, MapUnion},   {"map_values", 1, 1, MapSide},
};

}  // namespace

std::span<const FlinkFunction> FlinkCollectionFunctions() { return kCollectionFunctions; }

}  // namespace freshet
