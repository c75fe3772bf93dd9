// The steps of a path into JSON that is given as an array of texts, like '{items,0,name}'.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace freshet {

// The array index that a step spells, if it spells one.
inline std::optional<int32_t> ParseJsonIndex(std::string_view step) {
  step.remove_prefix(std::min(step.find_first_not_of(" \t\n\r\f\v"), step.size()));
  if (step.starts_with('+') && !step.starts_with("+-")) step.remove_prefix(1);
  int32_t index = 0;
  const auto [end, error] = std::from_chars(step.begin(), step.end(), index);
  if (error != std::errc() || end != step.end()) return std::nullopt;
  return index;
}

// The place of an element among `size`, where a negative index counts from the end.
inline std::optional<size_t> PlaceOfJsonIndex(int32_t index, size_t size) {
  const int64_t place = index < 0 ? static_cast<int64_t>(size) + index : index;
  if (place < 0 || static_cast<size_t>(place) >= size) return std::nullopt;
  return place;
}

}  // namespace freshet
