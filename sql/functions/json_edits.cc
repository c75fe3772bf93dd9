// Gives changed copies of JSON documents.

#include <fmt/core.h>

#include "sql/functions/container_errors.h"
#include "sql/functions/families.h"
#include "sql/functions/json_steps.h"
#include "sql/functions/kernel.h"
#include "sql/types/jsonb.h"

namespace freshet {
namespace {

using Text = std::string_view;
using Builder = Scratch<JsonbBuilder>;
using Buffer = Scratch<std::string>;

void AddMembers(Jsonb object, JsonbBuilder& out) {
  for (size_t i = 0; i < object.size(); ++i) {
    out.AddKey(object.key(i));
    out.Add(object.value(i));
  }
}

void AddElements(Jsonb array, size_t first, size_t end, JsonbBuilder& out) {
  for (size_t i = first; i < end; ++i) out.Add(array.element(i));
}

Jsonb Concatenate(Jsonb left, Jsonb right, Arena& arena, Builder& out) {
  if (left.kind() == JsonKind::kObject && right.kind() == JsonKind::kObject) {
    out.BeginObject();
    AddMembers(left, out);
    AddMembers(right, out);
    out.EndObject();
    return out.Finish(arena);
  }
  out.BeginArray();
  for (const Jsonb side : {left, right}) {
    if (side.kind() == JsonKind::kArray) {
      AddElements(side, 0, side.size(), out);
    } else {
      out.Add(side);
    }
  }
  out.EndArray();
  return out.Finish(arena);
}

// Drops the members with such keys, or the elements that are such strings.
template <typename IsUnwanted>
Jsonb DeleteIf(Jsonb doc, IsUnwanted is_unwanted, Arena& arena, JsonbBuilder& out) {
  if (doc.is_scalar()) ThrowWrongJson("cannot delete from scalar");
  if (doc.kind() == JsonKind::kObject) {
    out.BeginObject();
    for (size_t i = 0; i < doc.size(); ++i) {
      if (is_unwanted(doc.key(i))) continue;
      out.AddKey(doc.key(i));
      out.Add(doc.value(i));
    }
    out.EndObject();
  } else {
    out.BeginArray();
    for (size_t i = 0; i < doc.size(); ++i) {
      const Jsonb element = doc.element(i);
      if (element.kind() != JsonKind::kString || !is_unwanted(element.string())) out.Add(element);
    }
    out.EndArray();
  }
  return out.Finish(arena);
}

Jsonb DeleteKey(Jsonb doc, Text key, Arena& arena, Builder& out) {
  const auto is_key = [key](Text text) { return text == key; };
  return DeleteIf(doc, is_key, arena, out);
}

Jsonb DeleteKeys(Jsonb doc, ArrayOf<Text> keys, Arena& arena, Builder& out) {
  if (keys.rank() > 1) ThrowWrongNumberOfSubscripts();
  const auto is_listed = [keys](Text text) {
    for (size_t i = 0; i < keys.size(); ++i) {
      if (keys[i] == text) return true;
    }
    return false;
  };
  return DeleteIf(doc, is_listed, arena, out);
}

Jsonb DeleteElement(Jsonb doc, int32_t index, Arena& arena, Builder& out) {
  if (doc.is_scalar()) ThrowWrongJson("cannot delete from scalar");
  if (doc.kind() == JsonKind::kObject)
    ThrowWrongJson("cannot delete from object using integer index");
  const std::optional<size_t> place = PlaceOfJsonIndex(index, doc.size());
  if (!place) return doc;
  out.BeginArray();
  AddElements(doc, 0, *place, out);
  AddElements(doc, *place + 1, doc.size(), out);
  out.EndArray();
  return out.Finish(arena);
}

enum class Edit : uint8_t { kDelete, kReplace, kReplaceOrAdd, kInsertBefore, kInsertAfter };

// Copies a document with one edit at the end of a path. Only the last step may add what is missing.
class PathEditor {
 public:
  PathEditor(ArrayOf<Text> path, Edit edit, Jsonb value, JsonbBuilder& out)
      : path_(path), edit_(edit), value_(value), out_(out) {}

