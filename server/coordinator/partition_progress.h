// How far a reader has come in one partition, as its last chunk tells.
#pragma once

#include <cstdint>

#include "server/connectors/source.h"

namespace freshet {

// kFinishing is the last of a backlog, which is too short to hold other reading back for.
enum class PartitionProgress : uint8_t { kUnknown, kBacklog, kFinishing, kNearEnd, kAtEnd };

inline PartitionProgress ProgressOf(const SourceChunk& chunk) {
  if (chunk.end_offset < 0) return PartitionProgress::kUnknown;
  if (chunk.next_offset >= chunk.end_offset) return PartitionProgress::kAtEnd;
  return chunk.backlog ? PartitionProgress::kBacklog : PartitionProgress::kNearEnd;
}

// Tells the end of a backlog from a steady lag, by where the partition ended when that came near.
class PartitionGauge {
 public:
  PartitionProgress progress() const { return progress_; }

  void Follow(const SourceChunk& chunk) {
    const PartitionProgress told = ProgressOf(chunk);
    if (progress_ <= PartitionProgress::kBacklog) backlog_end_ = chunk.end_offset;
    const bool is_finishing =
        told == PartitionProgress::kNearEnd && chunk.next_offset < backlog_end_;
    progress_ = is_finishing ? PartitionProgress::kFinishing : told;
  }

 private:
  PartitionProgress progress_ = PartitionProgress::kUnknown;
  int64_t backlog_end_ = 0;
};

}  // namespace freshet
