#include "wire/mysql/text_converter.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>

#include "sql/types/sql_error.h"
#include "sql/types/utf8.h"

namespace freshet::mysql {
namespace {

constexpr size_t kMaxUtf8Growth = 4;
constexpr char kReplacement[] = "\xEF\xBF\xBD";

struct Charset {
  std::string_view name;
  const char* iconv_name;
  size_t unit_bytes = 1;
};

// MySQL's sjis keeps ASCII's backslash and tilde, as CP932 does and iconv's SJIS does not.
// clang-format off
constexpr Charset kCharsets[] = {
    {"utf8mb4", "UTF-8"}, {"utf8mb3", "UTF-8"}, {"ascii", "ASCII"}, {"latin1", "CP1252"},
    {"latin2", "ISO-8859-2"}, {"latin5", "ISO-8859-9"}, {"latin7", "ISO-8859-13"},
    {"greek", "ISO-8859-7"}, {"hebrew", "ISO-8859-8"}, {"cp1250", "CP1250"}, {"cp1251", "CP1251"},
    {"cp1256", "CP1256"}, {"cp1257", "CP1257"}, {"cp850", "CP850"}, {"cp852", "CP852"},
    {"cp866", "CP866"}, {"koi8r", "KOI8-R"}, {"koi8u", "KOI8-U"}, {"tis620", "TIS-620"},
    {"macroman", "MACINTOSH"}, {"macce", "MAC-CENTRALEUROPE"}, {"big5", "BIG5"},
    {"gb2312", "EUC-CN"}, {"gbk", "GBK"}, {"gb18030", "GB18030"}, {"euckr", "CP949"},
    {"sjis", "CP932"}, {"cp932", "CP932"}, {"ujis", "EUC-JP"}, {"eucjpms", "EUC-JP-MS"},
    {"ucs2", "UCS-2BE", 2}, {"utf16", "UTF-16BE", 2}, {"utf16le", "UTF-16LE", 2},
    {"utf32", "UTF-32BE", 4}};
// clang-format on

const Charset* FindCharset(std::string_view name) {
  const Charset* found = std::ranges::find(kCharsets, name, &Charset::name);
  return found == std::end(kCharsets) ? nullptr : found;
}

bool IsPlainAscii(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char byte) { return static_cast<int8_t>(byte) > 0; });
}

}  // namespace

bool IsReadableCharset(std::string_view charset) { return FindCharset(charset) != nullptr; }

bool HasFourByteCharacters(std::string_view charset) {
  return charset == "gb18030" || (charset.starts_with("utf") && charset != "utf8mb3");
}

TextConverter::TextConverter(std::string_view charset)
    : is_utf8_(charset.starts_with("utf8")),
      is_latin1_(charset == "latin1"),
      unit_bytes_(FindCharset(charset)->unit_bytes) {
  iconv_t converter = iconv_open("UTF-8", FindCharset(charset)->iconv_name);
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("this system cannot convert from character set {}", charset));
  }
  converter_.reset(converter);
}

std::string_view TextConverter::Convert(std::string_view bytes) {
  has_replaced_ = false;
  if (is_utf8_ ? IsValidText(bytes) : unit_bytes_ == 1 && IsPlainAscii(bytes)) return bytes;
  Transcode(bytes);
  if (text_.find('\0') != std::string::npos) {
    absl::StrReplaceAll({{absl::string_view("\0", 1), kReplacement}}, &text_);
    has_replaced_ = true;
  }
  CheckValidText(text_);
  return text_;
}

void TextConverter::Transcode(std::string_view bytes) {
  text_.resize(bytes.size() * kMaxUtf8Growth);
  char* in = const_cast<char*>(bytes.data());
  char* out = text_.data();
  size_t in_left = bytes.size();
  size_t out_left = text_.size();
  while (in_left > 0 && iconv(converter_.get(), &in, &in_left, &out, &out_left) == SIZE_MAX) {
    // MySQL's latin1 gives the five gaps in CP1252 the control characters of the same numbers.
    const char control[] = {'\xC2', *in, '\0'};
    const std::string_view stand_in = is_latin1_ ? control : kReplacement;
    has_replaced_ = has_replaced_ || !is_latin1_;
    out = std::ranges::copy(stand_in, out).out;
    out_left -= stand_in.size();
    const size_t skipped = std::min(unit_bytes_, in_left);
    in += skipped;
    in_left -= skipped;
  }
  text_.resize(text_.size() - out_left);
}

}  // namespace freshet::mysql
