// Flink's functions between strings and bytes, and those of URLs.

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "sql/functions/ascii.h"
#include "sql/functions/characters.h"
#include "sql/functions/cut_text.h"
#include "sql/functions/families.h"
#include "sql/functions/flink_kernel.h"
#include "sql/functions/flink_text.h"
#include "sql/functions/string_result.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

using Text = std::string_view;
using MaybeText = std::optional<Text>;
using Bytes = Scratch<std::string>;

constexpr char32_t kReplacement = 0xfffd;

Text AsUtf8(Text bytes, Arena& arena) {
  std::string& result = ResultBuffer();
  AppendAsUtf8(bytes, result);
  return KeepResult(result, arena);
}

Text ToBase64(Bytea value, Arena& arena) {
  std::string& result = ResultBuffer();
  absl::Base64Escape({value.bytes.data(), value.bytes.size()}, &result);
  return KeepResult(result, arena);
}

Text FromBase64(Text text, Arena& arena, Bytes& padded) {
  padded.assign(text).append((4 - text.size() % 4) % 4, '=');
  return AsUtf8(DecodeBase64(padded, arena).bytes, arena);
}

Text HexOfText(Text text, Arena& arena) {
  std::string& result = ResultBuffer();
  AppendHex(text, result);
  std::ranges::transform(result, result.begin(), ToAsciiUpper);
  return KeepResult(result, arena);
}

Text HexOfNumber(int64_t value, Arena& arena) noexcept {
  return arena.Copy(fmt::format("{:X}", static_cast<uint64_t>(value)));
}

Text Bin(int64_t value, Arena& arena) noexcept {
  return arena.Copy(fmt::format("{:b}", static_cast<uint64_t>(value)));
}

// An odd first digit gives a zero byte.
std::optional<Bytea> Unhex(Text text, Arena& arena, Bytes& digits) {
  if (std::ranges::any_of(text, [](char digit) { return HexDigitValue(digit) < 0; })) return {};
  digits.assign(text.size() % 2 * 2, '0').append(text.substr(text.size() % 2));
  return DecodeHex(digits, arena);
}

enum class Charset : uint8_t { kUtf8, kAscii, kLatin1, kUtf16, kUtf16Be, kUtf16Le };

Charset CharsetNamed(Text name) {
  using enum Charset;
  constexpr std::pair<Text, Charset> kNames[] = {
      {"utf-8", kUtf8},   {"utf8", kUtf8},         {"us-ascii", kAscii},
      {"ascii", kAscii},  {"iso-8859-1", kLatin1}, {"latin1", kLatin1},
      {"utf-16", kUtf16}, {"utf-16be", kUtf16Be},  {"utf-16le", kUtf16Le}};
  for (const auto& [spelling, charset] : kNames) {
    if (EqualsIgnoringCase(name, spelling)) return charset;
  }
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("character set \"{}\" is not supported", name))
      .WithHint("There are US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE and UTF-16LE.");
}

void AppendUnit(char32_t unit, Charset charset, std::string& out) {
  const int first_shift = charset == Charset::kUtf16Le ? 0 : 8;
  out += static_cast<char>(unit >> first_shift);
  out += static_cast<char>(unit >> (8 - first_shift));
}

Bytea Encode(Text text, Text name, Arena& arena) {
  const Charset charset = CharsetNamed(name);
  if (charset == Charset::kUtf8) return {text};
  std::string& result = ResultBuffer();
  if (charset == Charset::kUtf16 && !text.empty()) result = "\xfe\xff";
  while (!text.empty()) {
    const char32_t character = FirstCodePoint(TakeCharacter(text));
    if (charset < Charset::kUtf16) {
      result += character < (charset == Charset::kAscii ? 0x80 : 0x100)
                    ? static_cast<char>(character)
                    : '?';
    } else if (character < 0x10000) {
      AppendUnit(character, charset, result);
    } else {
      AppendUnit(0xd800 | (character - 0x10000) >> 10, charset, result);
      AppendUnit(0xdc00 | (character & 0x3ff), charset, result);
    }
  }
  return {KeepResult(result, arena)};
}

void AppendFromUtf16(Text bytes, Charset charset, std::string& out) {
  if (charset == Charset::kUtf16 &&
      (bytes.starts_with("\xfe\xff") || bytes.starts_with("\xff\xfe"))) {
    if (bytes[0] == '\xff') charset = Charset::kUtf16Le;
    bytes.remove_prefix(2);
  }
  const size_t high = charset == Charset::kUtf16Le ? 1 : 0;
  const auto unit_at = [&](size_t at) -> char32_t {
    if (at + 1 >= bytes.size()) return kReplacement;
    return static_cast<uint8_t>(bytes[at + high]) << 8 | static_cast<uint8_t>(bytes[at + 1 - high]);
  };
  for (size_t at = 0; at < bytes.size(); at += 2) {
    const char32_t unit = unit_at(at);
    if ((unit & 0xfc00) == 0xd800 && (unit_at(at + 2) & 0xfc00) == 0xdc00) {
      at += 2;
      AppendCharacter(0x10000 + ((unit & 0x3ff) << 10 | (unit_at(at) & 0x3ff)), out);
    } else {
      AppendCharacter((unit & 0xf800) == 0xd800 ? kReplacement : unit, out);
    }
  }
}