  Jsonb Apply(Jsonb doc, Arena& arena) {
    if (path_.rank() > 1) ThrowWrongNumberOfSubscripts();
    if (doc.is_scalar()) {
      ThrowWrongJson(edit_ == Edit::kDelete ? "cannot delete path in scalar"
                                            : "cannot set path in scalar");
    }
    if (path_.size() == 0 || (doc.size() == 0 && !AddsMissing())) return doc;
    Copy(doc, 0);
    return out_.Finish(arena);
  }

 private:
  bool AddsMissing() const { return edit_ >= Edit::kReplaceOrAdd; }
  bool Inserts() const { return edit_ >= Edit::kInsertBefore; }
  bool IsLast(size_t level) const { return level + 1 == path_.size(); }

  void Copy(Jsonb part, size_t level) {
    const std::optional<Text> step = path_[level];
    if (!step) {
      throw SqlError(SqlState::kNullValueNotAllowed,
                     fmt::format("path element at position {} is null", level + 1));
    }
    if (part.kind() == JsonKind::kObject) return CopyObject(part, *step, level);
    if (part.kind() == JsonKind::kArray) return CopyArray(part, *step, level);
    out_.Add(part);
  }

  void CopyObject(Jsonb object, Text key, size_t level) {
    out_.BeginObject();
    for (size_t i = 0; i < object.size(); ++i) {
      if (object.key(i) == key) continue;
      out_.AddKey(object.key(i));
      out_.Add(object.value(i));
    }
    const std::optional<Jsonb> old = object.Find(key);
    if (old && !IsLast(level)) {
      out_.AddKey(key);
      Copy(*old, level + 1);
    } else if (old && Inserts()) {
      throw SqlError(SqlState::kInvalidParameterValue, "cannot replace existing key")
          .WithHint("Try using the function jsonb_set to replace key value.");
    } else if (IsLast(level) && (old ? edit_ != Edit::kDelete : AddsMissing())) {
      out_.AddKey(key);
      out_.Add(value_);
    }
    out_.EndObject();
  }

  void CopyArray(Jsonb array, Text step, size_t level) {
    const std::optional<int32_t> index = ParseJsonIndex(step);
    if (!index) {
      throw SqlError(
          SqlState::kInvalidTextRepresentation,
          fmt::format("path element at position {} is not an integer: \"{}\"", level + 1, step));
    }
    out_.BeginArray();
    if (const std::optional<size_t> place = PlaceOfJsonIndex(*index, array.size())) {
      AddElements(array, 0, *place, out_);
      CopyElement(array.element(*place), level);
      AddElements(array, *place + 1, array.size(), out_);
    } else {
      const bool adds = IsLast(level) && AddsMissing();
      if (adds && *index < 0) out_.Add(value_);
      AddElements(array, 0, array.size(), out_);
      if (adds && *index >= 0) out_.Add(value_);
    }
    out_.EndArray();
  }

  void CopyElement(Jsonb old, size_t level) {
    if (!IsLast(level)) return Copy(old, level + 1);
    if (edit_ == Edit::kInsertAfter) out_.Add(old);
    if (edit_ != Edit::kDelete) out_.Add(value_);
    if (edit_ == Edit::kInsertBefore) out_.Add(old);
  }

