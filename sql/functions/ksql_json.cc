// ksqlDB's functions of JSON in strings. As there, whatever follows the first value is ignored.

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "sql/functions/compiled.h"
#include "sql/functions/families.h"
#include "sql/functions/flink_text.h"
#include "sql/functions/ksql_kernel.h"
#include "sql/functions/ksql_text.h"
#include "sql/functions/string_result.h"
#include "sql/types/json.h"
#include "sql/types/json_lexer.h"
#include "sql/types/map.h"
#include "sql/types/nested.h"

namespace freshet {
namespace {

using Text = std::string_view;
using MaybeText = std::optional<Text>;
using Cells = Scratch<CellListBuilder>;

Text FirstValueOf(Text text) {
  JsonLexer lexer(text);
  for (int64_t depth = 0; lexer.token() != JsonLexer::Token::kEnd; lexer.Advance()) {
    const Text token = lexer.text();
    if (token == "[" || token == "{") ++depth;
    if (token == "]" || token == "}") --depth;
    if (depth <= 0) return {text.data(), token.data() + token.size()};
  }
  return text;
}

// Nothing if the text is blank. Throws if it is no JSON.
std::optional<Json> ReadDocument(Text text) {
  if (TrimSpaces(text).empty()) return std::nullopt;
  try {
    CheckJson(text);
  } catch (const SqlError&) {
    text = FirstValueOf(text);
    CheckJson(text);
  }
  return Json{text}.trimmed();
}

std::optional<Json> ReadDocumentOf(JsonKind kind, Text text) {
  const std::optional<Json> document = ReadDocument(text);
  return document && document->kind() == kind ? document : std::nullopt;
}

std::optional<Json> TryReadDocument(Text text) {
  try {
    return ReadDocument(text);
  } catch (const SqlError&) {
    return std::nullopt;
  }
}

// Without white space or needless escapes.
void AppendCompact(Json json, std::string& out) {
  std::string scratch;
  for (JsonLexer lexer(json.bytes); lexer.token() != JsonLexer::Token::kEnd; lexer.Advance()) {
    if (lexer.token() == JsonLexer::Token::kString) {
      AppendJsonString(UnescapeJsonString(lexer.text(), scratch), out);
    } else {
      out += lexer.text();
    }
  }
}

// A string's characters, or any other value's JSON.
Text ContentOf(Json json, Arena& arena) {
  if (json.kind() == JsonKind::kString) return json.string(arena);
  std::string& text = ResultBuffer();
  AppendCompact(json, text);
  return arena.Copy(text);
}

// $ followed by .name, [0] and ["name"].
struct FieldPath {
  explicit FieldPath(Text path) {
    TextScanner in(path);
    bool is_valid = in.Take('$');
    while (is_valid && !in.done()) {
      is_valid = in.Take('.') ? TakeName(in) : in.Take('[') && TakeSubscript(in) && in.Take(']');
    }
    if (!is_valid) throw UnreadableAs(path, "a JSON path");
  }

  bool TakeName(TextScanner& in) {
    return !steps.emplace_back(in.TakeWhile([](char next) { return next != '.' && next != '['; }))
                .empty();
  }

  bool TakeSubscript(TextScanner& in) {
    if (!in.Take('"'))
      return !steps.emplace_back(in.TakeWhile([](char next) { return next != ']'; })).empty();
    for (std::string& name = steps.emplace_back(); !in.Take('"'); in.Skip(1)) {
      in.Take('\\');
      if (in.done()) return false;
      name += in.Peek();
    }
    return true;
  }

