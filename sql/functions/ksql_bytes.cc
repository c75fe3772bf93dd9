// ksqlDB's functions between bytes and strings or numbers.

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "sql/functions/ascii.h"
#include "sql/functions/characters.h"
#include "sql/functions/families.h"
#include "sql/functions/flink_text.h"
#include "sql/functions/ksql_kernel.h"
#include "sql/functions/ksql_text.h"
#include "sql/functions/string_result.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

using Text = std::string_view;

enum class Encoding : uint8_t { kHex, kUtf8, kAscii, kBase64 };

Encoding EncodingNamed(Text name) {
  if (EqualsIgnoringCase(name, "hex")) return Encoding::kHex;
  if (EqualsIgnoringCase(name, "utf8")) return Encoding::kUtf8;
  if (EqualsIgnoringCase(name, "ascii")) return Encoding::kAscii;
  if (EqualsIgnoringCase(name, "base64")) return Encoding::kBase64;
  throw UnknownChoice("encoding", name, "The encodings are hex, utf8, ascii and base64.");
}

// The digits may follow 0x, or stand in x'...'.
Text BytesOfHex(Text text, Arena& arena) {
  std::string& digits = ResultBuffer();
  if (text.starts_with("0x")) {
    digits.assign(text.size() % 2, '0').append(text.substr(2));
  } else if (text.size() >= 3 && ToLower(text[0]) == 'x' && text[1] == '\'' &&
             text.back() == '\'') {
    digits = text.substr(2, text.size() - 3);
  } else {
    digits = text;
  }
  return DecodeHex(digits, arena).bytes;
}

// Skips what is in neither of Base64's alphabets, and needs no padding.
Text BytesOfBase64(Text text, Arena& arena) {
  std::string& digits = ResultBuffer();
  for (const char next : text.substr(0, text.find('='))) {
    if (IsLetter(next) || IsDigit(next)) digits += next;
    if (next == '+' || next == '-') digits += '+';
    if (next == '/' || next == '_') digits += '/';
  }
  if (digits.size() % 4 == 1) digits.pop_back();
  return DecodeBase64(digits.append((4 - digits.size() % 4) % 4, '='), arena).bytes;
}

Text BytesOfAscii(Text text, Arena& arena) {
  std::string& bytes = ResultBuffer();
  while (!text.empty()) {
    const Text character = TakeCharacter(text);
    bytes += character.size() == 1 ? character[0] : '?';
  }
  return arena.Copy(bytes);
}

Bytea ToBytes(Text text, Text encoding, Arena& arena) {
  switch (EncodingNamed(encoding)) {
    case Encoding::kHex:
      return {BytesOfHex(text, arena)};
    case Encoding::kAscii:
      return {BytesOfAscii(text, arena)};
    case Encoding::kBase64:
      return {BytesOfBase64(text, arena)};
    case Encoding::kUtf8:
      break;
  }
  return {text};
}

std::string& Spell(Text bytes, Encoding encoding) {
  std::string& text = ResultBuffer();
  switch (encoding) {
    case Encoding::kHex:
      AppendHex(bytes, text);
      break;
    case Encoding::kUtf8:
      AppendAsUtf8(bytes, text);
      break;
    case Encoding::kAscii:
      for (const char& byte : bytes) AppendAsUtf8({&byte, 1}, text);
      break;
    case Encoding::kBase64:
      absl::Base64Escape({bytes.data(), bytes.size()}, &text);
      break;
  }
  return text;
}

Text FromBytes(Bytea value, Text name, Arena& arena) {
  const Encoding encoding = EncodingNamed(name);
  std::string& text = Spell(value.bytes, encoding);
  if (encoding == Encoding::kHex) std::ranges::transform(text, text.begin(), ToAsciiUpper);
  return KeepResult(text, arena);
}

Text Encode(Text text, Text from, Text to, Arena& arena) {
  if (EncodingNamed(from) == EncodingNamed(to))
    throw SqlError(SqlState::kInvalidParameterValue, "the two encodings must differ");
  return KeepResult(Spell(ToBytes(text, from, arena).bytes, EncodingNamed(to)), arena);
}

void CheckByteCount(Bytea value, size_t wanted) {
  if (value.bytes.size() == wanted) return;
  throw SqlError(SqlState::kInvalidBinaryRepresentation,
                 fmt::format("expected {} bytes, but found {}", wanted, value.bytes.size()));
}

template <typename T>
T NumberFromBytes(Bytea value, Text order) {
  const bool is_big = EqualsIgnoringCase(order, "big_endian");
  if (!is_big && !EqualsIgnoringCase(order, "little_endian"))
    throw UnknownChoice("byte order", order, "The orders are BIG_ENDIAN and LITTLE_ENDIAN.");
  CheckByteCount(value, sizeof(T));
  std::array<char, sizeof(T)> bytes{};
  std::ranges::copy(value.bytes, bytes.begin());
  if (is_big != (std::endian::native == std::endian::big)) std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

Text UuidFromBytes(Bytea value, Arena& arena) {
  CheckByteCount(value, kUuidBytes);
  std::string& text = ResultBuffer();
  AppendUuid({value.bytes}, text);
  return arena.Copy(text);
}

}  // namespace

void RegisterKsqlBytes(FunctionRegistry& registry) {
  AddKsql<ToBytes>(registry, "to_bytes");
  AddKsql<FromBytes>(registry, "from_bytes");
  AddKsql<Encode>(registry, "encode");
  AddKsql<NumberFromBytes<int32_t>>(registry, "int_from_bytes").Defaults({"BIG_ENDIAN"});
  AddKsql<NumberFromBytes<int64_t>>(registry, "bigint_from_bytes").Defaults({"BIG_ENDIAN"});
  AddKsql<NumberFromBytes<double>>(registry, "double_from_bytes").Defaults({"BIG_ENDIAN"});
  registry.Add<UuidFromBytes>("ksql_uuid").Internal();
}

}  // namespace freshet
