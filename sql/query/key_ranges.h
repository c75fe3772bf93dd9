// Works out which stored keys a Scan asks for.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/expr/evaluate.h"
#include "sql/plan/plan.h"

namespace freshet {

// The keys from `first` on, up to and with those that start with `last`.
struct KeyRange {
  std::string first;
  std::string last;
};

// That of the scan's index, if it has one.
inline const Layout& SearchedLayout(const Scan& scan) {
  return scan.index ? scan.index->layout : scan.layout;
}

// The bytes that the scan's keys start with. Nothing if no key can match, because a value is NULL
// or is none that its column could hold.
std::optional<std::string> EncodeKeyPrefix(const Scan& scan, const EvalContext& context);

// In order, and without overlap.
std::vector<KeyRange> KeyRangesOf(const Scan& scan, const EvalContext& context);

// Likewise, where the key column after the prefix has one of the values in `choices`.
std::vector<KeyRange> KeyRangesOf(const Scan& scan, std::span<const Column> choices,
                                  const EvalContext& context);

}  // namespace freshet