  std::vector<std::string> steps;
};

// Of members with one name, the last counts.
std::optional<Json> ChildOf(Json parent, Text step, Arena& arena) {
  std::optional<Json> child;
  if (parent.kind() == JsonKind::kObject) {
    for (JsonCursor cursor(parent); cursor.Next();) {
      if (cursor.key().string(arena) == step) child = cursor.value();
    }
  } else if (parent.kind() == JsonKind::kArray) {
    int64_t index = ReadKsqlInteger(step).value_or(-1);
    for (JsonCursor cursor(parent); index >= 0 && cursor.Next(); --index) {
      if (index == 0) child = cursor.value();
    }
  }
  return child;
}

MaybeText ExtractField(Text text, Text path, Arena& arena) {
  std::optional<Json> json = ReadDocument(text);
  for (const std::string& step : Compiled<FieldPath>(path).steps) {
    if (json) json = ChildOf(*json, step, arena);
  }
  return json ? MaybeText(ContentOf(*json, arena)) : std::nullopt;
}

bool IsJson(MaybeText text) noexcept { return TryReadDocument(text.value_or("")).has_value(); }

// An integer equals only an integer, and a fraction only a fraction.
bool IsElement(Json element, std::optional<AnyValue> value, Arena& arena) {
  const JsonKind kind = element.kind();
  if (!value) return kind == JsonKind::kNull;
  const bool is_fraction =
      kind == JsonKind::kNumber && element.bytes.find_first_of(".eE") != Text::npos;
  switch (value->type().id) {
    case TypeId::kBool:
      return element.bytes == (value->Get<bool>() ? "true" : "false");
    case TypeId::kInt32:
      return ReadKsqlInteger(element.bytes) == value->Get<int32_t>();
    case TypeId::kInt64:
      return ReadKsqlInteger(element.bytes) == value->Get<int64_t>();
    case TypeId::kFloat64:
      return is_fraction && ReadFlinkDouble(element.bytes) == value->Get<double>();
    case TypeId::kNumeric:
      return is_fraction && Compare(ParseNumeric(element.bytes, arena), value->Get<Numeric>()) == 0;
    case TypeId::kText:
      return kind == JsonKind::kString && element.string(arena) == value->Get<Text>();
    default:
      return false;
  }
}

bool ArrayContains(Text text, std::optional<AnyValue> value, Arena& arena) {
  const std::optional<Json> array = TryReadDocument(text);
  if (!array || array->kind() != JsonKind::kArray) return false;
  for (JsonCursor cursor(*array); cursor.Next();) {
    if (IsElement(cursor.value(), value, arena)) return true;
  }
  return false;
}

std::optional<int32_t> ArrayLength(Text text) {
  const std::optional<Json> array = ReadDocumentOf(JsonKind::kArray, text);
  if (!array) return std::nullopt;
  int32_t length = 0;
  for (JsonCursor cursor(*array); cursor.Next();) ++length;
  return length;
}

std::optional<ArrayOf<Text>> Items(Text text, Arena& arena, Cells& cells) {
  const std::optional<Json> array = ReadDocumentOf(JsonKind::kArray, text);
  if (!array) return std::nullopt;
  for (JsonCursor cursor(*array); cursor.Next();) {
    std::string& item = ResultBuffer();
    AppendCompact(cursor.value(), item);
    cells.Add(item);
  }
  return MakeArray(cells, arena);
}

// The members of objects. A name keeps its first place and its last value.
class Members {
 public:
  struct Member {
    Text name;
    Json value;
    size_t place;
  };

  void Clear() { members_.clear(); }

  void Add(Json object, Arena& arena) {
    for (JsonCursor cursor(object); cursor.Next();)
      members_.push_back({cursor.key().string(arena), cursor.value(), members_.size()});
  }

  std::span<const Member> Merged() {
    std::ranges::sort(members_, {},
                      [](const Member& each) { return std::pair(each.name, each.place); });
    size_t kept = 0;
    for (const Member& member : members_) {
      if (kept > 0 && members_[kept - 1].name == member.name) {
        members_[kept - 1].value = member.value;
      } else {
        members_[kept++] = member;
      }
    }
    members_.resize(kept);
    std::ranges::sort(members_, {}, &Member::place);
    return members_;
  }

