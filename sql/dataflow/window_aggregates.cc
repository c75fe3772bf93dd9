#include "sql/dataflow/window_aggregates.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <utility>

#include "sql/dataflow/key_index.h"
#include "sql/types/array.h"

namespace freshet {
namespace {

// One call's frames. Each also holds, ahead of its pieces, the rows that its segment's base stands
// for.
struct Frames {
  Frames(const Window& window, size_t index, const WindowInput& input)
      : segments(input.rows.segments()),
        pieces(FindFrames(window.calls[index].frame, window.order, input.rows)),
        bases(segments.size()) {
    const CarryUse use = CarryUseOf(window.calls[index]);
    for (size_t i = 0; i < segments.size(); ++i) {
      const auto& [before, total] = input.surroundings[i];
      if (use == CarryUse::kRunning && before) bases[i] = before->states[index];
      if (use == CarryUse::kTotal && total) {
        bases[i] = total->states[index];
        std::fill_n(pieces.begin() + segments[i].begin, segments[i].size(), FramePieces());
      }
    }
  }

  const std::vector<RowSpan>& segments;
  std::vector<FramePieces> pieces;      // By row.
  std::vector<std::string_view> bases;  // By segment: a state of Carry, or empty.
};

uint32_t RowCount(const FramePieces& pieces) {
  return pieces[0].size() + pieces[1].size() + pieces[2].size();
}

// Counts from 0, and `n` is less than the count of rows.
uint32_t NthRow(const FramePieces& pieces, uint32_t n) {
  size_t piece = 0;
  while (n >= pieces[piece].size()) n -= pieces[piece++].size();
  return pieces[piece].begin + n;
}

// What a call can pick its result from: each row's value, and then each segment's base or NULL.
Column Candidates(const Column& values, const Frames& frames) {
  const Type type = WithoutModifier(values.type());
  ColumnBuilder candidates(type, values.size() + frames.bases.size());
  candidates.AppendCopies(values);
  for (const std::string_view base : frames.bases) {
    if (base.empty()) {
      candidates.AppendNull();
    } else {
      candidates.AppendCopies(DecodeRows({&base, 1}, {&type, 1})[0]);
    }
  }
  return candidates.Finish();
}

Column PickByPlace(const WindowCall& call, const OrderedRows& rows, const Frames& frames,
                   RowErrors& errors) {
  const auto place_in_frame = [&](uint32_t row, bool has_base) -> int64_t {
    if (call.function == WindowFunction::kFirstValue) return has_base ? 0 : 1;
    if (call.function == WindowFunction::kLastValue) return RowCount(frames.pieces[row]);
    const Column& places = rows.column(call.arguments[1]);
    const int32_t place = places.values<int32_t>()[row];
    if (place <= 0 && !places.IsNull(row)) {
      errors.push_back({row, SqlError(SqlState::kInvalidArgumentForNthValue,
                                      "argument of nth_value must be greater than zero")});
    }
    return place;
  };
  std::vector<uint32_t> picks;
  picks.reserve(rows.size());
  for (uint32_t i = 0; i < frames.segments.size(); ++i) {
    for (uint32_t row = frames.segments[i].begin; row < frames.segments[i].end; ++row) {
      const int64_t place = place_in_frame(row, !frames.bases[i].empty());
      const bool is_at_hand = place >= 1 && place <= RowCount(frames.pieces[row]);
      picks.push_back(is_at_hand ? NthRow(frames.pieces[row], static_cast<uint32_t>(place - 1))
                                 : rows.size() + i);
    }
  }
  return Candidates(rows.column(call.arguments[0]), frames).Take(picks);
}

// The row with the least key in a span that slides forwards. Of equal ones, the last.
class SlidingLeast {
 public:
  std::optional<uint32_t> MoveTo(RowSpan span, const ByteRows& keys) {
    for (next_ = std::max(next_, span.begin); next_ < span.end; ++next_) {
      while (!rising_.empty() && keys[next_] <= keys[rising_.back()]) rising_.pop_back();
      rising_.push_back(next_);
    }
    while (!rising_.empty() && rising_.front() < span.begin) rising_.pop_front();
    return span.size() == 0 ? std::nullopt : std::optional(rising_.front());
  }

