// A bounded source ends. Once all its partitions are read, its watermark closes every window.
#pragma once

#include "sql/catalog/relation.h"

namespace freshet {

inline constexpr const char* kBoundedMark = "bounded";  // In `feed.found`.

inline bool IsBounded(const Relation& source) { return source.feed.found.contains(kBoundedMark); }

}  // namespace freshet
