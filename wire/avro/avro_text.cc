#include "wire/avro/avro_text.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <cmath>

#include "sql/types/byte_strings.h"
#include "sql/types/cell.h"
#include "sql/types/datetime_text.h"
#include "sql/types/json.h"
#include "sql/types/scalar_text.h"
#include "sql/types/sql_error.h"
#include "sql/types/time_of_day.h"
#include "wire/avro/avro_meanings.h"

namespace freshet {
namespace {

constexpr size_t kDescribedBytes = 256;

bool IsAvroContainer(const AvroValue& value) {
  return value.kind == AvroKind::kArray || value.kind == AvroKind::kMap ||
         value.node->is_plain_record();
}

// JSON's is in the form of ISO 8601, as to_jsonb gives it.
void AppendAvroTimestamp(const AvroValue& value, bool for_json, std::string& out) {
  const Timestamp timestamp = AvroToTimestamp(value);
  const size_t start = out.size();
  AppendTimestamp(timestamp, out);
  if (!IsFinite(timestamp)) return;
  if (for_json) out[out.find(' ', start)] = 'T';
  if (value.node->meaning != AvroMeaning::kInstant) return;
  out.insert(out.size() - (out.ends_with(" BC") ? 3 : 0), for_json ? "+00:00" : "+00");
}

// False if the value's meaning, if it has one, does not change its text.
bool AppendMeaningText(const AvroValue& value, bool for_json, std::string& out) {
  const AvroMeaning meaning = value.node->meaning;
  if (IsAvroDecimal(meaning)) {
    Arena arena;
    AppendNumeric(AvroToNumeric(value, arena), out);
  } else if (IsAvroTimestamp(meaning)) {
    AppendAvroTimestamp(value, for_json, out);
  } else if (meaning == AvroMeaning::kDate) {
    AppendDate(AvroToDate(value), out);
  } else if (meaning == AvroMeaning::kTime) {
    AppendTime(AvroToTime(value), out);
  } else if (IsAvroInterval(meaning)) {
    AppendInterval(AvroToInterval(value), out);
  } else if (meaning == AvroMeaning::kUuid && value.kind == AvroKind::kFixed) {
    AppendUuid({value.bytes}, out);
  } else {
    return false;
  }
  return true;
}

void AppendPrimitiveText(const AvroValue& value, std::string& out) {
  switch (value.kind) {
    case AvroKind::kBoolean:
      out += value.integer != 0 ? "true" : "false";
      break;
    case AvroKind::kInt:
    case AvroKind::kLong:
      return AppendInteger(value.integer, out);
    case AvroKind::kFloat:
      return AppendFloat32(value.as_float<float>(), out);
    case AvroKind::kDouble:
      return AppendFloat64(value.as_float<double>(), out);
    case AvroKind::kEnum:
      out += value.node->symbols[static_cast<size_t>(value.integer)];
      break;
    default:
      out += value.bytes;
  }
}

// Whether a scalar's text stands in JSON without quotes.
bool IsBareInJson(const AvroValue& value) {
  const AvroMeaning meaning = value.node->meaning;
  if (meaning != AvroMeaning::kNone)
    return IsAvroDecimal(meaning) || meaning == AvroMeaning::kInt16;
  if (value.kind == AvroKind::kFloat) return std::isfinite(value.as_float<float>());
  if (value.kind == AvroKind::kDouble) return std::isfinite(value.as_float<double>());
  return value.kind <= AvroKind::kLong;
}

void AppendScalarJson(const AvroValue& value, std::string& out) {
  if (value.node->meaning == AvroMeaning::kJson) {
    CheckJson(value.bytes);
    out += value.bytes;
    return;
  }
  if (value.kind == AvroKind::kString) return AppendJsonString(value.bytes, out);
  if (value.kind == AvroKind::kEnum)
    return AppendJsonString(value.node->symbols[static_cast<size_t>(value.integer)], out);

  const std::string_view quote = IsBareInJson(value) ? "" : "\"";
  out += quote;
  if (!AppendMeaningText(value, /*for_json=*/true, out)) {
    if (value.kind == AvroKind::kBytes || value.kind == AvroKind::kFixed) {
      out += absl::Base64Escape({value.bytes.data(), value.bytes.size()});
    } else {
      AppendPrimitiveText(value, out);
    }
  }
  out += quote;
}

void AppendContainerJson(const AvroValue& value, std::string& out) {
  const AvroNode& node = *value.node;
  AvroInput input(value);
  const auto append_key = [&out](std::string_view key) {
    AppendJsonString(key, out);
    out += ':';
  };
  const auto append_part = [&](const AvroNode& part) {
    AppendAvroJson(input.Read(part), out);
    out += ',';
    CheckValueSize(out.size());
  };

  out += node.kind == AvroKind::kArray ? '[' : '{';
  if (node.kind == AvroKind::kRecord) {
    for (const AvroField& field : node.fields) {
      append_key(field.name);
      append_part(*field.node);
    }
  } else {
    for (AvroItems items(input); items.Next();) {
      if (node.kind == AvroKind::kMap) append_key(items.ReadKey().bytes);
      append_part(node.item());
    }
  }
  if (out.back() == ',') out.pop_back();
  out += node.kind == AvroKind::kArray ? ']' : '}';
}

}  // namespace

void AppendAvroJson(const AvroValue& value, std::string& out) {
  if (value.is_null()) {
    out += "null";
  } else if (IsAvroContainer(value)) {
    AppendContainerJson(value, out);
  } else {
    AppendScalarJson(value, out);
  }
}

void AppendAvroText(const AvroValue& value, std::string& out) {
  if (IsAvroContainer(value)) return AppendContainerJson(value, out);
  if (!AppendMeaningText(value, /*for_json=*/false, out)) AppendPrimitiveText(value, out);
}

std::string DescribeAvroValue(const AvroValue& value) {
  if (value.is_null()) return "null";
  std::string text;
  if (value.kind == AvroKind::kString) {
    AppendJsonString(value.bytes.substr(0, kDescribedBytes), text);
    return text;
  }
  const bool is_integer = value.kind == AvroKind::kInt || value.kind == AvroKind::kLong;
  const bool has_bytes = value.kind > AvroKind::kLong && value.kind != AvroKind::kEnum;
  try {
    if (!has_bytes || value.bytes.size() <= kDescribedBytes) AppendAvroJson(value, text);
  } catch (const SqlError&) {
    text = is_integer ? std::to_string(value.integer) : "";
  }
  return text.empty() ? fmt::format("({} of {} bytes)", value.node->name, value.bytes.size())
                      : text;
}

}  // namespace freshet
