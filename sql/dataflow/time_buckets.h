// Says which bucket (bucketed_rows.h) each row of one input of an interval join is in, and drops
// the buckets whose rows have all expired.
//
// With two bounds, a bucket is as long as the interval, so a probe reads two. With one there is no
// such length. Rows then go to the newer of two generations, and once the older has expired, a new
// one begins.
//
// Stored form, under the empty key: the newer generation's number, and each one's last time.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "sql/dataflow/bucketed_rows.h"

namespace freshet {

class TimeBuckets {
 public:
  // `length` is positive, if there is one.
  TimeBuckets(const JobContext& context, BucketedRows::Keyspaces keyspaces,
              std::optional<int64_t> length);

  int64_t first_live() const { return first_live_; }

  int64_t Of(int64_t time) const {
    if (!length_) return generation_;
    return time / *length_ - (time % *length_ < 0 ? 1 : 0);
  }

  // The live buckets that can hold such times. The first may be after the last.
  TimeRange Covering(TimeRange times) const {
    return {length_ ? std::max(Of(times.first), first_live_) : first_live_, Of(times.last)};
  }

  // Must be told the last time of each batch that is kept. Thread-safe.
  void Note(int64_t time);

  // Ends a step, after its rows have been staged.
  void Expire(int64_t frontier);

 private:
  int64_t TurnGenerations(int64_t frontier);

  const JobContext& context_;
  BucketedRows::Keyspaces keyspaces_;
  std::optional<int64_t> length_;
  int64_t first_live_ = INT64_MIN;

  int64_t generation_ = 0;
  int64_t older_last_ = INT64_MIN;
  std::mutex mutex_;  // Guards the next in Note.
  int64_t newer_last_ = INT64_MIN;
  std::string stored_;
};

}  // namespace freshet
