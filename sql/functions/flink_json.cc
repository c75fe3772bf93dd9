// Flink's functions of JSON, which it holds in strings. It writes JSON compactly, with sorted keys.
// A behaviour is the keyword of ON EMPTY or ON ERROR, in lower case.

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "sql/functions/characters.h"
#include "sql/functions/compiled.h"
#include "sql/functions/families.h"
#include "sql/functions/flink_json_path.h"
#include "sql/functions/flink_kernel.h"
#include "sql/functions/flink_text.h"
#include "sql/functions/flink_types.h"
#include "sql/functions/string_result.h"
#include "sql/types/java_text.h"
#include "sql/types/nested.h"
#include "sql/types/record.h"
#include "sql/types/text_format.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

using Text = std::string_view;
using MaybeText = std::optional<Text>;

// Keys with values that are JSON already.
using Members = std::vector<std::pair<Text, Text>>;

bool IsJson(Text text) {
  // Most strings that are no JSON show it at once, which spares them an exception.
  const Text trimmed = TrimSpaces(text);
  if (trimmed.empty() || Text("{[\"-0123456789tfn").find(trimmed[0]) == Text::npos) return false;
  try {
    CheckJson(text);
    return true;
  } catch (const SqlError& error) {
    if (error.state() == SqlState::kStatementTooComplex) throw;
    return false;
  }
}

// Of equal keys the last one wins.
template <typename AppendValue>
void AppendObject(Members& members, const AppendValue& append_value, std::string& out) {
  std::ranges::stable_sort(members, {}, &Members::value_type::first);
  out += '{';
  for (size_t i = 0; i < members.size(); ++i) {
    if (i + 1 < members.size() && members[i].first == members[i + 1].first) continue;
    AppendJsonString(members[i].first, out);
    out += ':';
    append_value(members[i].second);
    if (i + 1 < members.size()) out += ',';
  }
  out += '}';
}

void AppendMembers(Members& members, std::string& out) {
  AppendObject(
      members, [&out](Text value) { CheckResultSize(out.append(value).size()); }, out);
}

// As BigDecimal prints it, which changes only a number with an exponent: 1e2 is 1E+2.
void AppendNumber(Text number, Arena& arena, std::string& out) {
  const size_t mark = number.find_first_of("eE");
  if (mark == Text::npos) {
    out += number;
    return;
  }
  const Numeric mantissa = ParseNumeric(number.substr(0, mark), arena);
  TextScanner in(number.substr(mark + 1));
  const bool is_negative = in.TakeSign();
  const std::optional<int64_t> exponent = DigitsValue(in.TakeDigits());
  if (is_negative || !exponent || *exponent <= mantissa.scale)
    return AppendJavaDecimal(ParseNumeric(number, arena), out);
  const CoefficientDigits coefficient(mantissa);
  const Text digits = mantissa.is_zero() ? "0" : coefficient.view();
  fmt::format_to(std::back_inserter(out), "{}{}{}{}E+{}", mantissa.sign() < 0 ? "-" : "", digits[0],
                 digits.size() > 1 ? "." : "", digits.substr(1),
                 static_cast<uint64_t>(*exponent - mantissa.scale) + digits.size() - 1);
}

void AppendCompact(Json value, Arena& arena, std::string& out) {
  if (value.kind() == JsonKind::kNumber) return AppendNumber(value.trimmed().bytes, arena, out);
  if (value.kind() == JsonKind::kString) return AppendJsonString(value.string(arena), out);
  if (value.kind() == JsonKind::kObject) {
    Members members;
    for (JsonCursor cursor(value); cursor.Next();)
      members.emplace_back(cursor.key().string(arena), cursor.value().bytes);
    return AppendObject(
        members, [&](Text member) { AppendCompact({member}, arena, out); }, out);
  }
  if (value.kind() != JsonKind::kArray) {
    out += value.trimmed().bytes;
    return;
  }
  out += '[';
  for (JsonCursor cursor(value); cursor.Next();) {
    if (out.back() != '[') out += ',';
    AppendCompact(cursor.value(), arena, out);
  }
  out += ']';
}

Text Compact(Json value, Arena& arena) {
  std::string& result = ResultBuffer();
  AppendCompact(value, arena, result);
  return KeepResult(result, arena);
}

struct Found {
  std::optional<Json> value;
  bool is_lax;
};

Found Find(Text document, Text path, Arena& arena) {
  const auto& steps = Compiled<FlinkJsonPath>(path);
  return {IsJson(document) ? steps.Find({document}, arena) : std::nullopt, steps.is_lax()};
}

// What a lax path does not find is empty, and what a strict one does not is an error.
[[noreturn]] void ThrowNotFound(Text wanted, Text path) {
  throw SqlError(SqlState::kSqlJsonMemberNotFound,
                 fmt::format("JSON path \"{}\" found no {}", path, wanted));
}

