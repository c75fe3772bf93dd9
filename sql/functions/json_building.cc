// Makes json and jsonb from SQL values. The spacing of json is PostgreSQL's, function by function.

#include <fmt/core.h>

#include "sql/functions/container_errors.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/functions/to_json.h"

namespace freshet {
namespace {

using Text = std::string_view;

// This and JsonbOutput are filled alike, so each function below serves both types.
class JsonOutput {
 public:
  using Doc = Json;

  void BeginArray() { text_ += '['; }
  void EndArray() { text_ += ']'; }
  void BeginObject() { text_ += '{'; }
  void EndObject() { text_ += '}'; }

  void AddKey(Type type, Text key) {
    text_ += std::exchange(separator_, " : ");
    AppendJsonString(AsJsonKey(type, key, scratch_), text_);
  }

  void Add(Type type, Cell value) {
    text_ += std::exchange(separator_, ", ");
    AppendAsJson(type, value, text_);
  }

  Json Finish(Arena& arena) {
    const Json doc{arena.Copy(text_)};
    text_.clear();
    separator_ = {};
    return doc;
  }

 private:
  std::string text_;
  Text separator_;  // What goes before the next key or value.
  std::string scratch_;
};

class JsonbOutput {
 public:
  using Doc = Jsonb;

  void BeginArray() { builder_.BeginArray(); }
  void EndArray() { builder_.EndArray(); }
  void BeginObject() { builder_.BeginObject(); }
  void EndObject() { builder_.EndObject(); }
  void AddKey(Type type, Text key) { builder_.AddKey(AsJsonKey(type, key, scratch_)); }
  void Add(Type type, Cell value) { AddAsJsonb(type, value, builder_, scratch_); }
  Jsonb Finish(Arena& arena) { return builder_.Finish(arena); }

 private:
  JsonbBuilder builder_;
  std::string scratch_;
};

using Bytes = Scratch<std::string>;

Cell CellOf(AnyValue value, std::string& scratch) {
  return CellAt(*value.column, value.row, scratch);
}

template <typename Output>
typename Output::Doc Convert(AnyValue value, Arena& arena, Scratch<Output>& out, Bytes& bytes) {
  out.Add(value.type(), CellOf(value, bytes));
  return out.Finish(arena);
}

Json ConvertInLines(AnyValue value, bool in_lines, Arena& arena, Bytes& text) {
  text.clear();
  AppendAsJson(value.type(), value.Get<Text>(), text, in_lines ? ",\n " : ",");
  return {arena.Copy(text)};
}

template <typename Output>
typename Output::Doc BuildArray(VariadicArgs args, Arena& arena, Scratch<Output>& out,
                                Bytes& bytes) {
  out.BeginArray();
  for (size_t i = 0; i < args.size(); ++i) out.Add(args[i].type(), CellOf(args[i], bytes));
  out.EndArray();
  return out.Finish(arena);
}

template <typename Output>
typename Output::Doc BuildObject(VariadicArgs args, Arena& arena, Scratch<Output>& out,
                                 Bytes& bytes, const KernelCall& call) {
  if (args.size() % 2 != 0) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   "argument list must have even number of elements")
        .WithHint(fmt::format("The arguments of {}() must consist of alternating keys and values.",
                              call.function->name));
  }
  out.BeginObject();
  for (size_t i = 0; i < args.size(); i += 2) {
    const Cell key = CellOf(args[i], bytes);
    if (!key) ThrowWrongJson(fmt::format("argument {}: key must not be null", i + 1));
    out.AddKey(args[i].type(), *key);
    out.Add(args[i + 1].type(), CellOf(args[i + 1], bytes));
  }
  out.EndObject();
  return out.Finish(arena);
}

template <typename Output>
void AddTextMember(Cell key, Cell value, Output& out) {
  if (!key) throw SqlError(SqlState::kNullValueNotAllowed, "null value not allowed for object key");
  out.AddKey(TypeId::kText, *key);
  out.Add(TypeId::kText, value);
}

template <typename Output>
typename Output::Doc ObjectOfTexts(ArrayOf<Text> texts, Arena& arena, Scratch<Output>& out) {
  if (texts.rank() > 2) ThrowWrongNumberOfSubscripts();
  if (texts.rank() == 2 && texts.dimension(1).length != 2)
    throw SqlError(SqlState::kArraySubscriptError, "array must have two columns");
  if (texts.size() % 2 != 0)
    throw SqlError(SqlState::kArraySubscriptError, "array must have even number of elements");
  out.BeginObject();
  for (size_t i = 0; i < texts.size(); i += 2) AddTextMember(texts[i], texts[i + 1], out);
  out.EndObject();
  return out.Finish(arena);
}

template <typename Output>
typename Output::Doc ObjectOfLists(ArrayOf<Text> keys, ArrayOf<Text> values, Arena& arena,
                                   Scratch<Output>& out) {
  if (keys.rank() > 1 || keys.rank() != values.rank()) ThrowWrongNumberOfSubscripts();
  if (keys.size() != values.size())
    throw SqlError(SqlState::kArraySubscriptError, "mismatched array dimensions");
  out.BeginObject();
  for (size_t i = 0; i < keys.size(); ++i) AddTextMember(keys[i], values[i], out);
  out.EndObject();
  return out.Finish(arena);
}

template <typename Output>
void RegisterFor(FunctionRegistry& registry, Type doc) {
  const std::string name(ShortTypeName(doc));
  registry.AddAs<Convert<Output>>("to_" + name, {TypeId::kAnyElement}, doc);
  registry.Add<BuildArray<Output>>(name + "_build_array");
  registry.Add<BuildObject<Output>>(name + "_build_object");
  registry.AddKernel(name + "_build_array", {}, doc, kKernelOf<BuildArray<Output>>);
  registry.AddKernel(name + "_build_object", {}, doc, kKernelOf<BuildObject<Output>>);
  registry.Add<ObjectOfTexts<Output>>(name + "_object");
  registry.Add<ObjectOfLists<Output>>(name + "_object");
}

}  // namespace

void RegisterJsonBuilding(FunctionRegistry& registry) {
  using enum TypeId;
  RegisterFor<JsonOutput>(registry, kJson);
  RegisterFor<JsonbOutput>(registry, kJsonb);
  registry.AddAs<Convert<JsonOutput>>("row_to_json", {kRecord}, kJson);
  registry.AddAs<Convert<JsonOutput>>("array_to_json", {kAnyArray}, kJson);
  registry.AddAs<ConvertInLines>("row_to_json", {kRecord, kBool}, kJson);
  registry.AddAs<ConvertInLines>("array_to_json", {kAnyArray, kBool}, kJson);
}

}  // namespace freshet