 private:
  std::vector<Member> members_;
};

std::optional<ArrayOf<Text>> Keys(Text text, Arena& arena, Cells& cells,
                                  Scratch<Members>& members) {
  const std::optional<Json> object = ReadDocumentOf(JsonKind::kObject, text);
  if (!object) return std::nullopt;
  members.Clear();
  members.Add(*object, arena);
  for (const Members::Member& member : members.Merged()) cells.Add(member.name);
  return MakeArray(cells, arena);
}

std::optional<Map> Records(Text text, Arena& arena, Cells& cells) {
  const std::optional<Json> object = ReadDocumentOf(JsonKind::kObject, text);
  if (!object) return std::nullopt;
  for (JsonCursor cursor(*object); cursor.Next();) {
    cells.Add(cursor.key().string(arena));
    cells.Add(ContentOf(cursor.value(), arena));
  }
  return MakeMap(cells, TypeId::kText, arena);
}

// Before an element or a member, unless that is the first.
void AppendComma(std::string& out) {
  if (out.back() != '[' && out.back() != '{') out += ',';
}

void AppendMerged(std::span<const Json> objects, Members& members, Arena& arena, std::string& out) {
  members.Clear();
  for (const Json object : objects) members.Add(object, arena);
  out += '{';
  for (const Members::Member& member : members.Merged()) {
    AppendComma(out);
    AppendJsonString(member.name, out);
    AppendCompact(member.value, out += ':');
  }
  out += '}';
}

void AppendChained(std::span<const Json> values, std::string& out) {
  const auto append = [&out](Json element) {
    AppendComma(out);
    AppendCompact(element, out);
  };
  out += '[';
  for (const Json value : values) {
    if (value.kind() == JsonKind::kArray) {
      for (JsonCursor cursor(value); cursor.Next();) append(cursor.value());
    } else {
      append(value);
    }
  }
  out += ']';
}

MaybeText Concatenate(VariadicArgs texts, Arena& arena, Scratch<std::vector<Json>>& values,
                      Scratch<Members>& members) {
  values.clear();
  for (size_t i = 0; i < texts.size(); ++i) {
    const std::optional<Json> value = ReadDocument(texts[i].Get<Text>());  // NULL is blank.
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  std::string& result = ResultBuffer();
  if (std::ranges::all_of(values, [](Json value) { return value.kind() == JsonKind::kObject; })) {
    AppendMerged(values, members, arena, result);
  } else {
    AppendChained(values, result);
  }
  return KeepResult(result, arena);
}

void AppendValue(Type type, Cell cell, std::string& out);

// A map or a struct, in the order of the names.
void AppendObject(Type type, CellList parts, std::string& out) {
  const bool is_map = type.id == TypeId::kMap;
  std::map<std::string, size_t> places;
  for (size_t i = is_map ? 1 : 0; i < parts.size(); i += is_map ? 2 : 1) {
    std::string name;
    if (is_map)
      AppendKsqlText(MapKeyType(type), parts[i - 1], name);
    else
      name = RecordFields(type)[i].name;
    places.emplace(std::move(name), i);
  }
  out += '{';
  for (const auto& [name, place] : places) {
    AppendComma(out);
    AppendJsonString(name, out);
    AppendValue(PartType(type, is_map ? 1 : place), parts[place], out += ':');
  }
  out += '}';
}

bool IsWrittenBare(Type type, Text cell) {
  if (type.id == TypeId::kFloat64) return std::isfinite(FromCell<double>(cell));
  return type.id == TypeId::kBool || type.id == TypeId::kInt32 || type.id == TypeId::kInt64 ||
         type.id == TypeId::kNumeric;
}

void AppendValue(Type type, Cell cell, std::string& out) {
  CheckResultSize(out.size());
  if (!cell || IsWrittenBare(type, *cell)) return AppendKsqlText(type, cell, out);
  if (type.id == TypeId::kText) return AppendJsonString(*cell, out);
  if (!IsNested(type.id)) {
    std::string text;
    AppendKsqlText(type, cell, text);
    return AppendJsonString(text, out);
  }
  const CellList parts = PartsOf(type, *cell);
  if (type.id != TypeId::kArray) return AppendObject(type, parts, out);
  out += '[';
  for (size_t i = 0; i < parts.size(); ++i) {
    AppendComma(out);
    AppendValue(ElementType(type), parts[i], out);
  }
  out += ']';
}

Text ToJson(std::optional<AnyValue> value, Arena& arena, Scratch<std::string>& cell) {
  if (!value) return "null";
  std::string& result = ResultBuffer();
  AppendValue(value->type(), CellAt(*value->column, value->row, cell), result);
  return KeepResult(result, arena);
}

}  // namespace

void RegisterKsqlJson(FunctionRegistry& registry) {
  constexpr TypeId kText = TypeId::kText;
  AddKsql<ExtractField>(registry, "extractjsonfield");
  AddKsql<IsJson>(registry, "is_json_string");
  AddKsql<ArrayContains>(registry, "json_array_contains");
  AddKsql<ArrayLength>(registry, "json_array_length");
  AddKsql<Items>(registry, "json_items");
  AddKsql<Keys>(registry, "json_keys");
  AddKsqlAs<Records>(registry, "json_records", {kText}, MapType(kText, kText));
  AddKsqlAs<Concatenate>(registry, "json_concat", {kText}, kText);
  AddKsql<ToJson>(registry, "to_json_string");
}

}  // namespace freshet
