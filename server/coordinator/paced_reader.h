// Takes a reader's chunks so that a topic's partitions go on together in event time. A partition
// that runs ahead would keep its rows' windows open, and so make state grow with the backlog.
//
// The chunks of such a partition wait here, decoded. Its fetching pauses only once many do, since a
// pause throws away what was fetched. If they fill the room all the same, they are given out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "server/connectors/source.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

class PacedReader {
 public:
  // Without `has_watermark`, chunks come as the reader gives them.
  PacedReader(std::unique_ptr<SourceReader> reader, bool has_watermark, MemoryBudget& budget,
              size_t room_bytes);

  SourceReader& reader() const { return *reader_; }

  void HoldBack(std::set<int32_t> partitions_ahead, bool takes_turns);

  // Each partition's chunks come in order. Throws as the reader does.
  std::optional<SourceChunk> TryTake();

  // Who is ahead is only known between epochs, so one epoch takes a bounded turn of a partition.
  bool has_ended_turn() const { return has_ended_turn_; }
  void EndEpoch();

 private:
  struct Partition {
    std::deque<SourceChunk> waiting;
    size_t taken_rows = 0;  // In this epoch.
  };

  bool MayGive(int32_t number, const Partition& partition) const;
  SourceChunk Give(Partition& partition);
  void PauseFetching();

  std::unique_ptr<SourceReader> reader_;
  bool has_watermark_;
  size_t room_bytes_;
  Reservation waiting_memory_;
  std::map<int32_t, Partition> partitions_;
  std::set<int32_t> ahead_;
  std::set<int32_t> paused_;
  size_t turn_rows_ = SIZE_MAX;
  bool has_ended_turn_ = false;
};

}  // namespace freshet
