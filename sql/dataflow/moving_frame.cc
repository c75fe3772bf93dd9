#include "sql/dataflow/moving_frame.h"

#include <utility>

#include "sql/dataflow/key_index.h"
#include "sql/dataflow/stored_cell.h"
#include "sql/dataflow/window_functions.h"
#include "sql/types/array.h"

namespace freshet {
namespace {

// A row's value in a queue.
struct FrameItem {
  explicit FrameItem(std::string_view stored) {
    const char* in = stored.data();
    place = UnZigZag(ReadVarint(in));
    key = ReadSized(in);
    value = ReadStoredCell(in);
  }

  int64_t place;
  std::string_view key;
  Cell value;
};

int64_t SignedOffset(const FrameBound& bound, FrameUnit unit) {
  if (!bound.offset) return 0;
  const Value& offset = OffsetOf(bound);
  const __int128 size =
      unit == FrameUnit::kRange ? IntervalSpan(offset.Get<Interval>()) : offset.Get<int64_t>();
  const auto bounded = static_cast<int64_t>(std::min<__int128>(size, INT64_MAX));
  return bound.edge == FrameEdge::kPreceding ? -bounded : bounded;
}

bool ReadsOneRow(const WindowCall& call) {
  return call.function == WindowFunction::kLag || call.function == WindowFunction::kLead;
}

FrameExtent ExtentOf(const WindowCall& call) {
  const Frame& frame = call.frame;
  FrameExtent extent{.end = SignedOffset(frame.end, frame.unit)};
  if (frame.start.edge != FrameEdge::kUnboundedPreceding)
    extent.start = SignedOffset(frame.start, frame.unit);
  if (ReadsOneRow(call)) extent.start = extent.end += *extent.start;
  if (frame.unit == FrameUnit::kRows) return extent;
  const bool is_by_time =
      frame.unit == FrameUnit::kRange && (frame.start.offset || frame.end.offset);
  extent.scale = is_by_time ? &RowPlace::time : &RowPlace::group;
  return extent;
}

bool ReadsValues(const WindowCall& call) { return !call.aggregate || HasArgument(*call.aggregate); }

}  // namespace

MovingFrame::Use MovingFrame::UseOf(const WindowCall& call, bool has_start) {
  if (!call.aggregate)
    return call.function == WindowFunction::kLastValue ? Use::kLast : Use::kFirst;
  if (call.aggregate->kind == AggregateKind::kCollect) return Use::kCollect;
  return IsLinear(call.aggregate->kind) || !has_start ? Use::kSummary : Use::kExtreme;
}

MovingFrame::MovingFrame(const WindowCall& call, std::span<const Type> input, uint32_t first_queue,
                         StateWriter& pages, StateWriter& counts, size_t most_bytes)
    : call_(call),
      extent_(ExtentOf(call)),
      use_(UseOf(call, extent_.start.has_value())),
      first_queue_(first_queue),
      pages_(pages),
      most_bytes_(most_bytes),
      results_(ResultType(call, input)) {
  if (use_ != Use::kSummary) return;
  running_.emplace(call.aggregate->kind,
                   ReadsValues(call) ? input[call.aggregate->argument] : Type(TypeId::kBool),
                   results_.type(), IsDistinctCall(call) ? &counts : nullptr);
}

void MovingFrame::BeginBatch(const Batch& rows) {
  if (ReadsValues(call_)) values_ = rows.columns[ValueColumnOf(call_)];
  if (call_.aggregate && call_.aggregate->filter) filter_ = rows.columns[*call_.aggregate->filter];
  if (IsDistinctCall(call_)) keys_ = EncodeKeys(rows.Select(call_.arguments).columns, rows.size());
  if (use_ != Use::kExtreme) return;
  const SortOrder order{.descending = call_.aggregate->kind == AggregateKind::kMax};
  keys_ = EncodeKeys({&values_, 1}, rows.size(), {&order, 1});
}

void MovingFrame::Add(uint32_t row, const RowPlace& place, FrameState& state) {
  const bool has_value = ReadsValues(call_);
  const bool skips_null = use_ == Use::kSummary || use_ == Use::kExtreme;
  if (skips_null && has_value && values_.IsNull(row)) return;
  if (filter_.size() > 0 && !filter_.values<bool>()[row]) return;
  item_.clear();
  AppendVarint(ZigZag(place.*extent_.scale), item_);
  AppendSized(keys_.size() > 0 ? keys_[row] : "", item_);
  AppendStoredCell(has_value ? CellAt(values_, row, cell_) : Cell(), item_);
  state.ahead.PushBack(item_);
}

void MovingFrame::Summarize(std::string_view item, std::string_view key, int8_t sign,
                            FrameState& state) {
  const FrameItem own(item);
  item_.clear();
  if (IsDistinctCall(call_)) {
    item_ += key;
    AppendVarint(first_queue_, item_);
    item_ += own.key;
  }
  running_->Change(state.summary, own.value, item_, sign);
}

// Of equal extremes the last one wins, as in PostgreSQL.
void MovingFrame::Enter(std::string_view item, const QueuePages& inside, FrameState& state) {
  if (use_ == Use::kSummary) Summarize(item, inside.key, 1, state);
  if (use_ == Use::kExtreme || use_ == Use::kLast) {
    const std::string_view key = FrameItem(item).key;
    while (!state.inside.empty() && FrameItem(state.inside.Back(inside)).key >= key)
      state.inside.PopBack();
  }
  const bool is_of_no_use = use_ == Use::kSummary || (use_ == Use::kFirst && !state.inside.empty());
  if (extent_.start || !is_of_no_use) state.inside.PushBack(item);
}

void MovingFrame::Slide(std::optional<int64_t> start, int64_t end, std::string_view key,
                        FrameState& state) {
  const QueuePages ahead{pages_, key, first_queue_};
  const QueuePages inside{pages_, key, first_queue_ + 1};
  for (; !state.ahead.empty(); state.ahead.PopFront()) {
    const std::string_view item = state.ahead.Front(ahead);
    const int64_t place = FrameItem(item).place;
    if (place > end) break;
    if (!start || place >= *start) Enter(item, inside, state);
  }
  for (; start && !state.inside.empty(); state.inside.PopFront()) {
    const std::string_view item = state.inside.Front(inside);
    if (FrameItem(item).place >= *start) break;
    if (use_ == Use::kSummary) Summarize(item, key, -1, state);
  }
}

void MovingFrame::Collect(const FrameState& state) {
  if (state.inside.bytes() > most_bytes_) ThrowWindowTooLarge(most_bytes_);
  state.inside.ListItems(items_);
  std::optional<KeyIndex> seen;
  if (IsDistinctCall(call_)) seen.emplace();
  for (const std::string_view stored : items_) {
    const FrameItem item(stored);
    if (!seen || seen->Insert(item.key, HashBytes(item.key)) == elements_.size())
      elements_.Add(item.value);
  }
  results_.Append(MakeArray(elements_, results_.arena()));
}

void MovingFrame::MoveTo(const RowPlace& place, std::string_view key, FrameState& state) {
  const int64_t here = place.*extent_.scale;
  std::optional<int64_t> start;
  if (extent_.start) start = SaturatedSum(here, *extent_.start);
  Slide(start, SaturatedSum(here, extent_.end), key, state);

  if (use_ == Use::kSummary) {
    running_->WantResult(state.summary);
  } else if (state.inside.empty()) {
    unfound_.push_back(static_cast<uint32_t>(results_.size()));
    results_.AppendNull();
  } else if (use_ == Use::kCollect) {
    Collect(state);
  } else {
    AppendCell(FrameItem(state.inside.Front({pages_, key, first_queue_ + 1})).value, results_);
  }
}

void MovingFrame::Empty(std::string_view key, FrameState& state) {
  Slide(INT64_MAX, INT64_MAX, key, state);
}

// The offset of lag or lead is the same in every row, but it may be NULL.
Column MovingFrame::WithDefaults(const Column& found, const Batch& rows) {
  ColumnBuilder candidates(found.type());
  candidates.AppendCopies(found);
  candidates.AppendNull();
  std::vector<uint32_t> picks = AllRows(found.size());
  if (rows.columns[call_.arguments[1]].IsNull(0)) {
    std::ranges::fill(picks, found.size());
  } else if (call_.arguments.size() > 2) {
    for (size_t i = 0; i < unfound_.size(); ++i)
      picks[unfound_[i]] = static_cast<uint32_t>(candidates.size() + i);
    candidates.AppendCopies(rows.columns[call_.arguments[2]], unfound_);
  }
  return candidates.Finish().Take(picks);
}

Column MovingFrame::TakeResults(const Batch& rows, RowErrors& errors) {
  if (running_) return running_->TakeResults(errors);
  Column found = results_.Finish();
  if (ReadsOneRow(call_) && call_.arguments.size() > 1 && !rows.empty())
    found = WithDefaults(found, rows);
  unfound_.clear();
  return found;
}

// A frame that is collected is read whole for every row, so it stays at hand.
void MovingFrame::Spill(std::string_view key, FrameState& state) {
  state.ahead.Spill({pages_, key, first_queue_});
  if (use_ != Use::kCollect) state.inside.Spill({pages_, key, first_queue_ + 1});
}

}  // namespace freshet