 private:
  std::deque<uint32_t> rising_;  // The rows that are less than all later ones.
  uint32_t next_ = 0;
};

Column PickExtreme(AggregateKind kind, const Column& values, const Frames& frames) {
  const Column candidates = Candidates(values, frames);
  const SortOrder nulls_last{.descending = kind == AggregateKind::kMax};
  const ByteRows keys = EncodeKeys({&candidates, 1}, candidates.size(), {&nulls_last, 1});
  std::array<SlidingLeast, std::tuple_size_v<FramePieces>> sliding;
  std::vector<uint32_t> picks;
  picks.reserve(values.size());
  for (size_t i = 0; i < frames.segments.size(); ++i) {
    for (uint32_t row = frames.segments[i].begin; row < frames.segments[i].end; ++row) {
      auto best = static_cast<uint32_t>(values.size() + i);
      for (size_t piece = 0; piece < sliding.size(); ++piece) {
        const std::optional<uint32_t> least =
            sliding[piece].MoveTo(frames.pieces[row][piece], keys);
        if (least && keys[*least] <= keys[best]) best = *least;
      }
      picks.push_back(best);
    }
  }
  return candidates.Take(picks);
}

std::vector<uint32_t> RowsPassing(const FramePieces& pieces, const Column* filter) {
  std::vector<uint32_t> rows;
  for (const RowSpan piece : pieces) {
    for (uint32_t row = piece.begin; row < piece.end; ++row) {
      if (filter == nullptr || filter->values<bool>()[row]) rows.push_back(row);
    }
  }
  return rows;
}

// For a DISTINCT call, a number for each row that only those with equal keys share.
std::vector<uint32_t> NumberDistinctKeys(const WindowCall& call, const OrderedRows& rows) {
  if (!IsDistinctCall(call)) return {};
  std::vector<Column> columns;
  columns.reserve(call.arguments.size());
  for (const uint32_t column : call.arguments) columns.push_back(rows.column(column));
  return KeyIndex().Insert(HashedKeys(EncodeKeys(columns, rows.size())), AllRows(rows.size()));
}

void KeepFirstOfEach(std::span<const uint32_t> distinct_keys, std::vector<uint32_t>& rows) {
  absl::flat_hash_set<uint32_t> seen;
  std::erase_if(rows, [&](uint32_t row) { return !seen.insert(distinct_keys[row]).second; });
}

Column Collect(const AggregateCall& call, std::span<const uint32_t> distinct_keys,
               const WindowInput& input, const Frames& frames) {
  const Column& values = input.rows.column(call.argument);
  const Column* filter = call.filter ? &input.rows.column(*call.filter) : nullptr;
  ColumnBuilder arrays(AggregateResultType(call.kind, values.type()).value_or(Type()));
  std::vector<uint32_t> picks;
  for (uint32_t row = 0; row < input.rows.size(); ++row) {
    if (row == 0 || frames.pieces[row] != frames.pieces[row - 1]) {
      std::vector<uint32_t> rows = RowsPassing(frames.pieces[row], filter);
      if (!distinct_keys.empty()) KeepFirstOfEach(distinct_keys, rows);
      if (rows.empty()) {
        arrays.AppendNull();
      } else {
        arrays.Append(ArrayOfRows(values, rows, arrays.arena()));
      }
      if (arrays.arena().bytes() > input.most_bytes) ThrowWindowTooLarge(input.most_bytes);
    }
    picks.push_back(static_cast<uint32_t>(arrays.size() - 1));
  }
  return arrays.Finish().Take(picks);
}

// A linear aggregate, which adds the rows that enter the frame and takes back those that leave.
// Accumulators work on many groups at once, so the rows are cut into lanes that slide side by side.
class SlidingAggregate {
 public:
  SlidingAggregate(const AggregateCall& call, std::span<const uint32_t> distinct_keys,
                   const OrderedRows& rows, const Frames& frames)
      : call_(call),
        distinct_keys_(distinct_keys),
        rows_(rows),
        argument_(HasArgument(call) ? rows.column(call.argument) : Column()),
        frames_(frames),
        results_(AggregateResultType(call.kind, argument_.type()).value_or(TypeId::kInt64)),
        picks_(rows.size()) {}

  Column Compute(RowErrors& errors) {
    for (size_t i = 0; i < frames_.segments.size(); ++i) AddLanes(i);
    SlideLanes();
    for (uint32_t row = 0; row < picks_.size() && !failures_.empty(); ++row) {
      if (const auto failure = failures_.find(picks_[row]); failure != failures_.end())
        errors.push_back({row, failure->second});
    }
    return results_.Finish().Take(picks_);
  }

 private:
  static constexpr size_t kMaxLanes = 1024;

  // A lane starts by adding its whole first frame, which may be this many times its length.
  static constexpr uint32_t kMaxStartCost = 8;
  static constexpr uint32_t kLeastLaneRows = 16;

  struct Lane {
    RowSpan rows;  // Those that have no result yet.
    std::string_view base;
    FramePieces held{};
  };

  struct Repeats {
    int64_t count = 0;
    uint32_t first_row = 0;
  };

  void AddLanes(size_t segment) {
    const auto [begin, end] = frames_.segments[segment];
    for (uint32_t first = begin; first < end;) {
      const uint32_t length =
          std::max(kLeastLaneRows, RowCount(frames_.pieces[first]) / kMaxStartCost);
      uint32_t last = std::min(end, first + length);
      while (last < end && frames_.pieces[last] == frames_.pieces[last - 1]) ++last;
      lanes_.push_back({{first, last}, frames_.bases[segment]});
      if (lanes_.size() == kMaxLanes) SlideLanes();
      first = last;
    }
  }

