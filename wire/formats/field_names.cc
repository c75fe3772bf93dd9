#include "wire/formats/field_names.h"

#include <absl/strings/ascii.h>
#include <utf8proc.h>

#include <array>

namespace freshet {
namespace {

template <auto kMapAscii, auto kMapCodePoint>
void AppendInCase(std::string_view name, std::string& out) {
  const auto* at = reinterpret_cast<const uint8_t*>(name.data());
  const uint8_t* end = at + name.size();
  while (at < end) {
    if (*at < 0x80) {
      out += kMapAscii(*at);
      ++at;
      continue;
    }
    int32_t code_point = 0;
    const ptrdiff_t length = utf8proc_iterate(at, end - at, &code_point);
    if (length <= 0) return;
    at += length;
    std::array<uint8_t, 4> bytes{};
    const ptrdiff_t count = utf8proc_encode_char(kMapCodePoint(code_point), bytes.data());
    out.append(bytes.data(), bytes.data() + count);
  }
}

void LowerCase(std::string_view name, std::string& out) {
  out.clear();
  AppendInCase<absl::ascii_tolower, utf8proc_tolower>(name, out);
}

}  // namespace

void AppendUpperCaseName(std::string_view name, std::string& out) {
  AppendInCase<absl::ascii_toupper, utf8proc_toupper>(name, out);
}

void FieldNames::AddColumn(const std::string& name) {
  const auto column = static_cast<uint32_t>(exact_.size());
  exact_.emplace(name, column);
  LowerCase(name, scratch_);
  lowered_.emplace(scratch_, column);
}

std::optional<FieldMatch> FieldNames::Find(const JsonValue& name) {
  if (name.kind == JsonValue::Kind::kString) return FindText(name.unquoted());
  unescaped_.clear();
  if (!AppendUnescaped(name.unquoted(), unescaped_)) return std::nullopt;
  return FindText(unescaped_);
}

std::optional<FieldMatch> FieldNames::FindText(std::string_view name) {
  const auto exact = exact_.find(absl::string_view(name.data(), name.size()));
  if (exact != exact_.end()) return FieldMatch{.column = exact->second, .exact = true};
  LowerCase(name, scratch_);
  const auto lowered = lowered_.find(scratch_);
  if (lowered != lowered_.end()) return FieldMatch{.column = lowered->second, .exact = false};
  return std::nullopt;
}

}  // namespace freshet
