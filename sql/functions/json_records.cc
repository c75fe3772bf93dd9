// Fills records from JSON objects: jsonb_populate_record, jsonb_to_recordset and their kin.
//
// A field takes the member of its name. Arrays, records and maps are filled part by part, and any
// other type reads the member's text, as they do too if the member is a string.

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "sql/functions/container_errors.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/jsonb.h"
#include "sql/types/map.h"
#include "sql/types/nested.h"
#include "sql/types/record.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

using Text = std::string_view;

// What follows lets one filler read both json and jsonb.

template <typename Visit>
void ForEachElement(Json array, const Visit& visit) {
  for (JsonCursor cursor(array); cursor.Next();) visit(cursor.value());
}

template <typename Visit>
void ForEachElement(Jsonb array, const Visit& visit) {
  for (size_t i = 0; i < array.size(); ++i) visit(array.element(i));
}

template <typename Visit>
void ForEachMember(Json object, Arena& arena, const Visit& visit) {
  for (JsonCursor cursor(object); cursor.Next();) visit(cursor.key().string(arena), cursor.value());
}

template <typename Visit>
void ForEachMember(Jsonb object, Arena& /*arena*/, const Visit& visit) {
  for (size_t i = 0; i < object.size(); ++i) visit(object.key(i), object.value(i));
}

std::optional<Json> FindMember(Json object, Text name, Arena& arena) {
  std::optional<Json> last;
  ForEachMember(object, arena, [&](Text key, Json value) {
    if (key == name) last = value;
  });
  return last;
}

std::optional<Jsonb> FindMember(Jsonb object, Text name, Arena& /*arena*/) {
  return object.Find(name);
}

Text StringOf(Json value, Arena& arena) { return value.string(arena); }
Text StringOf(Jsonb value, Arena& /*arena*/) { return value.string(); }

void AppendDocument(Json value, std::string& out) { out += value.trimmed().bytes; }
void AppendDocument(Jsonb value, std::string& out) { AppendJsonb(value, out); }

// What lasts from row to row. The deques keep their items in place as they grow.
struct FillerWorkspace {
  std::deque<CellListBuilder> lists;  // One for each level of the type.
  std::deque<ColumnBuilder> parsers;  // One for each type that has been read from text.
  std::string text;
};

template <typename Document>
class Filler {
 public:
  Filler(Arena& arena, FillerWorkspace& workspace) : arena_(arena), workspace_(workspace) {}

  // A field without a member is as in `base`.
  Record FillRecord(Type type, Document object, Record base, size_t level = 0) {
    RequireObject(object);
    CellListBuilder& cells = ListAt(level);
    for (const RecordField& field : RecordFields(type)) {
      const Cell old = base.field(cells.size());
      if (const std::optional<Document> member = FindMember(object, field.name, arena_)) {
        AddPart(field.type, *member, level, {old.value_or("")});
      } else {
        cells.Add(old);
      }
    }
    return MakeRecord(cells, arena_);
  }

  Array FillRecords(Type type, Document objects, Record base, Text function) {
    if (objects.kind() != JsonKind::kArray)
      ThrowWrongJson(fmt::format("cannot call {} on a non-array", function));
    CellListBuilder& rows = ListAt(0);
    ForEachElement(objects, [&](Document object) {
      if (object.kind() != JsonKind::kObject)
        ThrowWrongJson(fmt::format("argument of {} must be an array of objects", function));
      rows.AddValue(FillRecord(type, object, base, 1));
    });
    return MakeArray(rows, arena_);
  }

 private:
  // The first value that is no array decides the rank, and the first array at each depth a length.
  struct Shape {
    static constexpr int32_t kUnknownLength = -1;

    Shape() { dimensions.fill({.length = kUnknownLength}); }

    size_t rank = 0;
    std::array<ArrayDimension, kMaxArrayDimensions> dimensions;
  };

  static void RequireObject(Document value) {
    if (value.kind() == JsonKind::kObject) return;
    ThrowWrongJson(fmt::format("cannot call populate_composite on {}",
                               value.kind() == JsonKind::kArray ? "an array" : "a scalar"));
  }

  CellListBuilder& ListAt(size_t level) {
    if (level >= workspace_.lists.size()) workspace_.lists.resize(level + 1);
    return workspace_.lists[level];
  }

  void AddPart(Type type, Document value, size_t level, Record base = {}) {
    CellListBuilder& cells = ListAt(level);
    if (value.kind() == JsonKind::kNull) return cells.AddNull();
    if (!IsNested(type.id) || value.kind() == JsonKind::kString)
      return AddParsed(type, TextFor(type, value), cells);
    if (type.id == TypeId::kArray) return cells.AddValue(FillArray(type, value, level + 1));
    if (type.id == TypeId::kMap) return cells.AddValue(FillMap(type, value, level + 1));
    cells.AddValue(FillRecord(type, value, base, level + 1));
  }

  // A string loses its quotes, unless it stays JSON.
  Text TextFor(Type type, Document value) {
    std::string& text = workspace_.text;
    text.clear();
    if (value.kind() != JsonKind::kString) {
      AppendDocument(value, text);
      return text;
    }
    const Text string = StringOf(value, arena_);
    if (type.id != TypeId::kJson && type.id != TypeId::kJsonb) return string;
    AppendJsonString(string, text);
    return text;
  }

