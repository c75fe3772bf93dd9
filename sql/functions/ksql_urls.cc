// ksqlDB's functions that take a URL apart, as java.net.URI does.

#include <algorithm>

#include "sql/functions/cut_text.h"
#include "sql/functions/families.h"
#include "sql/functions/flink_text.h"
#include "sql/functions/ksql_kernel.h"
#include "sql/functions/ksql_text.h"
#include "sql/functions/string_result.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

using Text = std::string_view;
using MaybeText = std::optional<Text>;
using Bytes = Scratch<std::string>;

struct Uri {
  MaybeText scheme;
  MaybeText host;
  std::optional<int32_t> port;
  MaybeText path;
  MaybeText query;
  MaybeText fragment;
};

bool IsMadeOf(Text text, Text marks) {
  return !text.empty() && std::ranges::all_of(text, [marks](char next) {
    return IsLetter(next) || IsDigit(next) || marks.find(next) != Text::npos;
  });
}

bool HasOnlyLegalCharacters(Text text) {
  for (TextScanner in(text); !in.done(); in.Skip(1)) {
    const char next = in.Peek();
    if (static_cast<uint8_t>(next) <= ' ' || Text("\"<>\\^`{|}\x7f").find(next) != Text::npos)
      return false;
    if (next == '%' && (HexDigitValue(in.Peek(1)) < 0 || HexDigitValue(in.Peek(2)) < 0))
      return false;
  }
  return true;
}

// An authority that names no server has neither host nor port.
void ReadServer(Text authority, Uri& uri) {
  const Text server = authority.substr(authority.find('@') + 1);
  const bool is_ipv6 = server.starts_with('[');
  const Text host = server.substr(0, server.find(':', is_ipv6 ? server.find(']') : 0));
  const Text digits = server.substr(std::min(host.size() + 1, server.size()));
  if (!IsMadeOf(host, is_ipv6 ? "[]:.%" : ".-") || !std::ranges::all_of(digits, IsDigit)) return;
  const int64_t port = DigitsValue(digits).value_or(INT64_MAX);
  if (!digits.empty() && port > INT32_MAX) return;
  uri.host = host;
  if (!digits.empty()) uri.port = static_cast<int32_t>(port);
}

Uri ReadUri(Text text) {
  if (!HasOnlyLegalCharacters(text)) throw UnreadableAs(text, "a URL");
  Uri uri;
  Text rest = text;
  uri.fragment = CutAt(rest, '#');
  if (const size_t end = rest.find_first_of(":/?"); end != Text::npos && rest[end] == ':') {
    uri.scheme = rest.substr(0, end);
    rest.remove_prefix(end + 1);
    if (!IsMadeOf(*uri.scheme, "+-.") || !IsLetter(text[0]) || rest.empty())
      throw UnreadableAs(text, "a URL");
    if (!rest.starts_with('/')) return uri;  // As in mailto:someone.
  }
  uri.query = CutAt(rest, '?');
  if (rest.starts_with("//")) {
    const size_t end = std::min(rest.find('/', 2), rest.size());
    ReadServer(rest.substr(2, end - 2), uri);
    rest.remove_prefix(end);
  }
  uri.path = rest;
  return uri;
}

Text Unescape(Text text, Arena& arena, std::string& bytes) {
  if (text.find('%') == Text::npos) return text;
  bytes.clear();
  for (TextScanner in(text); !in.done(); in.Skip(1)) {
    if (in.Take('%')) {
      bytes += static_cast<char>(HexDigitValue(in.Peek()) * 16 + HexDigitValue(in.Peek(1)));
      in.Skip(1);
    } else {
      bytes += in.Peek();
    }
  }
  std::string& result = ResultBuffer();
  AppendAsUtf8(bytes, result);
  return arena.Copy(result);
}

template <MaybeText Uri::*kPart>
MaybeText Part(Text url, Arena& arena, Bytes& bytes) {
  const MaybeText part = ReadUri(url).*kPart;
  return part ? MaybeText(Unescape(*part, arena, bytes)) : std::nullopt;
}

MaybeText Host(Text url) { return ReadUri(url).host; }
std::optional<int32_t> Port(Text url) { return ReadUri(url).port; }

// The query is unescaped before it is split.
MaybeText Parameter(Text url, Text name, Arena& arena, Bytes& bytes) {
  for (MaybeText rest = Part<&Uri::query>(url, arena, bytes); rest;) {
    Text field = *rest;
    rest = CutAt(field, '&');
    const MaybeText value = CutAt(field, '=');
    if (field == name) return value;
  }
  return std::nullopt;
}

}  // namespace

void RegisterKsqlUrls(FunctionRegistry& registry) {
  AddKsql<Part<&Uri::scheme>>(registry, "url_extract_protocol");
  AddKsql<Host>(registry, "url_extract_host");
  AddKsql<Port>(registry, "url_extract_port");
  AddKsql<Part<&Uri::path>>(registry, "url_extract_path");
  AddKsql<Part<&Uri::query>>(registry, "url_extract_query");
  AddKsql<Part<&Uri::fragment>>(registry, "url_extract_fragment");
  AddKsql<Parameter>(registry, "url_extract_parameter");
}

}  // namespace freshet
