#include "sql/binder/nearest_name.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace freshet {
namespace {

size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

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
