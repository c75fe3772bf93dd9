// Finds what a misspelt name was probably meant to be.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace freshet {

class NearestName {
 public:
  explicit NearestName(std::string_view written) : written_(written) {}

  // `shown` is how the hint would name this candidate, such as "orders.total" for "total".
  void Consider(std::string_view candidate, std::string shown);

  // Perhaps you meant to reference the <noun> "x". Empty unless one or two stand out.
  std::string Hint(std::string_view noun) const;

 private:
  static constexpr size_t kMaxDistance = 3;

  std::string_view written_;
  size_t best_distance_ = kMaxDistance;
  std::vector<std::string> best_;
};

}  // namespace freshet
