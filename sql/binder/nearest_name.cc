#include "sql/binder/nearest_name.h"

#include <fmt/core.h>

#include <utility>

#include "sql/types/edit_distance.h"

namespace freshet {

void NearestName::Consider(std::string_view candidate, std::string shown) {
  const size_t distance = EditDistance(written_, candidate);
  if (distance > best_distance_ || distance > written_.size() / 2) return;
  if (distance < best_distance_) best_.clear();
  best_distance_ = distance;
  best_.push_back(std::move(shown));
}

std::string NearestName::Hint(std::string_view noun) const {
  if (best_.empty() || best_.size() > 2) return "";
  std::string hint = fmt::format(R"(Perhaps you meant to reference the {} "{}")", noun, best_[0]);
  if (best_.size() == 2) hint += fmt::format(R"( or the {} "{}")", noun, best_[1]);
  return hint + ".";
}

}  // namespace freshet