MaybeText JsonValue(Text document, Text path, Text on_empty, MaybeText if_empty, Text on_error,
                    MaybeText if_error, Arena& arena) {
  const auto [value, is_lax] = Find(document, path, arena);
  if (value && value->kind() == JsonKind::kString) return value->string(arena);
  if (value && value->kind() < JsonKind::kArray) return Compact(*value, arena);
  if ((is_lax ? on_empty : on_error) == "error") ThrowNotFound("scalar", path);
  return is_lax ? if_empty : if_error;
}

MaybeText JsonQuery(Text document, Text path, Text wrapper, Text on_empty, Text on_error,
                    Arena& arena) {
  const auto [value, is_lax] = Find(document, path, arena);
  const bool wraps = value && (wrapper == "unconditional" ||
                               (wrapper == "conditional" && value->kind() != JsonKind::kArray));
  if (wraps) return arena.Copy(fmt::format("[{}]", Compact(*value, arena)));
  if (value && value->kind() >= JsonKind::kArray) return Compact(*value, arena);
  const Text behavior = is_lax ? on_empty : on_error;
  if (behavior == "error") ThrowNotFound("array or object", path);
  if (behavior == "null") return std::nullopt;
  return behavior == "empty array" ? "[]" : "{}";
}

// Of what JsonQuery gives.
std::optional<ArrayOf<Text>> ElementsAsStrings(Text json, Arena& arena,
                                               Scratch<CellListBuilder>& cells) {
  if (!json.starts_with('[')) return std::nullopt;
  for (JsonCursor cursor(Json{json}); cursor.Next();) {
    const Json value = cursor.value();
    if (value.kind() == JsonKind::kNull) {
      cells.AddNull();
    } else {
      cells.Add(value.kind() == JsonKind::kString ? value.string(arena) : value.bytes);
    }
  }
  return MakeArray(cells, arena);
}

std::optional<bool> JsonExists(Text document, Text path, Text on_error, Arena& arena) {
  const auto [value, is_lax] = Find(document, path, arena);
  if (value || is_lax) return value.has_value();
  if (on_error == "error") ThrowNotFound("value", path);
  return on_error == "unknown" ? std::nullopt : std::optional(on_error == "true");
}

bool IsJsonOfKind(MaybeText text, Text kind) {
  if (!text || !IsJson(*text)) return false;
  const JsonKind found = Json{*text}.kind();
  if (kind == "object") return found == JsonKind::kObject;
  if (kind == "array") return found == JsonKind::kArray;
  return kind == "value" || found < JsonKind::kArray;
}

MaybeText ParseJson(Text text, Arena& arena) {
  if (TrimSpaces(text).empty()) return std::nullopt;
  CheckJson(text);
  return Compact({text}, arena);
}

// Only an instant has its decimals in threes.
void AppendIsoTime(Timestamp time, bool is_instant, std::string& out) {
  const int64_t fraction = is_instant && IsFinite(time) ? MicrosOfDay(time) % kMicrosPerSecond : 0;
  const int32_t precision = fraction % 1000 == 0 ? 3 : 6;
  const auto start = static_cast<ptrdiff_t>(out.size());
  out += '"';
  AppendFlinkTimestamp(time, fraction == 0 ? 0 : precision, out);
  std::replace(out.begin() + start, out.end(), ' ', 'T');
  out += is_instant ? "Z\"" : "\"";
}

void AppendDoubleAsJson(double value, Arena& arena, std::string& out) {
  std::string text;
  AppendJavaDouble(value, text);
  if (!IsDigit(text.back())) return AppendJsonString(text, out);
  AppendCompact({text}, arena, out);
}

void AppendAsJson(Type type, Cell cell, Arena& arena, std::string& out);

void AppendNestedAsJson(Type type, CellList parts, Arena& arena, std::string& out) {
  if (type.id == TypeId::kArray) {
    out += '[';
    for (size_t i = 0; i < parts.size(); ++i) {
      if (i > 0) out += ',';
      AppendAsJson(ElementType(type), parts[i], arena, out);
    }
    out += ']';
    return;
  }
  const bool is_map = type.id == TypeId::kMap;
  Members members;
  for (size_t i = 0; i < parts.size(); ++i) {
    std::string text = is_map ? "" : RecordFields(type)[i].name;
    if (is_map) AppendFlinkText(MapKeyType(type), parts[i++], FlinkZone(""), text);
    const Text key = arena.Copy(text);
    text.clear();
    AppendAsJson(PartType(type, is_map ? 1 : i), parts[i], arena, text);
    members.emplace_back(key, arena.Copy(text));
  }
  AppendMembers(members, out);
}