  ArrayOf<Text> path_;
  Edit edit_;
  Jsonb value_;
  JsonbBuilder& out_;
};

Jsonb DeletePath(Jsonb doc, ArrayOf<Text> path, Arena& arena, Builder& out) {
  return PathEditor(path, Edit::kDelete, {}, out).Apply(doc, arena);
}

Jsonb Set(Jsonb doc, ArrayOf<Text> path, Jsonb value, bool adds, Arena& arena, Builder& out) {
  return PathEditor(path, adds ? Edit::kReplaceOrAdd : Edit::kReplace, value, out)
      .Apply(doc, arena);
}

Jsonb SetLax(Jsonb doc, ArrayOf<Text> path, std::optional<Jsonb> value, bool adds,
             std::optional<Text> if_null, Arena& arena, Builder& out) {
  if (if_null && (value || if_null == "use_json_null"))
    return Set(doc, path, value.value_or(Jsonb()), adds, arena, out);
  if (if_null == "delete_key") return DeletePath(doc, path, arena, out);
  if (if_null == "return_target") return doc;
  if (if_null == "raise_exception")
    throw SqlError(SqlState::kNullValueNotAllowed, "JSON value must not be null");
  ThrowWrongJson(
      R"(null_value_treatment must be "delete_key", "return_target", "use_json_null", or )"
      R"("raise_exception")");
}

Jsonb Insert(Jsonb doc, ArrayOf<Text> path, Jsonb value, bool after, Arena& arena, Builder& out) {
  const Edit edit = after ? Edit::kInsertAfter : Edit::kInsertBefore;
  return PathEditor(path, edit, value, out).Apply(doc, arena);
}

void AddWithoutNulls(Jsonb part, JsonbBuilder& out) {
  if (part.is_scalar()) return out.Add(part);
  if (part.kind() == JsonKind::kArray) {
    out.BeginArray();
    for (size_t i = 0; i < part.size(); ++i) AddWithoutNulls(part.element(i), out);
    return out.EndArray();
  }
  out.BeginObject();
  for (size_t i = 0; i < part.size(); ++i) {
    if (part.value(i).kind() == JsonKind::kNull) continue;
    out.AddKey(part.key(i));
    AddWithoutNulls(part.value(i), out);
  }
  out.EndObject();
}

Jsonb StripJsonbNulls(Jsonb doc, Arena& arena, Builder& out) {
  AddWithoutNulls(doc, out);
  return out.Finish(arena);
}

// White space goes too, and strings are escaped anew.
void AppendWithoutNulls(Json part, Arena& arena, std::string& out) {
  if (part.kind() == JsonKind::kString) return AppendJsonString(part.string(arena), out);
  if (part.kind() < JsonKind::kArray) {
    out += part.bytes;
    return;
  }
  const bool is_object = part.kind() == JsonKind::kObject;
  out += is_object ? '{' : '[';
  Text separator;
  for (JsonCursor cursor(part); cursor.Next();) {
    if (is_object && cursor.value().kind() == JsonKind::kNull) continue;
    out += std::exchange(separator, ",");
    if (is_object) {
      AppendWithoutNulls(cursor.key(), arena, out);
      out += ':';
    }
    AppendWithoutNulls(cursor.value(), arena, out);
  }
  out += is_object ? '}' : ']';
}

Json StripJsonNulls(Json doc, Arena& arena, Buffer& text) {
  text.clear();
  AppendWithoutNulls(doc.trimmed(), arena, text);
  return {arena.Copy(text)};
}

void StartLine(size_t level, std::string& out) {
  out += '\n';
  out.append(4 * level, ' ');
  CheckValueSize(out.size());
}

void AppendIndented(Jsonb part, size_t level, std::string& out) {
  if (part.is_scalar()) return AppendJsonb(part, out);
  const bool is_object = part.kind() == JsonKind::kObject;
  out += is_object ? '{' : '[';
  for (size_t i = 0; i < part.size(); ++i) {
    if (i > 0) out += ',';
    StartLine(level + 1, out);
    if (is_object) {
      AppendJsonString(part.key(i), out);
      out += ": ";
    }
    AppendIndented(is_object ? part.value(i) : part.element(i), level + 1, out);
  }
  StartLine(level, out);
  out += is_object ? '}' : ']';
}

Text Pretty(Jsonb doc, Arena& arena, Buffer& text) {
  text.clear();
  AppendIndented(doc, 0, text);
  return arena.Copy(text);
}

}  // namespace

void RegisterJsonEdits(FunctionRegistry& registry) {
  registry.Add<Concatenate>("||");
  registry.Add<DeleteKey>("-");
  registry.Add<DeleteKeys>("-");
  registry.Add<DeleteElement>("-");
  registry.Add<DeletePath>("#-");
  registry.Add<Set>("jsonb_set")
      .Names({"jsonb_in", "path", "replacement", "create_if_missing"})
      .Defaults({"true"});
  registry.Add<SetLax>("jsonb_set_lax")
      .Names({"jsonb_in", "path", "replacement", "create_if_missing", "null_value_treatment"})
      .Defaults({"true", "use_json_null"});
  registry.Add<Insert>("jsonb_insert")
      .Names({"jsonb_in", "path", "replacement", "insert_after"})
      .Defaults({"false"});
  registry.Add<StripJsonbNulls>("jsonb_strip_nulls");
  registry.Add<StripJsonNulls>("json_strip_nulls");
  registry.Add<Pretty>("jsonb_pretty");
}

}  // namespace freshet
