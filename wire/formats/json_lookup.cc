#include "wire/formats/json_lookup.h"

#include <charconv>

namespace freshet {

Json MemberOf(Json object, std::string_view name) {
  if (object.kind() != JsonKind::kObject) return {};
  for (JsonCursor cursor(object); cursor.Next();) {
    const std::string_view key = cursor.key().bytes;
    if (key.substr(1, key.size() - 2) == name) return cursor.value();
  }
  return {};
}

std::vector<Json> ItemsOf(Json array) {
  std::vector<Json> items;
  if (array.kind() != JsonKind::kArray) return items;
  for (JsonCursor cursor(array); cursor.Next();) items.push_back(cursor.value());
  return items;
}

std::string StringOf(Json value) {
  Arena arena;
  return value.kind() == JsonKind::kString ? std::string(value.string(arena)) : "";
}

std::optional<int32_t> Int32Of(Json value) {
  std::string_view text = value.bytes;
  if (value.kind() == JsonKind::kString) text = text.substr(1, text.size() - 2);
  const char* end = text.data() + text.size();
  int32_t number = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

}  // namespace freshet
