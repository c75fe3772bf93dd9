// How far a reader has come in one partition, as its last chunk tells.
#pragma once

#include "server/connectors/source.h"

namespace freshet {

// Both are false while it is not known.
struct PartitionProgress {
  bool is_at_end = false;
  bool has_backlog = false;
};

inline PartitionProgress ProgressOf(const SourceChunk& chunk) {
  const bool is_at_end = chunk.end_offset >= 0 && chunk.next_offset >= chunk.end_offset;
  return {is_at_end, chunk.backlog && !is_at_end};
}

}  // namespace freshet
