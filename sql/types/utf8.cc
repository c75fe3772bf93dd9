#include "sql/types/utf8.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "sql/types/sql_error.h"
#include "sql/types/type.h"

namespace freshet {
namespace {

bool IsContinuation(char byte) { return (static_cast<uint8_t>(byte) & 0xc0) == 0x80; }

// The length that a character's first byte announces.
size_t AnnouncedSize(char lead) {
  const auto ones = static_cast<size_t>(std::countl_one(static_cast<uint8_t>(lead)));
  return ones >= 2 && ones <= 4 ? ones : 1;
}

// The length of the first character, or 0 if it is not valid.
size_t ValidCharacterSize(std::string_view bytes) {
  const auto lead = static_cast<uint8_t>(bytes[0]);
  const size_t size = AnnouncedSize(bytes[0]);
  if (size == 1) return lead != 0 && lead < 0x80 ? 1 : 0;
  if (size > bytes.size()) return 0;

  uint32_t code_point = lead & (0x7fU >> size);
  for (const char byte : bytes.substr(1, size - 1)) {
    if (!IsContinuation(byte)) return 0;
    code_point = code_point << 6 | (static_cast<uint8_t>(byte) & 0x3fU);
  }
  constexpr uint32_t kLeastOfSize[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code_point >= 0xd800 && code_point <= 0xdfff;
  return code_point >= kLeastOfSize[size] && code_point <= 0x10ffff && !surrogate ? size : 0;
}

bool StartsWithEightAscii(std::string_view bytes) {
  uint64_t word = 0;
  if (bytes.size() < sizeof word) return false;
  std::memcpy(&word, bytes.data(), sizeof word);
  // Subtracting one sets the high bit of a NUL.
  return ((word | (word - 0x0101'0101'0101'0101)) & 0x8080'8080'8080'8080) == 0;
}

// What is left from the first invalid byte on.
std::string_view SkipValidText(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t size = StartsWithEightAscii(bytes) ? 8 : ValidCharacterSize(bytes);
    if (size == 0) break;
    bytes.remove_prefix(size);
  }
  return bytes;
}

}  // namespace

bool IsValidText(std::string_view bytes) { return SkipValidText(bytes).empty(); }

void CheckValidText(std::string_view bytes) {
  const std::string_view invalid = SkipValidText(bytes);
  if (invalid.empty()) return;
  std::string message = "invalid byte sequence for encoding \"UTF8\":";
  for (const char byte : invalid.substr(0, AnnouncedSize(invalid[0])))
    message += fmt::format(" 0x{:02x}", static_cast<uint8_t>(byte));
  throw SqlError(SqlState::kCharacterNotInRepertoire, message);
}

size_t CountCharacters(std::string_view text) {
  constexpr uint64_t kLowBits = 0x0101010101010101;
  size_t count = text.size();
  for (; text.size() >= sizeof(uint64_t); text.remove_prefix(sizeof(uint64_t))) {
    uint64_t word = 0;
    std::memcpy(&word, text.data(), sizeof word);
    const uint64_t continuations = (word >> 7) & ~(word >> 6) & kLowBits;
    count -= (continuations * kLowBits) >> 56;  // The top byte sums them.
  }
  return count - static_cast<size_t>(std::count_if(text.begin(), text.end(), IsContinuation));
}

std::string_view FirstCharacters(std::string_view text, size_t count) {
  if (text.size() <= count) return text;
  size_t end = 0;
  for (; count > 0 && end < text.size(); --count) end += AnnouncedSize(text[end]);
  return text.substr(0, end);
}

std::string_view TruncateToBytes(std::string_view text, size_t limit_bytes) {
  if (text.size() <= limit_bytes) return text;
  while (limit_bytes > 0 && IsContinuation(text[limit_bytes])) --limit_bytes;
  return text.substr(0, limit_bytes);
}

std::string MakePrintable(std::string_view bytes) {
  std::string printable;
  while (true) {
    const std::string_view invalid = SkipValidText(bytes);
    printable += bytes.substr(0, bytes.size() - invalid.size());
    if (invalid.empty()) return printable;
    printable += fmt::format("\\x{:02x}", static_cast<uint8_t>(invalid[0]));
    bytes = invalid.substr(1);
  }
}

std::string_view FitVarchar(std::string_view text, int32_t modifier) {
  const std::string_view kept = TruncateVarchar(text, modifier);
  if (text.find_first_not_of(' ', kept.size()) != std::string_view::npos) {
    throw SqlError(SqlState::kStringDataRightTruncation,
                   "value too long for type " + TypeName({TypeId::kVarchar, modifier}));
  }
  return kept;
}

std::string_view TruncateVarchar(std::string_view text, int32_t modifier) {
  return modifier < 0 ? text : FirstCharacters(text, static_cast<size_t>(VarcharLength(modifier)));
}

}  // namespace freshet
