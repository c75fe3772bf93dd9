// Functions of bytea, and its conversions to and from text. Positions count bytes, from 1, but
// those of get_byte and its kin count from 0.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <iterator>

#include "sql/functions/errors.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/functions/string_result.h"
#include "sql/types/text_scanner.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

using Text = std::string_view;

constexpr int kBitsPerByte = 8;

Bytea Join(std::initializer_list<Text> parts, Arena& arena) {
  size_t size = 0;
  for (const Text part : parts) size += part.size();
  char* result = AllocateResult(size, arena);
  char* end = result;
  for (const Text part : parts) end = std::ranges::copy(part, end).out;
  return {{result, size}};
}

Bytea Concatenate(Bytea left, Bytea right, Arena& arena) {
  return Join({left.bytes, right.bytes}, arena);
}

int32_t Length(Bytea value) noexcept { return static_cast<int32_t>(value.bytes.size()); }
int32_t BitLength(Bytea value) { return BitsIn(value.bytes); }

int64_t BitCount(Bytea value) noexcept {
  int64_t count = 0;
  for (const char byte : value.bytes) count += std::popcount(static_cast<uint8_t>(byte));
  return count;
}

size_t OffsetOf(Bytea value, int64_t position) {
  return std::clamp<int64_t>(position - 1, 0, Length(value));
}

Bytea SubstringFrom(Bytea value, int32_t start) noexcept {
  return {value.bytes.substr(OffsetOf(value, start))};
}

Bytea Substring(Bytea value, int32_t start, int32_t count) {
  if (count < 0) ThrowNegativeSubstringLength();
  return SubstringFrom({value.bytes.substr(0, OffsetOf(value, int64_t{start} + count))}, start);
}

Bytea Overlay(Bytea value, Bytea part, int32_t start, int32_t count, Arena& arena) {
  const Bytea after = SubstringFrom(value, OverlayEnd(start, count));
  return Join({value.bytes.substr(0, OffsetOf(value, start)), part.bytes, after.bytes}, arena);
}

Bytea OverlayWhole(Bytea value, Bytea part, int32_t start, Arena& arena) {
  return Overlay(value, part, start, Length(part), arena);
}

// npos + 1 is 0, here and in TrimRight.
int32_t Position(Bytea value, Bytea part) noexcept {
  return static_cast<int32_t>(value.bytes.find(part.bytes) + 1);
}

Bytea TrimLeft(Bytea value, Bytea set) noexcept {
  return {
      value.bytes.substr(std::min(value.bytes.find_first_not_of(set.bytes), value.bytes.size()))};
}

Bytea TrimRight(Bytea value, Bytea set) noexcept {
  return {value.bytes.substr(0, value.bytes.find_last_not_of(set.bytes) + 1)};
}

Bytea TrimBoth(Bytea value, Bytea set) noexcept { return TrimRight(TrimLeft(value, set), set); }

void CheckIndex(int64_t index, int64_t count) {
  if (index >= 0 && index < count) return;
  throw SqlError(SqlState::kArraySubscriptError,
                 fmt::format("index {} out of valid range, 0..{}", index, count - 1));
}

int32_t GetByte(Bytea value, int32_t index) {
  CheckIndex(index, Length(value));
  return static_cast<uint8_t>(value.bytes[index]);
}

Bytea SetByte(Bytea value, int32_t index, int32_t number, Arena& arena) {
  CheckIndex(index, Length(value));
  const auto byte = static_cast<char>(number);
  return OverlayWhole(value, {{&byte, 1}}, index + 1, arena);
}

// Within a byte, the least significant bit comes first.
int32_t GetBit(Bytea value, int64_t index) {
  CheckIndex(index, int64_t{Length(value)} * kBitsPerByte);
  return value.bytes[index / kBitsPerByte] >> index % kBitsPerByte & 1;
}

Bytea SetBit(Bytea value, int64_t index, int32_t bit, Arena& arena) {
  const int32_t old_bit = GetBit(value, index);
  if (bit != 0 && bit != 1)
    throw SqlError(SqlState::kInvalidParameterValue, "new bit must be 0 or 1");
  const auto byte_index = static_cast<int32_t>(index / kBitsPerByte);
  const int32_t change = (old_bit ^ bit) << index % kBitsPerByte;
  return SetByte(value, byte_index, GetByte(value, byte_index) ^ change, arena);
}