void AppendAsJson(Type type, Cell cell, Arena& arena, std::string& out) {
  if (!cell || type.id == TypeId::kBool) {
    out += cell ? (FromCell<bool>(*cell) ? "true" : "false") : "null";
  } else if (IsCharacterString(type)) {
    AppendJsonString(*cell, out);
  } else if (IsNested(type.id)) {
    AppendNestedAsJson(type, PartsOf(type, *cell), arena, out);
  } else if (IsAnyTimestamp(type)) {
    AppendIsoTime(FromCell<Timestamp>(*cell), type.id == TypeId::kTimestampTz, out);
  } else if (type.id == TypeId::kBytea) {
    AppendJsonString(absl::Base64Escape({cell->data(), cell->size()}), out);
  } else if (type.id == TypeId::kFloat32) {
    AppendDoubleAsJson(FromCell<float>(*cell), arena, out);
  } else if (type.id == TypeId::kFloat64) {
    AppendDoubleAsJson(FromCell<double>(*cell), arena, out);
  } else {
    std::string text;
    AppendFlinkText(type, cell, FlinkZone(""), text);
    if (type.id == TypeId::kJson || type.id == TypeId::kJsonb)
      return AppendCompact({text}, arena, out);
    if (!IsNumber(type) || !IsDigit(text.back())) return AppendJsonString(text, out);
    out += text;
  }
}

Text ToJson(AnyValue value, Arena& arena, Scratch<std::string>& cell) {
  std::string& result = ResultBuffer();
  AppendAsJson(value.type(), CellAt(*value.column, value.row, cell), arena, result);
  return KeepResult(result, arena);
}

// The values of these two are JSON already, or NULL to be left out. No array has no elements.
Text JoinElements(std::optional<ArrayOf<Text>> values, Arena& arena) {
  std::string& result = ResultBuffer().append("[");
  for (size_t i = 0; values && i < values->size(); ++i) {
    if (const MaybeText value = (*values)[i])
      result.append(result.size() > 1 ? "," : "").append(*value);
  }
  return KeepResult(result.append("]"), arena);
}

// Each pair is a record of a key and a value.
Text JoinMembers(std::optional<Array> pairs, bool needs_unique_keys, Arena& arena,
                 Scratch<Members>& members) {
  members.clear();
  for (size_t i = 0; pairs && i < pairs->size(); ++i) {
    const Record pair{pairs->elements()[i].value_or("")};
    if (!pair.field(0)) throw SqlError(SqlState::kNullValueNotAllowed, "a JSON key cannot be null");
    if (pair.field(1)) members.emplace_back(*pair.field(0), *pair.field(1));
  }
  std::string& result = ResultBuffer();
  AppendMembers(members, result);
  const auto repeated = std::ranges::adjacent_find(members, {}, &Members::value_type::first);
  if (needs_unique_keys && repeated != members.end()) {
    throw SqlError(SqlState::kDataException,
                   fmt::format("JSON key \"{}\" is given more than once", repeated->first));
  }
  return KeepResult(result, arena);
}

// Unlike the others, it escapes slashes and all that is not ASCII.
Text Quote(Text text, Arena& arena, Scratch<std::string>& quoted) {
  quoted.clear();
  AppendJsonString(text, quoted);
  std::string& result = ResultBuffer();
  for (Text rest = quoted; !rest.empty();) {
    const auto character = static_cast<uint32_t>(FirstCodePoint(TakeCharacter(rest)));
    if (character >= 0x10000) {
      fmt::format_to(std::back_inserter(result), "\\u{:04x}\\u{:04x}",
                     0xd800 | (character - 0x10000) >> 10, 0xdc00 | (character & 0x3ff));
    } else if (character >= 0x80) {
      fmt::format_to(std::back_inserter(result), "\\u{:04x}", character);
    } else {
      result.append(character == '/' ? "\\" : "").push_back(static_cast<char>(character));
    }
  }
  return KeepResult(result, arena);
}

Text Unquote(Text text, Arena& arena) {
  return text.starts_with('"') && text.ends_with('"') && IsJson(text) ? Json{text}.string(arena)
                                                                      : text;
}

}  // namespace

void RegisterFlinkJson(FunctionRegistry& registry) {
  registry.Add<JsonValue>("flink_json_value").Internal();
  registry.Add<JsonQuery>("flink_json_query").Internal();
  registry.Add<ElementsAsStrings>("flink_json_strings").Internal();
  registry.Add<ToJson>("flink_to_json").Internal();
  registry.Add<JoinElements>("flink_json_array").Internal();
  registry.Add<JoinMembers>("flink_json_object").Internal();
  registry.Add<JsonExists>("flink_json_exists").Internal();
  AddFlink<IsJsonOfKind>(registry, "is_json");
  AddFlink<ParseJson>(registry, "json");
  AddFlink<Quote>(registry, "json_quote");
  AddFlink<Unquote>(registry, "json_unquote");
}

}  // namespace freshet