  void SlideLanes() {
    accumulator_ = MakeAccumulator(call_.kind, argument_.type());
    accumulator_->Resize(lanes_.size());
    std::vector<uint32_t> active;
    for (uint32_t lane = 0; lane < lanes_.size(); ++lane) {
      active.push_back(lane);
      if (const char* in = lanes_[lane].base.data(); !lanes_[lane].base.empty())
        accumulator_->Load({&lane, 1}, {&in, 1});
    }
    while (!active.empty()) {
      for (const uint32_t lane : active) MoveToNextFrame(lane);
      ApplyUpdates();
      TakeResults(active);
      std::erase_if(active, [&](uint32_t lane) { return lanes_[lane].rows.size() == 0; });
    }
    lanes_.clear();
    repeats_.clear();
  }

  void MoveToNextFrame(uint32_t lane) {
    const FramePieces& next = frames_.pieces[lanes_[lane].rows.begin];
    for (size_t piece = 0; piece < next.size(); ++piece) {
      const RowSpan held = std::exchange(lanes_[lane].held[piece], next[piece]);
      Update(lane, {held.begin, std::min(held.end, next[piece].begin)}, -1);
      Update(lane, {std::max(held.end, next[piece].begin), next[piece].end}, 1);
    }
  }

  void Update(uint32_t lane, RowSpan rows, int64_t sign) {
    for (uint32_t row = rows.begin; row < rows.end; ++row) {
      if (distinct_keys_.empty()) {
        AddUpdate(lane, row, sign * rows_.CopiesIn({row, row + 1}));
      } else if (!argument_.IsNull(row)) {
        UpdateDistinct(lane, row, sign);
      }
    }
  }

  // The row that brought a value in is the one to be taken back, since equal ones may differ in
  // form.
  void UpdateDistinct(uint32_t lane, uint32_t row, int64_t sign) {
    Repeats& repeats = repeats_[{lane, distinct_keys_[row]}];
    if (repeats.count == 0) repeats.first_row = row;
    repeats.count += sign;
    if (repeats.count == (sign > 0 ? 1 : 0)) AddUpdate(lane, repeats.first_row, sign);
  }

  void AddUpdate(uint32_t lane, uint32_t row, int64_t weight) {
    update_lanes_.push_back(lane);
    update_rows_.push_back(row);
    update_weights_.push_back(weight);
    if (update_rows_.size() == kBatchRows) ApplyUpdates();
  }

  void ApplyUpdates() {
    if (update_rows_.empty()) return;
    const Column values = HasArgument(call_) ? argument_.Take(update_rows_) : Column();
    accumulator_->Update(update_lanes_, values, update_weights_);
    update_lanes_.clear();
    update_rows_.clear();
    update_weights_.clear();
  }

  void TakeResults(std::span<const uint32_t> active) {
    auto place = static_cast<uint32_t>(results_.size());
    RowErrors errors;
    results_.AppendCopies(accumulator_->Results(active, &errors));
    for (RowError& error : errors) failures_.emplace(place + error.row, std::move(error.error));
    for (const uint32_t index : active) {
      Lane& lane = lanes_[index];
      while (lane.rows.size() > 0 && frames_.pieces[lane.rows.begin] == lane.held)
        picks_[lane.rows.begin++] = place;
      ++place;
    }
  }

  const AggregateCall& call_;
  std::span<const uint32_t> distinct_keys_;
  const OrderedRows& rows_;
  Column argument_;
  const Frames& frames_;
  std::vector<Lane> lanes_;
  std::unique_ptr<Accumulator> accumulator_;  // With a group for each lane.
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, Repeats> repeats_;  // By lane and key.

  std::vector<uint32_t> update_lanes_;
  std::vector<uint32_t> update_rows_;
  std::vector<int64_t> update_weights_;

  ColumnBuilder results_;
  std::map<uint32_t, SqlError> failures_;  // By place among the results.
  std::vector<uint32_t> picks_;            // Each row's place among the results.
};

}  // namespace

Column ComputeOverFrames(const Window& window, size_t index, const WindowInput& input,
                         RowErrors& errors) {
  const WindowCall& call = window.calls[index];
  const Frames frames(window, index, input);
  if (!call.aggregate) return PickByPlace(call, input.rows, frames, errors);
  const AggregateCall& aggregate = *call.aggregate;
  const std::vector<uint32_t> distinct_keys = NumberDistinctKeys(call, input.rows);
  if (IsLinear(aggregate.kind))
    return SlidingAggregate(aggregate, distinct_keys, input.rows, frames).Compute(errors);
  if (aggregate.kind == AggregateKind::kCollect)
    return Collect(aggregate, distinct_keys, input, frames);
  return PickExtreme(aggregate.kind, input.rows.column(aggregate.argument), frames);
}

}  // namespace freshet
