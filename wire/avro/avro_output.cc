#include "wire/avro/avro_output.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "wire/avro/avro_attributes.h"
#include "wire/avro/avro_input.h"

namespace freshet {
namespace {

template <typename Number>
std::optional<Number> DefaultNumber(Json json) {
  // Java writes NaN and the infinities as strings.
  const bool is_quoted = std::is_floating_point_v<Number> && json.kind() == JsonKind::kString;
  const std::string text = is_quoted ? UnquoteAvroString(json) : std::string(json.bytes);
  const char* end = text.data() + text.size();
  Number number{};
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

// Each character up to U+00FF stands for a byte.
std::optional<std::string> DefaultBytes(std::string_view text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<uint8_t>(text[i]);
    if (lead > 0xc3) return std::nullopt;
    bytes += lead < 0x80 ? text[i] : static_cast<char>(lead << 6 | (text[++i] & 0x3f));
  }
  return bytes;
}

// Its methods give false for a value of another type, and may then have appended part of it.
class DefaultEncoder {
 public:
  explicit DefaultEncoder(std::string& out) : out_(out) {}

  bool Append(const AvroNode& node, Json json, int depth) {
    // Defaults may call on one another without end, and unions multiply the attempts.
    if (depth > kMaxAvroSchemaDepth || ++attempts_ > kAvroValuesPerMessage) return false;
    switch (node.kind) {
      case AvroKind::kNull:
        return json.kind() == JsonKind::kNull;
      case AvroKind::kBoolean:
        out_ += static_cast<char>(json.bytes == "true");
        return json.kind() == JsonKind::kBool;
      case AvroKind::kInt:
        return AppendNumber<int32_t>(json);
      case AvroKind::kLong:
        return AppendNumber<int64_t>(json);
      case AvroKind::kFloat:
        return AppendNumber<float>(json);
      case AvroKind::kDouble:
        return AppendNumber<double>(json);
      case AvroKind::kRecord:
        return json.kind() == JsonKind::kObject && AppendRecord(node, json, depth);
      case AvroKind::kArray:
        return json.kind() == JsonKind::kArray && AppendItems(node, json, depth);
      case AvroKind::kMap:
        return json.kind() == JsonKind::kObject && AppendItems(node, json, depth);
      case AvroKind::kUnion:
        return AppendBranch(node, json, depth);
      default:
        return json.kind() == JsonKind::kString && AppendString(node, UnquoteAvroString(json));
    }
  }

 private:
  template <typename Number>
  bool AppendNumber(Json json) {
    const std::optional<Number> number = DefaultNumber<Number>(json);
    if (!number) return false;
    if constexpr (std::is_integral_v<Number>) {
      AppendAvroLong(*number, out_);
    } else {
      AppendAvroLittleEndian(*number, out_);
    }
    return true;
  }

  bool AppendString(const AvroNode& node, const std::string& text) {
    if (node.kind == AvroKind::kEnum) {
      const auto symbol = std::ranges::find(node.symbols, text);
      AppendAvroLong(symbol - node.symbols.begin(), out_);
      return symbol != node.symbols.end();
    }
    const std::optional<std::string> bytes =
        node.kind == AvroKind::kString ? text : DefaultBytes(text);
    if (!bytes) return false;
    if (node.kind != AvroKind::kFixed) AppendAvroLong(std::ssize(*bytes), out_);
    out_ += *bytes;
    return node.kind != AvroKind::kFixed || bytes->size() == node.size;
  }

  bool AppendRecord(const AvroNode& node, Json json, int depth) {
    const AvroAttributes members(json);
    return std::ranges::all_of(node.fields, [&](const AvroField& field) {
      std::optional<Json> value = members.Find(field.name);
      if (!value && field.default_json) value = Json{*field.default_json};
      return value && Append(*field.node, *value, depth + 1) && out_.size() <= kMaxAvroSchemaBytes;
    });
  }

  bool AppendItems(const AvroNode& node, Json json, int depth) {
    for (JsonCursor cursor(json); cursor.Next();) {
      AppendAvroLong(1, out_);
      if (node.kind == AvroKind::kMap) AppendAvroBytes(UnquoteAvroString(cursor.key()), out_);
      if (!Append(node.item(), cursor.value(), depth + 1)) return false;
    }
    AppendAvroLong(0, out_);
    return true;
  }

  bool AppendBranch(const AvroNode& node, Json json, int depth) {
    const size_t start = out_.size();
    for (size_t branch = 0; branch < node.parts.size(); ++branch) {
      out_.resize(start);
      AppendAvroLong(static_cast<int64_t>(branch), out_);
      if (Append(*node.parts[branch], json, depth + 1)) return true;
    }
    return false;
  }

  std::string& out_;
  size_t attempts_ = 0;
};

}  // namespace

std::optional<std::string> EncodeAvroDefault(const AvroField& field) {
  if (!field.default_json) return std::nullopt;
  std::string bytes;
  if (!DefaultEncoder(bytes).Append(*field.node, {*field.default_json}, 0))
    ThrowBadAvroSchema(fmt::format("the default of \"{}\" is not of its type", field.name));
  return bytes;
}

}  // namespace freshet
