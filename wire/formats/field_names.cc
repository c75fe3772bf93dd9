#include "wire/formats/field_names.h"

#include <utf8proc.h>

#include <array>

namespace freshet {
namespace {

void LowerCase(std::string_view name, std::string& out) {
  out.clear();
  const auto* at = reinterpret_cast<const uint8_t*>(name.data());
  const uint8_t* end = at + name.size();
  while (at < end) {
    if (*at < 0x80) {
      out += static_cast<char>(*at >= 'A' && *at <= 'Z' ? *at + ('a' - 'A') : *at);
      ++at;
      continue;
    }
    int32_t code_point = 0;
    const ptrdiff_t length = utf8proc_iterate(at, end - at, &code_point);
    if (length <= 0) return;
    at += length;
    std::array<uint8_t, 4> bytes{};
    const ptrdiff_t lowered = utf8proc_encode_char(utf8proc_tolower(code_point), bytes.data());
    out.append(bytes.data(), bytes.data() + lowered);
  }
}

}  // namespace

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
