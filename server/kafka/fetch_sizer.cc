#include "server/kafka/fetch_sizer.h"

#include <algorithm>

namespace freshet {
namespace {

// How much the first fetch may expand and still meet the target.
constexpr size_t kFirstExpansion = 256;

// Keeps a topic whose producers compress differently from changing the size back and forth.
constexpr std::chrono::seconds kGrowthPause{30};

}  // namespace

FetchSizer::FetchSizer(size_t target_bytes)
    : target_bytes_(target_bytes),
      fetch_bytes_(std::clamp(target_bytes / kFirstExpansion, kLeastBytes, kMostBytes)) {}

bool FetchSizer::Adjust(size_t taken_bytes, std::chrono::steady_clock::time_point now) {
  const size_t fitting = fetch_bytes_ * target_bytes_ / std::max<size_t>(taken_bytes, 1);
  const bool shrink = fitting <= fetch_bytes_ / 2;
  const bool grow = fitting >= fetch_bytes_ * 2 && now >= may_grow_at_;
  const size_t next = std::clamp(fitting, kLeastBytes, kMostBytes);
  if ((!shrink && !grow) || next == fetch_bytes_) return false;

  if (shrink) may_grow_at_ = now + kGrowthPause;
  fetch_bytes_ = next;
  return true;
}

}  // namespace freshet