Text Decode(Bytea value, Text name, Arena& arena, Bytes& utf8) {
  const Charset charset = CharsetNamed(name);
  if (charset == Charset::kUtf8) return AsUtf8(value.bytes, arena);
  utf8.clear();
  if (charset >= Charset::kUtf16) {
    AppendFromUtf16(value.bytes, charset, utf8);
  } else {
    for (const char byte : value.bytes) {
      const bool is_known = charset == Charset::kLatin1 || (byte & 0x80) == 0;
      AppendCharacter(is_known ? static_cast<uint8_t>(byte) : kReplacement, utf8);
    }
  }
  return AsUtf8(utf8, arena);
}

// As a form's fields are written.
Text UrlEncode(Text text, Arena& arena) {
  std::string& result = ResultBuffer();
  for (const char byte : text) {
    if (IsLetter(byte) || IsDigit(byte) || Text(".-*_ ").find(byte) != Text::npos) {
      result += byte == ' ' ? '+' : byte;
    } else {
      fmt::format_to(std::back_inserter(result), "%{:02X}", static_cast<uint8_t>(byte));
    }
  }
  return KeepResult(result, arena);
}

MaybeText UrlDecode(Text text, Arena& arena, Bytes& bytes) {
  bytes.clear();
  for (TextScanner in(text); !in.done(); in.Skip(1)) {
    if (!in.Take('%')) {
      bytes += in.Peek() == '+' ? ' ' : in.Peek();
      continue;
    }
    if (HexDigitValue(in.Peek()) < 0 || HexDigitValue(in.Peek(1)) < 0) return std::nullopt;
    bytes += static_cast<char>(HexDigitValue(in.Peek()) * 16 + HexDigitValue(in.Peek(1)));
    in.Skip(1);
  }
  return AsUtf8(bytes, arena);
}

// As java.net.URL takes one apart.
struct Url {
  Text protocol;
  MaybeText authority;
  MaybeText user;
  Text host = "";
  Text path;
  Text file;
  MaybeText query;
  MaybeText reference;
};

bool ReadAuthority(Text authority, Url& url) {
  url.authority = url.host = authority;
  if (const MaybeText host = CutAt(authority, '@')) {
    url.user = authority;
    url.host = *host;
  }
  const size_t colon = url.host.find(':', url.host.starts_with('[') ? url.host.find(']') : 0);
  if (colon == Text::npos) return true;
  const Text port = url.host.substr(colon + 1);
  url.host = url.host.substr(0, colon);
  return std::ranges::all_of(port, IsDigit);
}

std::optional<Url> ReadUrl(Text text) {
  Url url;
  Text scheme = TrimSpaces(text);
  MaybeText rest = CutAt(scheme, ':');
  for (const Text known : {"http", "https", "ftp", "file", "mailto"}) {
    if (EqualsIgnoringCase(scheme, known)) url.protocol = known;
  }
  if (!rest || url.protocol.empty()) return std::nullopt;
  url.reference = CutAt(*rest, '#');
  if (rest->starts_with("//")) {
    const size_t end = std::min(rest->find_first_of("/?", 2), rest->size());
    if (!ReadAuthority(rest->substr(2, end - 2), url)) return std::nullopt;
    rest->remove_prefix(end);
  }
  url.path = url.file = *rest;
  url.query = CutAt(url.path, '?');
  return url;
}

MaybeText UrlPart(Text text, Text part) noexcept {
  const std::optional<Url> url = ReadUrl(text);
  if (!url) return std::nullopt;
  if (part == "HOST") return url->host;
  if (part == "PATH") return url->path;
  if (part == "QUERY") return url->query;
  if (part == "REF") return url->reference;
  if (part == "PROTOCOL") return url->protocol;
  if (part == "FILE") return url->file;
  if (part == "AUTHORITY") return url->authority;
  return part == "USERINFO" ? url->user : std::nullopt;
}

MaybeText UrlParameter(Text text, Text part, Text key) noexcept {
  for (MaybeText rest = part == "QUERY" ? UrlPart(text, part) : std::nullopt; rest;) {
    Text field = *rest;
    rest = CutAt(field, '&');
    const MaybeText value = CutAt(field, '=');
    if (value && field == key) return value;
  }
  return std::nullopt;
}

}  // namespace

void RegisterFlinkEncodings(FunctionRegistry& registry) {
  registry.Add<ToBase64>("flink_to_base64").Internal();
  AddFlink<FromBase64>(registry, "from_base64");
  AddFlink<HexOfText>(registry, "hex");
  AddFlink<HexOfNumber>(registry, "hex");
  AddFlink<Bin>(registry, "bin");
  AddFlink<Unhex>(registry, "unhex");
  AddFlink<Encode>(registry, "encode");
  AddFlink<Decode>(registry, "decode");
  AddFlink<UrlEncode>(registry, "url_encode");
  AddFlink<UrlDecode>(registry, "url_decode");
  AddFlink<UrlPart>(registry, "parse_url");
  AddFlink<UrlParameter>(registry, "parse_url");
}

}  // namespace freshet
