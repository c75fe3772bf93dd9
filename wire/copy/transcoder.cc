#include "wire/copy/transcoder.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "sql/types/utf8.h"

namespace freshet {
namespace {

// No byte of these encodings takes more in UTF-8, nor the other way round.
constexpr size_t kMaxGrowth = 4;

struct Encoding {
  std::string_view name;
  const char* standard_name;  // Which iconv knows, and PostgreSQL takes too.
};

// clang-format off
constexpr Encoding kEncodings[] = {
    {"LATIN1", "ISO-8859-1"}, {"LATIN2", "ISO-8859-2"}, {"LATIN3", "ISO-8859-3"},
    {"LATIN4", "ISO-8859-4"}, {"LATIN5", "ISO-8859-9"}, {"LATIN6", "ISO-8859-10"},
    {"LATIN7", "ISO-8859-13"}, {"LATIN8", "ISO-8859-14"}, {"LATIN9", "ISO-8859-15"},
    {"LATIN10", "ISO-8859-16"}, {"ISO_8859_5", "ISO-8859-5"}, {"ISO_8859_6", "ISO-8859-6"},
    {"ISO_8859_7", "ISO-8859-7"}, {"ISO_8859_8", "ISO-8859-8"}, {"WIN866", "CP866"},
    {"WIN874", "WINDOWS-874"}, {"WIN1250", "WINDOWS-1250"}, {"WIN1251", "WINDOWS-1251"},
    {"WIN1252", "WINDOWS-1252"}, {"WIN1253", "WINDOWS-1253"}, {"WIN1254", "WINDOWS-1254"},
    {"WIN1256", "WINDOWS-1256"}, {"WIN1257", "WINDOWS-1257"}, {"KOI8R", "KOI8-R"},
    {"KOI8U", "KOI8-U"}, {"SJIS", "CP932"}, {"EUC_JP", "EUC-JP"}, {"EUC_KR", "EUC-KR"},
    {"EUC_CN", "EUC-CN"}, {"UHC", "CP949"}, {"GBK", "GBK"}, {"GB18030", "GB18030"},
    {"BIG5", "BIG5"}};
// clang-format on

// Only letters and digits count in a name.
std::string Normalized(std::string_view name) {
  std::string normal;
  for (const char character : name) {
    if (absl::ascii_isalnum(character)) normal += absl::ascii_toupper(character);
  }
  return normal;
}

iconv_t OpenConverter(std::string_view encoding, Transcoder::Direction direction) {
  const Encoding* known = std::ranges::find(kEncodings, encoding, &Encoding::name);
  const std::string name(known == std::end(kEncodings) ? encoding : known->standard_name);
  const char* other = name.c_str();
  iconv_t converter = direction == Transcoder::Direction::kToUtf8 ? iconv_open("UTF-8", other)
                                                                  : iconv_open(other, "UTF-8");
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("this system cannot convert between {} and UTF8", encoding));
  }
  return converter;
}

std::string InHex(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes)
    hex += fmt::format("{}0x{:02x}", hex.empty() ? "" : " ", static_cast<uint8_t>(byte));
  return hex;
}

}  // namespace

std::optional<std::string_view> FindEncoding(std::string_view name) {
  const std::string wanted = Normalized(name);
  if (wanted == "UTF8" || wanted == "UNICODE" || wanted == "SQLASCII") return "";
  for (const Encoding& encoding : kEncodings) {
    if (wanted == Normalized(encoding.name) || wanted == Normalized(encoding.standard_name))
      return encoding.name;
  }
  return std::nullopt;
}

Transcoder::Transcoder(std::string_view encoding, Direction direction)
    : encoding_(encoding), direction_(direction), converter_(OpenConverter(encoding, direction)) {}

Transcoder::~Transcoder() { iconv_close(converter_); }

void Transcoder::Convert(std::string_view bytes, std::string& out) {
  if (failed_) return;
  remainder_ += bytes;
  char* input = remainder_.data();
  size_t input_left = remainder_.size();
  size_t output_left = kMaxGrowth * input_left;
  out.resize(out.size() + output_left);
  char* output = out.data() + out.size() - output_left;

  iconv(converter_, &input, &input_left, &output, &output_left);
  failed_ = input_left > 0 && errno != EINVAL;
  out.resize(out.size() - output_left);
  remainder_.erase(0, remainder_.size() - input_left);
}

SqlError Transcoder::Failure() const {
  if (direction_ == Direction::kToUtf8) {
    return {SqlState::kCharacterNotInRepertoire,
            fmt::format("invalid byte sequence for encoding \"{}\": {}", encoding_,
                        InHex(remainder_.substr(0, 1)))};
  }
  return {SqlState::kUntranslatableCharacter,
          fmt::format(R"(character with byte sequence {} in encoding "UTF8" has no equivalent in )"
                      R"(encoding "{}")",
                      InHex(FirstCharacters(remainder_, 1)), encoding_)};
}

}  // namespace freshet