  void AddParsed(Type type, Text text, CellListBuilder& cells) {
    if (type.id == TypeId::kText) return cells.Add(text);
    std::deque<ColumnBuilder>& parsers = workspace_.parsers;
    const auto known = std::ranges::find(parsers, type, &ColumnBuilder::type);
    ColumnBuilder& parser = known != parsers.end() ? *known : parsers.emplace_back(type);
    ParseText(text, parser);
    VisitPhysical(type.id, [&]<typename T>(std::type_identity<T>) {
      const T* end =
          parser.Extend<T>(0).data();  // Finishing a column for each value would allocate.
      cells.AddValue(end[-1]);
    });
    parser.Truncate(0);
  }

  Map FillMap(Type type, Document object, size_t level) {
    RequireObject(object);
    CellListBuilder& entries = ListAt(level);
    ForEachMember(object, arena_, [&](Text key, Document value) {
      AddParsed(MapKeyType(type), key, entries);
      AddPart(MapValueType(type), value, level);
    });
    return MakeMap(entries, WithoutModifier(MapKeyType(type)), arena_);
  }

  Array FillArray(Type type, Document array, size_t level) {
    Shape shape;
    AddElements(ElementType(type), array, level, 0, shape);
    CellListBuilder& elements = ListAt(level);
    if (elements.size() == 0) return {};
    return MakeArray(elements, std::span(shape.dimensions).first(shape.rank), arena_);
  }

  void AddElements(Type element, Document array, size_t level, size_t depth, Shape& shape) {
    if (array.kind() != JsonKind::kArray)
      throw SqlError(SqlState::kInvalidTextRepresentation, "expected JSON array");
    CheckArrayRank(depth + 1);
    int32_t length = 0;
    ForEachElement(array, [&](Document item) {
      ++length;
      if (shape.rank == 0 && item.kind() != JsonKind::kArray) shape.rank = depth + 1;
      if (shape.rank == depth + 1) return AddPart(element, item, level);
      AddElements(element, item, level, depth + 1, shape);
    });
    if (shape.rank == 0) shape.rank = depth + 1;
    int32_t& expected = shape.dimensions[depth].length;
    if (expected != Shape::kUnknownLength && expected != length) {
      throw SqlError(SqlState::kInvalidTextRepresentation, "malformed JSON array")
          .WithDetail("Multidimensional arrays must have sub-arrays with matching dimensions.");
    }
    expected = length;
  }

  Arena& arena_;
  FillerWorkspace& workspace_;
};

using Workspace = Scratch<FillerWorkspace>;

template <typename Document>
std::optional<Record> Populate(std::optional<Record> base, std::optional<Document> object,
                               Arena& arena, Workspace& workspace, const KernelCall& call) {
  if (!object) return base;
  return Filler<Document>(arena, workspace)
      .FillRecord(call.result, *object, base.value_or(Record()));
}

template <typename Document>
SetOf<Record> PopulateSet(std::optional<Record> base, Document objects, Arena& arena,
                          Workspace& workspace, const KernelCall& call) {
  return Filler<Document>(arena, workspace)
      .FillRecords(ElementType(call.result), objects, base.value_or(Record()), call.function->name);
}

// The binder gives these two their fields, from the column definitions in FROM.
Type RecordWithoutFields(std::span<const Type> /*args*/) { return RecordType({}); }
Type SetWithoutFields(std::span<const Type> /*args*/) { return ArrayType(RecordType({})); }

Type DefinedRecord(Type record, const KernelCall& call) {
  if (!RecordFields(record).empty()) return record;
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("could not determine row type for result of {}", call.function->name))
      .WithHint("Call the function in the FROM clause with a column definition list.");
}

template <typename Document>
Record ToRecord(Document object, Arena& arena, Workspace& workspace, const KernelCall& call) {
  const Type record = DefinedRecord(call.result, call);
  return Filler<Document>(arena, workspace).FillRecord(record, object, {});
}

template <typename Document>
SetOf<Record> ToRecordSet(Document objects, Arena& arena, Workspace& workspace,
                          const KernelCall& call) {
  const Type record = DefinedRecord(ElementType(call.result), call);
  return Filler<Document>(arena, workspace).FillRecords(record, objects, {}, call.function->name);
}

Type TypeOfBase(std::span<const Type> args) { return args[0]; }
Type SetOfBase(std::span<const Type> args) { return ArrayType(args[0]); }

template <typename Document>
void RegisterFor(FunctionRegistry& registry, TypeId id) {
  using enum TypeId;
  const std::string prefix(ShortTypeName(id));
  registry.AddAs<Populate<Document>>(prefix + "_populate_record", {kRecord, id}, kRecord)
      .ResultOf(TypeOfBase);
  registry.AddAs<PopulateSet<Document>>(prefix + "_populate_recordset", {kRecord, id}, kAnyArray)
      .ResultOf(SetOfBase);
  registry.AddAs<ToRecord<Document>>(prefix + "_to_record", {id}, kRecord)
      .ResultOf(RecordWithoutFields);
  registry.AddAs<ToRecordSet<Document>>(prefix + "_to_recordset", {id}, kAnyArray)
      .ResultOf(SetWithoutFields);
}

}  // namespace

void RegisterJsonRecords(FunctionRegistry& registry) {
  RegisterFor<Json>(registry, TypeId::kJson);
  RegisterFor<Jsonb>(registry, TypeId::kJsonb);
}

}  // namespace freshet