// As in MIME, each full line ends with a line break.
void AppendBase64(Text bytes, std::string& out) {
  constexpr Text kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  constexpr size_t kBytesPerLine = 57;
  for (size_t start = 0; start < bytes.size(); start += 3) {
    const Text group = bytes.substr(start, 3);
    uint32_t bits = 0;
    for (size_t i = 0; i < group.size(); ++i)
      bits |= uint32_t{static_cast<uint8_t>(group[i])} << (16 - kBitsPerByte * i);
    for (size_t i = 0; i < 4; ++i)
      out += i <= group.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
    if ((start + group.size()) % kBytesPerLine == 0) out += '\n';
  }
}

void AppendEscaped(Text bytes, std::string& out) {
  for (const char byte : bytes) {
    const auto code = static_cast<uint8_t>(byte);
    if (code == 0 || code >= 0x80) {
      fmt::format_to(std::back_inserter(out), "\\{:03o}", code);
    } else {
      out.append(byte == '\\' ? 2 : 1, byte);
    }
  }
}

struct Encoding {
  Text name;
  void (*encode)(Text bytes, std::string& out);
  Bytea (*decode)(Text text, Arena& arena);
};

const Encoding& EncodingNamed(Text name) {
  static constexpr Encoding kEncodings[] = {{"hex", AppendHex, DecodeHex},
                                            {"base64", AppendBase64, DecodeBase64},
                                            {"escape", AppendEscaped, DecodeEscapes}};
  for (const Encoding& encoding : kEncodings) {
    if (EqualsIgnoringCase(name, encoding.name)) return encoding;
  }
  throw SqlError(SqlState::kInvalidParameterValue,
                 fmt::format("unrecognized encoding: \"{}\"", name));
}

Text Encode(Bytea value, Text encoding, Arena& arena) {
  std::string& result = ResultBuffer();
  EncodingNamed(encoding).encode(value.bytes, result);
  return KeepResult(result, arena);
}

Bytea Decode(Text text, Text encoding, Arena& arena) {
  return EncodingNamed(encoding).decode(text, arena);
}

void CheckIsUtf8(Text name) {
  for (const Text spelling : {"utf8", "utf-8", "utf_8", "unicode"}) {
    if (EqualsIgnoringCase(name, spelling)) return;
  }
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("encoding \"{}\" is not supported", name))
      .WithHint("The only encoding is UTF8.");
}

Bytea ConvertTo(Text text, Text encoding) {
  CheckIsUtf8(encoding);
  return {text};
}

Text ConvertFrom(Bytea value, Text encoding) {
  CheckIsUtf8(encoding);
  CheckValidText(value.bytes);
  return value.bytes;
}

}  // namespace

void RegisterByteFunctions(FunctionRegistry& registry) {
  registry.Add<Concatenate>("||");
  for (const std::string_view name : {"length", "octet_length"}) registry.Add<Length>(name);
  registry.Add<BitLength>("bit_length");
  registry.Add<BitCount>("bit_count");
  for (const std::string_view name : {"substr", "substring"}) {
    registry.Add<SubstringFrom>(name);
    registry.Add<Substring>(name);
  }
  registry.Add<Overlay>("overlay");
  registry.Add<OverlayWhole>("overlay");
  registry.Add<Position>("position");
  registry.Add<TrimLeft>("ltrim");
  registry.Add<TrimRight>("rtrim");
  registry.Add<TrimBoth>("btrim");
  registry.Add<GetByte>("get_byte");
  registry.Add<SetByte>("set_byte");
  registry.Add<GetBit>("get_bit");
  registry.Add<SetBit>("set_bit");
  registry.Add<Encode>("encode");
  registry.Add<Decode>("decode");
  registry.Add<ConvertTo>("convert_to");
  registry.Add<ConvertFrom>("convert_from");
}

}  // namespace freshet
