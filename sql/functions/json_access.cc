// Reads the parts of json and jsonb. A part points into its document.

#include <fmt/core.h>

#include "sql/functions/container_errors.h"
#include "sql/functions/families.h"
#include "sql/functions/json_steps.h"
#include "sql/functions/kernel.h"
#include "sql/types/jsonb.h"
#include "sql/types/record.h"

namespace freshet {
namespace {

using Text = std::string_view;
using Cells = Scratch<CellListBuilder>;
using Buffer = Scratch<std::string>;

// The strings of json are resolved as they are read, which \u0000 does not survive.
template <typename Doc>
constexpr bool kNeverFails = std::is_same_v<Doc, Jsonb>;

// Calls visit(key, value) for each member of an object.
template <typename Visit>
void ForEachMember(Jsonb object, Arena& /*arena*/, Visit visit) {
  for (size_t i = 0; i < object.size(); ++i) visit(object.key(i), object.value(i));
}

template <typename Visit>
void ForEachMember(Json object, Arena& arena, Visit visit) {
  for (JsonCursor cursor(object); cursor.Next();) visit(cursor.key().string(arena), cursor.value());
}

template <typename Visit>
void ForEachElement(Jsonb array, Visit visit) {
  for (size_t i = 0; i < array.size(); ++i) visit(array.element(i));
}

template <typename Visit>
void ForEachElement(Json array, Visit visit) {
  for (JsonCursor cursor(array); cursor.Next();) visit(cursor.value());
}

size_t CountElements(Jsonb array) { return array.size(); }

size_t CountElements(Json array) {
  size_t count = 0;
  ForEachElement(array, [&](Json /*element*/) { ++count; });
  return count;
}

std::optional<Jsonb> FindMember(Jsonb doc, Text key, Arena& /*arena*/) { return doc.Find(key); }

// Of equal keys, the last one counts.
std::optional<Json> FindMember(Json doc, Text key, Arena& arena) {
  std::optional<Json> found;
  if (doc.kind() != JsonKind::kObject) return found;
  ForEachMember(doc, arena, [&](Text own_key, Json value) {
    if (own_key == key) found = value;
  });
  return found;
}

std::optional<Jsonb> FindElement(Jsonb doc, int32_t index) {
  if (doc.kind() != JsonKind::kArray) return std::nullopt;
  const std::optional<size_t> place = PlaceOfJsonIndex(index, doc.size());
  if (!place) return std::nullopt;
  return doc.element(*place);
}

std::optional<Json> FindElement(Json doc, int32_t index) {
  if (doc.kind() != JsonKind::kArray) return std::nullopt;
  int64_t to_skip = index < 0 ? static_cast<int64_t>(CountElements(doc)) + index : index;
  for (JsonCursor cursor(doc); cursor.Next();) {
    if (to_skip-- == 0) return cursor.value();
  }
  return std::nullopt;
}

// A string loses its quotes, and JSON's null becomes NULL.
std::optional<Text> AsText(std::optional<Jsonb> part, Arena& arena, std::string& buffer) {
  if (!part || part->kind() == JsonKind::kNull) return std::nullopt;
  if (part->kind() == JsonKind::kString) return part->string();
  buffer.clear();
  AppendJsonb(*part, buffer);
  return arena.Copy(buffer);
}

std::optional<Text> AsText(std::optional<Json> part, Arena& arena, std::string& /*buffer*/) {
  if (!part || part->kind() == JsonKind::kNull) return std::nullopt;
  return part->kind() == JsonKind::kString ? part->string(arena) : part->bytes;
}

Jsonb Trimmed(Jsonb doc) { return doc; }
Json Trimmed(Json doc) { return doc.trimmed(); }

Cell StepAt(ArrayOf<Text> path, size_t index) { return path[index]; }

Cell StepAt(VariadicArgs path, size_t index) {
  if (path[index].is_null()) return std::nullopt;
  return path[index].Get<Text>();
}

template <typename Doc>
std::optional<Doc> Member(Doc doc, Text key, Arena& arena) noexcept(kNeverFails<Doc>) {
  return FindMember(doc, key, arena);
}

template <typename Doc>
std::optional<Doc> Element(Doc doc, int32_t index) noexcept(kNeverFails<Doc>) {
  if constexpr (std::is_same_v<Doc, Jsonb>) {
    // PostgreSQL stores a scalar as an array of one, and this operator shows it.
    if (doc.is_scalar() && PlaceOfJsonIndex(index, 1)) return doc;
  }
  return FindElement(doc, index);
}

template <typename Doc>
std::optional<Doc> Step(Doc doc, Text step, Arena& arena) noexcept(kNeverFails<Doc>) {
  if (doc.kind() != JsonKind::kArray) return FindMember(doc, step, arena);
  const std::optional<int32_t> index = ParseJsonIndex(step);
  if (!index) return std::nullopt;
  return FindElement(doc, *index);
}

template <typename Doc, typename Path>
std::optional<Doc> AtPath(Doc doc, Path path, Arena& arena) noexcept(kNeverFails<Doc>) {
  std::optional<Doc> part = Trimmed(doc);
  for (size_t i = 0; i < path.size() && part; ++i) {
    const Cell step = StepAt(path, i);
    if (!step) return std::nullopt;
    part = Step(*part, *step, arena);
  }
  return part;
}

template <typename Doc>
std::optional<Text> MemberText(Doc doc, Text key, Arena& arena,
                               Buffer& buffer) noexcept(kNeverFails<Doc>) {
  return AsText(FindMember(doc, key, arena), arena, buffer);
}

template <typename Doc>
std::optional<Text> ElementText(Doc doc, int32_t index, Arena& arena,
                                Buffer& buffer) noexcept(kNeverFails<Doc>) {
  return AsText(Element(doc, index), arena, buffer);
}

template <typename Doc, typename Path>
std::optional<Text> TextAtPath(Doc doc, Path path, Arena& arena,
                               Buffer& buffer) noexcept(kNeverFails<Doc>) {
  return AsText(AtPath(doc, path, arena), arena, buffer);
}

template <typename Doc>
Text TypeOf(Doc doc) noexcept {
  return JsonKindName(doc.kind());
}

template <typename Doc>
int32_t ArrayLength(Doc doc) {
  if (doc.kind() == JsonKind::kObject) ThrowWrongJson("cannot get array length of a non-array");
  if (doc.kind() != JsonKind::kArray) ThrowWrongJson("cannot get array length of a scalar");
  return static_cast<int32_t>(CountElements(doc));
}

void RequireKind(JsonKind kind, JsonKind wanted, const KernelCall& call) {
  if (kind == wanted) return;
  Text found = "a scalar";
  if (kind == JsonKind::kArray) found = "an array";
  if (kind == JsonKind::kObject) found = "an object";
  ThrowWrongJson(fmt::format("cannot call {} on {}", call.function->name, found));
}

// `Part` is the type of the column: Doc itself, or Text.
template <typename Part, typename Doc>
Cell PartCell(Doc part, Arena& arena, std::string& buffer) {
  if constexpr (std::is_same_v<Part, Text>) {
    return AsText(std::optional(part), arena, buffer);
  } else {
    return part.bytes;
  }
}

template <typename Doc, typename Part>
SetOf<Part> Elements(Doc doc, Arena& arena, Cells& rows, Buffer& buffer, const KernelCall& call) {
  RequireKind(doc.kind(), JsonKind::kArray, call);
  ForEachElement(doc, [&](Doc element) { rows.Add(PartCell<Part>(element, arena, buffer)); });
  return MakeArray(rows, arena);
}

template <typename Doc>
SetOf<Text> Keys(Doc doc, Arena& arena, Cells& rows, const KernelCall& call) {
  RequireKind(doc.kind(), JsonKind::kObject, call);
  ForEachMember(doc, arena, [&](Text key, Doc /*value*/) { rows.Add(key); });
  return MakeArray(rows, arena);
}

template <typename Doc, typename Part>
SetOf<Record> Each(Doc doc, Arena& arena, Cells& rows, Cells& fields, Buffer& buffer,
                   const KernelCall& call) {
  RequireKind(doc.kind(), JsonKind::kObject, call);
  ForEachMember(doc, arena, [&](Text key, Doc value) {
    fields.Add(key);
    fields.Add(PartCell<Part>(value, arena, buffer));
    rows.AddValue(MakeRecord(fields, arena));
  });
  return MakeArray(rows, arena);
}

Type MemberRows(Type value) {
  return ArrayType(RecordType({{"key", TypeId::kText}, {"value", value}}));
}

template <typename Doc>
void RegisterFor(FunctionRegistry& registry, Type doc) {
  using enum TypeId;
  const std::string name(ShortTypeName(doc));
  registry.Add<Member<Doc>>("->");
  registry.Add<Element<Doc>>("->");
  registry.Add<MemberText<Doc>>("->>");
  registry.Add<ElementText<Doc>>("->>");
  registry.Add<AtPath<Doc, ArrayOf<Text>>>("#>");
  registry.Add<TextAtPath<Doc, ArrayOf<Text>>>("#>>");
  registry.AddAs<AtPath<Doc, VariadicArgs>>(name + "_extract_path", {doc, kText}, doc);
  registry.AddAs<TextAtPath<Doc, VariadicArgs>>(name + "_extract_path_text", {doc, kText}, kText);
  registry.Add<TypeOf<Doc>>(name + "_typeof");
  registry.Add<ArrayLength<Doc>>(name + "_array_length");

  registry.Add<Elements<Doc, Doc>>(name + "_array_elements").ReturnsSet("value");
  registry.Add<Elements<Doc, Text>>(name + "_array_elements_text").ReturnsSet("value");
  registry.Add<Keys<Doc>>(name + "_object_keys");
  registry.AddAs<Each<Doc, Doc>>(name + "_each", {doc}, MemberRows(doc));
  registry.AddAs<Each<Doc, Text>>(name + "_each_text", {doc}, MemberRows(kText));
}

}  // namespace

void RegisterJsonAccess(FunctionRegistry& registry) {
  RegisterFor<Json>(registry, TypeId::kJson);
  RegisterFor<Jsonb>(registry, TypeId::kJsonb);
  registry.Add<Step<Jsonb>>("subscript").Internal();
}

}  // namespace freshet
