#include "sql/dataflow/window_frames.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "sql/expr/build.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

bool IsNegativeOrNaN(const Value& offset) {
  if (offset.type().id == TypeId::kNumeric && offset.Get<Numeric>().is_nan()) return true;
  if (offset.type().id == TypeId::kFloat64 && std::isnan(offset.Get<double>())) return true;
  const Value zero = VisitPhysical(offset.type().id, [&]<typename T>(std::type_identity<T>) {
    return Value::Of(offset.type(), T{});
  });
  return EncodeKeys({&offset.column(), 1}, 1)[0] < EncodeKeys({&zero.column(), 1}, 1)[0];
}

void ResolveOffset(FrameBound& bound, FrameUnit unit, std::string_view which,
                   const EvalContext& context) {
  if (!bound.offset) return;
  Value offset = EvaluateConstant(*bound.offset, context);
  if (offset.is_null()) {
    throw SqlError(SqlState::kNullValueNotAllowed,
                   fmt::format("frame {} offset must not be null", which));
  }
  if (IsNegativeOrNaN(offset)) {
    throw SqlError(SqlState::kInvalidPrecedingOrFollowingSize,
                   unit == FrameUnit::kRange
                       ? "invalid preceding or following size in window function"
                       : fmt::format("frame {} offset must not be negative", which));
  }
  bound.offset = MakeConstant(std::move(offset));
}

// Finds one edge of each row's frame: its first row, or the row after its last.
class EdgeFinder {
 public:
  EdgeFinder(FrameUnit unit, const FrameBound& bound, bool is_end, std::span<const SortKey> order,
             const OrderedRows& rows)
      : unit_(unit), edge_(bound.edge), is_end_(is_end), rows_(rows) {
    if (!bound.offset) return;
    const bool forwards = edge_ == FrameEdge::kFollowing;
    if (unit == FrameUnit::kRange) {
      key_ = order[0];
      shifted_.emplace(rows.column(key_.column), key_.order, OffsetOf(bound), forwards);
    } else {
      const int64_t count = std::min<int64_t>(OffsetOf(bound).Get<int64_t>(), rows.size());
      distance_ = forwards ? count : -count;
    }
  }

  // Called for the rows in order.
  uint32_t Find(uint32_t row, RowSpan segment) {
    if (edge_ == FrameEdge::kUnboundedPreceding) return segment.begin;
    if (edge_ == FrameEdge::kUnboundedFollowing) return segment.end;
    if (shifted_) return FindByValue((*shifted_)[row], segment);
    const int64_t distance = distance_ + (is_end_ ? 1 : 0);
    if (unit_ == FrameUnit::kRows) return Clamp(row + distance, segment.begin, segment.end);
    return rows_.GroupStart(Clamp(rows_.GroupOf(row) + distance, rows_.GroupOf(segment.begin),
                                  rows_.GroupOf(segment.end - 1) + 1));
  }

 private:
  static uint32_t Clamp(int64_t value, uint32_t least, uint32_t most) {
    return static_cast<uint32_t>(std::clamp<int64_t>(value, least, most));
  }

  // As in PostgreSQL, the edge never moves back, though adding months can put days out of order.
  uint32_t FindByValue(std::optional<std::string_view> bound, RowSpan segment) {
    next_ = std::max(next_, segment.begin);
    while (next_ < segment.end && IsBeforeEdge(next_, bound)) ++next_;
    return next_;
  }

  bool IsBeforeEdge(uint32_t row, std::optional<std::string_view> bound) const {
    if (bound) return is_end_ ? rows_.order_key(row) <= *bound : rows_.order_key(row) < *bound;
    if (rows_.column(key_.column).IsNull(row)) return key_.order.nulls_first;
    return edge_ == FrameEdge::kFollowing;
  }

  FrameUnit unit_;
  FrameEdge edge_;
  bool is_end_;
  const OrderedRows& rows_;
  int64_t distance_ = 0;  // In rows or groups.
  SortKey key_{};
  std::optional<ShiftedKeys> shifted_;
  uint32_t next_ = 0;
};

RowSpan Between(uint32_t begin, uint32_t end) { return {begin, std::max(begin, end)}; }

