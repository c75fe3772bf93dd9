#include "sql/dataflow/window_reach.h"

#include <algorithm>
#include <limits>

#include "sql/dataflow/window_carry.h"
#include "sql/dataflow/window_frames.h"

namespace freshet {
namespace {

// Adding months is off by at most three days from an even shift, which a frame's edge can feel both
// at its own row and at the rows before it.
constexpr int32_t kMonthSlackDays = 7;

RowKey EndOfPartition(RowKey from, bool forwards, PagedRows& rows) {
  PagePlace place{&rows.last_page(), rows.last_page().entries.size()};
  if (!forwards) place = rows.Before({});
  const PageEntry* end = forwards ? rows.Previous(place) : rows.Next(place);
  if (end == nullptr) return from;
  return (end->key.bytes > from.bytes) == forwards ? end->key : from;
}

}  // namespace

WindowReach::WindowReach(const Window& window, std::span<const Type> types)
    : window_(window), types_(types) {
  for (const WindowCall& call : window.calls) {
    const CarryUse use = CarryUseOf(call);
    has_carry_ = has_carry_ || use != CarryUse::kNone;
    if (call.function == WindowFunction::kCumeDist)
      AddBound(FrameUnit::kRange, {FrameEdge::kCurrentRow});
    if (call.function <= WindowFunction::kNtile || use == CarryUse::kTotal) continue;
    if (use == CarryUse::kNone) AddBound(call.frame.unit, call.frame.start);
    AddBound(call.frame.unit, call.frame.end);
  }
}

void WindowReach::AddBound(FrameUnit unit, const FrameBound& bound) {
  if (unit != FrameUnit::kRows) {
    for (Distance* side : {&behind_, &ahead_}) side->groups = std::max<int64_t>(side->groups, 0);
  }
  if (bound.edge == FrameEdge::kCurrentRow) return;
  Distance& side = bound.edge < FrameEdge::kCurrentRow ? behind_ : ahead_;
  if (!bound.offset) {
    side.is_unbounded = true;
  } else if (unit == FrameUnit::kRange) {
    AddRangeOffset(OffsetOf(bound), side);
  } else {
    int64_t& count = unit == FrameUnit::kRows ? side.rows : side.groups;
    count = std::max(count, OffsetOf(bound).Get<int64_t>());
  }
}

// Where adding an offset does not exactly undo subtracting it, the distance gets some slack.
void WindowReach::AddRangeOffset(const Value& offset, Distance& side) {
  const Type type = offset.type();
  if (type.id == TypeId::kFloat64) {
    side.offsets.push_back(Value::Of(type, 2 * offset.Get<double>()));
    side.groups = std::max<int64_t>(side.groups, 1);
  } else if (type.id == TypeId::kInterval && offset.Get<Interval>().months != 0) {
    auto padded = offset.Get<Interval>();
    padded.days = std::min(padded.days, std::numeric_limits<int32_t>::max() - kMonthSlackDays);
    padded.days += kMonthSlackDays;
    side.offsets.push_back(Value::Of(type, padded));
    behind_.offsets.push_back(Value::Of(type, Interval{0, kMonthSlackDays, 0}));
  } else {
    side.offsets.push_back(offset);
  }
}

bool WindowReach::KeyLimit::Covers(std::string_view order, bool forwards) const {
  return is_past_all || (key && (forwards ? order <= *key : order >= *key));
}

WindowReach::KeyLimit WindowReach::FindKeyLimit(RowKey from, const Distance& distance,
                                                bool forwards) const {
  KeyLimit limit;
  if (distance.offsets.empty()) return limit;
  const SortKey& key = window_.order[0];
  const std::string_view row = from.row();
  const Column value = DecodeRows({&row, 1}, types_, {&key.column, 1})[0];
  for (const Value& offset : distance.offsets) {
    const ShiftedKeys shifted(value, key.order, offset, forwards);
    const std::optional<std::string_view> bound = shifted[0];
    if (!bound) return {.is_past_all = true};
    if (!limit.Covers(*bound, forwards)) limit.key = *bound;
  }
  return limit;
}

KeptKey WindowReach::Walk(RowKey from, const Distance& distance, bool forwards, PagedRows& rows,
                          const KeptKey* floor) const {
  if (distance.is_unbounded) return KeptKey(EndOfPartition(from, forwards, rows));
  const KeyLimit limit = FindKeyLimit(from, distance, forwards);
  PagePlace place = forwards ? rows.After(from.bytes) : rows.Before(from.bytes);
  RowKey farthest = from;
  int64_t rows_passed = 0;
  int64_t groups_entered = 0;
  while (const PageEntry* entry = forwards ? rows.Next(place) : rows.Previous(place)) {
    if (entry->weight <= 0) continue;
    const std::string_view order = entry->key.order();
    if (order != farthest.order()) ++groups_entered;
    if (rows_passed >= distance.rows && groups_entered > distance.groups &&
        !limit.Covers(order, forwards))
      break;
    farthest = entry->key;
    rows_passed += entry->weight;
    if (floor != nullptr && farthest.bytes <= floor->bytes) break;
  }
  return KeptKey(farthest);
}

}  // namespace freshet
