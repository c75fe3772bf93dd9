#include "wire/mysql/binary_json.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <iterator>

#include "sql/types/json.h"
#include "wire/mysql/packed_values.h"

namespace freshet::mysql {
namespace {

enum class JsonTag : uint8_t {
  kSmallObject = 0,
  kLargeObject = 1,
  kSmallArray = 2,
  kLargeArray = 3,
  kLiteral = 4,
  kInt16 = 5,
  kUint16 = 6,
  kInt32 = 7,
  kUint32 = 8,
  kInt64 = 9,
  kUint64 = 10,
  kDouble = 11,
  kString = 12,
  kOpaque = 15,
};

std::string_view BytesFrom(std::string_view container, uint64_t offset) {
  ByteReader in(container);
  in.Take(offset);
  return in.rest();
}

// After a length with seven bits in each byte.
std::string_view TakeCounted(ByteReader& in) {
  uint64_t size = 0;
  for (int shift = 0; shift < 35; shift += 7) {
    const uint8_t byte = in.Byte();
    size |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return in.Take(size);
  }
  ThrowDamaged("a JSON string has no valid length");
}

class BinaryJsonPrinter {
 public:
  explicit BinaryJsonPrinter(std::string& out) : out_(out) {}

  void Print(JsonTag tag, std::string_view bytes, size_t depth) {
    CheckValueSize(out_.size());  // Offsets can name one part many times.
    ByteReader in(bytes);
    switch (tag) {
      case JsonTag::kSmallObject:
      case JsonTag::kLargeObject:
      case JsonTag::kSmallArray:
      case JsonTag::kLargeArray:
        return PrintContainer(tag, bytes, depth + 1);
      case JsonTag::kLiteral:
        return PrintLiteral(in.Byte());
      case JsonTag::kInt16:
        return PrintNumber(in.SignedLittle(2));
      case JsonTag::kUint16:
        return PrintNumber(in.Little(2));
      case JsonTag::kInt32:
        return PrintNumber(in.SignedLittle(4));
      case JsonTag::kUint32:
        return PrintNumber(in.Little(4));
      case JsonTag::kInt64:
        return PrintNumber(in.SignedLittle(8));
      case JsonTag::kUint64:
        return PrintNumber(in.Little(8));
      case JsonTag::kDouble:
        return PrintDouble(std::bit_cast<double>(in.Little(8)));
      case JsonTag::kString:
        return AppendJsonString(TakeCounted(in), out_);
      case JsonTag::kOpaque: {
        const auto type = static_cast<PackedType>(in.Byte());
        return PrintOpaque(type, TakeCounted(in));
      }
    }
    ThrowDamaged("a JSON value has no valid type");
  }

 private:
  // A count and a size, an entry for each key, one for each value, and what those point to.
  void PrintContainer(JsonTag tag, std::string_view bytes, size_t depth) {
    CheckJsonDepth(depth);
    const bool is_object = tag <= JsonTag::kLargeObject;
    const size_t word = tag == JsonTag::kLargeObject || tag == JsonTag::kLargeArray ? 4 : 2;
    ByteReader in(bytes);
    const uint64_t count = in.Little(word);
    const std::string_view whole = ByteReader(bytes).Take(in.Little(word));
    ByteReader keys(in.Take(is_object ? count * (word + 2) : 0));
    out_ += is_object ? '{' : '[';
    for (uint64_t i = 0; i < count; ++i) {
      if (i > 0) out_ += ',';
      if (is_object) {
        ByteReader key(BytesFrom(whole, keys.Little(word)));
        AppendJsonString(key.Take(keys.Little(2)), out_);
        out_ += ':';
      }
      const auto element = static_cast<JsonTag>(in.Byte());
      const bool is_inline = element >= JsonTag::kLiteral &&
                             element <= (word == 4 ? JsonTag::kUint32 : JsonTag::kUint16);
      Print(element, is_inline ? in.Take(word) : BytesFrom(whole, in.Little(word)), depth);
    }
    out_ += is_object ? '}' : ']';
  }

  void PrintLiteral(uint8_t literal) {
    constexpr std::string_view kLiterals[] = {"null", "true", "false"};
    if (literal >= std::size(kLiterals)) ThrowDamaged("a JSON literal is unknown");
    out_ += kLiterals[literal];
  }

  template <typename Number>
  void PrintNumber(Number number) {
    fmt::format_to(std::back_inserter(out_), "{}", number);
  }

  // MySQL marks a whole one with ".0" until it needs an exponent, and jsonb keeps that decimal.
  void PrintDouble(double number) {
    PrintNumber(number);
    if (number == std::trunc(number) && std::abs(number) < 1e15) out_ += ".0";
  }

  // A value of an SQL type that JSON does not have.
  void PrintOpaque(PackedType type, std::string_view bytes) {
    ByteReader in(bytes);
    switch (type) {
      case PackedType::kDecimal: {
        const uint8_t precision = in.Byte();
        const uint8_t scale = in.Byte();
        return AppendNumeric(UnpackDecimal(in.rest(), precision, scale, arena_), out_);
      }
      case PackedType::kDate:
      case PackedType::kOldTime:
      case PackedType::kOldDatetime:
      case PackedType::kOldTimestamp:
        return PrintTemporal(type, in.SignedLittle(8));
      default:
        return PrintBase64(type, bytes);
    }
  }

  void PrintTemporal(PackedType type, int64_t number) {
    const auto magnitude = static_cast<uint64_t>(Magnitude(number));
    const uint64_t fields = magnitude >> 24;
    const uint64_t micros = magnitude & 0xffffff;
    out_ += '"';
    if (type == PackedType::kOldTime) {
      AppendClock((number < 0 ? -1 : 1) * ClockOfFields(fields, micros), kMaxTimePrecision, out_);
    } else {
      const Moment moment = MomentOfFields(fields, micros);
      AppendDate(moment.date, out_);
      if (type != PackedType::kDate) AppendClock(moment.micros, kMaxTimePrecision, out_ += ' ');
    }
    out_ += '"';
  }

  void PrintBase64(PackedType type, std::string_view bytes) {
    constexpr size_t kLineBytes = 57;
    fmt::format_to(std::back_inserter(out_), "\"base64:type{}:", static_cast<int>(type));
    for (size_t at = 0; at < bytes.size(); at += kLineBytes) {
      if (at > 0) out_ += "\\n";
      out_ += absl::Base64Escape({bytes.data() + at, std::min(kLineBytes, bytes.size() - at)});
    }
    out_ += '"';
  }

  std::string& out_;
  Arena arena_;
};

}  // namespace

void AppendBinaryJson(std::string_view bytes, std::string& out) {
  // What a NOT NULL column holds in the rows that are older than it.
  if (bytes.empty()) {
    out += "null";
    return;
  }
  BinaryJsonPrinter(out).Print(static_cast<JsonTag>(bytes[0]), bytes.substr(1), 0);
}

}  // namespace freshet::mysql
