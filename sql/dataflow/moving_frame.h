// One call of an OrderedWindow that reads a frame. The frame only moves forwards, so each value
// enters it once and leaves it once.
//
// State: a queue of the values that are ahead of the frame, and one of those in it that can still
//        matter: none if it never loses a row and has a summary, and for min and max only those
//        that beat all later ones.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sql/dataflow/running_aggregate.h"
#include "sql/dataflow/spilling_queue.h"
#include "sql/plan/window.h"

namespace freshet {

// Where a row stands in its partition. All but the time count from 0. It is stored as it is.
struct RowPlace {
  int64_t number = 0;
  int64_t group = 0;  // Of peers.
  int64_t first_peer = 0;
  int64_t time = 0;
};

inline int64_t SaturatedSum(int64_t left, int64_t right) {
  return static_cast<int64_t>(std::clamp<__int128>(__int128{left} + right, INT64_MIN, INT64_MAX));
}

// A frame holds the rows whose `scale` is from `start` to `end` more than the current row's.
struct FrameExtent {
  int64_t RowPlace::*scale = &RowPlace::number;
  std::optional<int64_t> start;
  int64_t end = 0;
};

struct FrameState {
  SpillingQueue ahead;
  SpillingQueue inside;
  std::string summary;
};

class MovingFrame {
 public:
  // `call` is resolved. It and the writers outlive this. Its queues have the numbers `first_queue`
  // and the next.
  MovingFrame(const WindowCall& call, std::span<const Type> input, uint32_t first_queue,
              StateWriter& pages, StateWriter& counts, size_t most_bytes);

  const FrameExtent& extent() const { return extent_; }

  // Add takes rows of the batch that was last given to BeginBatch.
  void BeginBatch(const Batch& rows);
  void Add(uint32_t row, const RowPlace& place, FrameState& state);

  // Moves to the frame of a key's next row, all of whose rows were added, and notes its result.
  // `state` stays in place until TakeResults, and one key is done before the next.
  void MoveTo(const RowPlace& place, std::string_view key, FrameState& state);

  // Likewise, but it moves past every row and has no result. The frame has a start.
  void Empty(std::string_view key, FrameState& state);

  // `rows` are those that it moved to.
  Column TakeResults(const Batch& rows, RowErrors& errors);
  size_t result_bytes() { return results_.arena().bytes(); }

  void Spill(std::string_view key, FrameState& state);

 private:
  enum class Use : uint8_t { kSummary, kExtreme, kFirst, kLast, kCollect };

  static Use UseOf(const WindowCall& call, bool has_start);

  void Slide(std::optional<int64_t> start, int64_t end, std::string_view key, FrameState& state);
  void Enter(std::string_view item, const QueuePages& inside, FrameState& state);
  void Summarize(std::string_view item, std::string_view key, int8_t sign, FrameState& state);
  void Collect(const FrameState& state);
  Column WithDefaults(const Column& found, const Batch& rows);

  const WindowCall& call_;
  FrameExtent extent_;
  Use use_;
  uint32_t first_queue_;
  StateWriter& pages_;
  size_t most_bytes_;

  Column values_;
  Column filter_;
  ByteRows keys_;  // By which DISTINCT, min or max compares the values.

  std::optional<RunningAggregate> running_;
  ColumnBuilder results_;
  std::vector<uint32_t> unfound_;  // The results whose frames were empty.

  std::string item_;  // The rest is scratch.
  std::string cell_;
  std::vector<std::string_view> items_;
  CellListBuilder elements_;
};

}  // namespace freshet