FramePieces Exclude(RowSpan frame, FrameExclusion exclusion, uint32_t row, RowSpan peers) {
  if (exclusion == FrameExclusion::kNone) return {frame, RowSpan(), RowSpan()};
  const RowSpan hole = exclusion == FrameExclusion::kCurrentRow ? RowSpan{row, row + 1} : peers;
  RowSpan kept;
  if (exclusion == FrameExclusion::kTies)
    kept = {row, frame.begin <= row && row < frame.end ? row + 1 : row};
  return {Between(frame.begin, std::min(frame.end, hole.begin)), kept,
          Between(std::max(frame.begin, hole.end), frame.end)};
}

// Infinity less infinity. PostgreSQL takes such a frame to have no bound.
bool BecameNaN(const Column& before, const Column& after, size_t row) {
  if (before.type().id == TypeId::kFloat64)
    return std::isnan(after.values<double>()[row]) && !std::isnan(before.values<double>()[row]);
  return before.type().id == TypeId::kNumeric && after.values<Numeric>()[row].is_nan() &&
         !before.values<Numeric>()[row].is_nan();
}

}  // namespace

ByteRows EncodeSortKeys(const Batch& batch, std::span<const SortKey> order) {
  std::vector<Column> columns;
  std::vector<SortOrder> orders;
  for (const SortKey& key : order) {
    columns.push_back(batch.columns[key.column]);
    orders.push_back(key.order);
  }
  return EncodeKeys(columns, batch.size(), orders);
}

OrderedRows::OrderedRows(std::vector<Column> columns, std::span<const std::string_view> order_keys,
                         std::vector<RowSpan> segments, std::span<const int64_t> weights)
    : columns_(std::move(columns)), order_keys_(order_keys), segments_(std::move(segments)) {
  if (!weights.empty()) copies_.push_back(0);
  for (const int64_t weight : weights) copies_.push_back(copies_.back() + weight);
  groups_.reserve(size());
  for (const RowSpan segment : segments_) {
    for (uint32_t row = segment.begin; row < segment.end; ++row) {
      if (row == segment.begin || order_keys[row] != order_keys[row - 1])
        group_starts_.push_back(row);
      groups_.push_back(static_cast<uint32_t>(group_starts_.size() - 1));
    }
  }
  group_starts_.push_back(size());
}

Frame ResolveFrame(Frame frame, bool has_order, const EvalContext& context) {
  ResolveOffset(frame.start, frame.unit, "starting", context);
  ResolveOffset(frame.end, frame.unit, "ending", context);
  if (!has_order && frame.unit == FrameUnit::kRange) {
    frame.start.edge = FrameEdge::kUnboundedPreceding;
    frame.end.edge = FrameEdge::kUnboundedFollowing;
  }
  return frame;
}

const Value& OffsetOf(const FrameBound& bound) {
  FRESHET_CHECK(bound.offset.has_value(), "a frame's bound has no offset");
  return std::get<Constant>(bound.offset->node).value;
}

std::vector<FramePieces> FindFrames(const Frame& frame, std::span<const SortKey> order,
                                    const OrderedRows& rows) {
  EdgeFinder start(frame.unit, frame.start, /*is_end=*/false, order, rows);
  EdgeFinder end(frame.unit, frame.end, /*is_end=*/true, order, rows);
  std::vector<FramePieces> frames;
  frames.reserve(rows.size());
  for (const RowSpan segment : rows.segments()) {
    for (uint32_t row = segment.begin; row < segment.end; ++row) {
      const RowSpan span = Between(start.Find(row, segment), end.Find(row, segment));
      frames.push_back(Exclude(span, frame.exclusion, row, rows.PeersOf(row)));
    }
  }
  return frames;
}

ShiftedKeys::ShiftedKeys(const Column& values, SortOrder order, const Value& offset, bool forwards)
    : overflowed_(values.size()) {
  const Expr shift = MakeCall(forwards == order.descending ? "-" : "+",
                              MakeColumn(0, values.type()), MakeConstant(offset));
  const Batch input{{values}, std::vector<int64_t>(values.size(), 1)};
  RowErrors errors;
  const std::vector<Column> shifted = Evaluate({&shift, 1}, input, {}, &errors);
  for (size_t row = 0; row < values.size(); ++row)
    overflowed_[row] = BecameNaN(values, shifted[0], row);
  for (const RowError& error : errors) overflowed_[error.row] = true;
  keys_ = EncodeKeys(shifted, values.size(), {&order, 1});
}

}  // namespace freshet
