// How far a reader has come in one partition, as its last chunk tells.
#pragma once

#include <cstdint>

#include "server/connectors/source.h"

namespace freshet {

enum class PartitionProgress : uint8_t { kUnknown, kBacklog, kNearEnd, kAtEnd };

inline PartitionProgress ProgressOf(const SourceChunk& chunk) {
  if (chunk.end_offset < 0) return PartitionProgress::kUnknown;
  if (chunk.next_offset >= chunk.end_offset) return PartitionProgress::kAtEnd;
  return chunk.backlog ? PartitionProgress::kBacklog : PartitionProgress::kNearEnd;
}

}  // namespace freshet
