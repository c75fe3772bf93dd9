// The paths of Flink's JSON functions, which are JsonPath's and not the standard's:
//
//   [lax | strict] $ followed by .name ['name'] .* [*] [1] [-1] [1,3] [1:3] ..name
//   [?(@.name)] [?(@.name > 1)] and, at the end, .length()
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/json.h"

namespace freshet {

// Kernels keep these with compiled.h.
class FlinkJsonPath {
 public:
  explicit FlinkJsonPath(std::string_view path);  // Throws 0A000 for what it cannot read.
  ~FlinkJsonPath();

  bool is_lax() const { return is_lax_; }

  // Nothing if the value is missing or null. A path that can lead to several gives their array.
  // The result points into the document or into `arena`.
  std::optional<Json> Find(Json document, Arena& arena) const;

  struct Step;

 private:
  std::vector<Step> steps_;
  bool is_lax_ = false;
};

}  // namespace freshet
