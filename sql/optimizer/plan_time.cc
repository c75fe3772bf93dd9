#include "sql/optimizer/plan_time.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/optimizer/stamps.h"
#include "sql/optimizer/time_bounds.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

constexpr int64_t kProcessingTimeGrain = 1000;  // Microseconds.

// A plan with what is known of its rows.
struct TimedPlan {
  Plan plan;
  TimeColumns times;
  bool has_waited = false;  // Each row has been kept back until it was final.
  bool is_bounded = false;  // Its rows come of an interval join.

  // The stamps by which a node beneath has ordered these same rows within one time.
  std::vector<StampKind> ordered_by;
};

SqlError NeedsTimeColumn(std::string_view what) {
  return SqlError(SqlState::kInvalidObjectDefinition, fmt::format("{} needs a time column", what))
      .WithDetail(
          "A timestamp is none once it has been through arithmetic, a grouping or a join "
          "that is not by time.")
      .WithHint("Declare WATERMARK FOR that column in its source or table.");
}

bool IsOne(const std::optional<Expr>& count) {
  return count == MakeConstant(Value::Of<int64_t>(TypeId::kInt64, 1));
}

void KeepFirstColumns(Plan& plan, uint32_t width) {
  if (Width(plan) > width) plan = MakeSelection(std::move(plan), ColumnRange(width));
}

// A month has no one length, so such a frame can move back.
bool IsFixedBound(const FrameBound& bound) {
  if (!bound.offset) return bound.edge != FrameEdge::kUnboundedFollowing;
  const Value* offset = ConstantValueOf(*bound.offset);
  return offset != nullptr &&
         (offset->type().id != TypeId::kInterval || offset->Get<Interval>().months == 0);
}

bool CanRunInOrder(const WindowCall& call) {
  if (call.function <= WindowFunction::kDenseRank) return true;
  return call.function >= WindowFunction::kLag && call.function != WindowFunction::kNthValue &&
         call.frame.exclusion == FrameExclusion::kNone && IsFixedBound(call.frame.start) &&
         IsFixedBound(call.frame.end);
}

// Rows share a processing time only because one step read them, which a running total must not
// show.
void IgnorePeers(Window& window) {
  for (WindowCall& call : window.calls) {
    Frame& frame = call.frame;
    if (frame.unit == FrameUnit::kRange && !frame.start.offset && !frame.end.offset)
      frame.unit = FrameUnit::kRows;
  }
}

std::vector<TimedPlan> Alone(TimedPlan input) {
  std::vector<TimedPlan> inputs;
  inputs.push_back(std::move(input));
  return inputs;
}

class TimePlanner {
 public:
  TimePlanner(Plan& root, Emission emission, FrontierTable& frontiers)
      : emission_(emission), frontiers_(frontiers), tracer_(frontiers), stamps_(root) {}

  TimedPlan Visit(Plan plan);
  void WaitForEveryRow(TimedPlan& rows);
  StampCarrier& stamps() { return stamps_; }

 private:
  using Inputs = std::vector<TimedPlan>;

  TimedPlan VisitLet(Plan plan);
  TimedPlan VisitFixpoint(Plan plan);
  TimedPlan Rebuild(Plan node, Inputs inputs);
  TimedPlan Above(TimeNode node, TimedPlan input, std::span<const Type> own_types = {});
  Inputs VisitInputs(Plan& plan);

  TimedPlan PlanKeyed(Plan node, std::vector<uint32_t> keys, TimedPlan input);
  TimedPlan PlanFirstRows(Plan node, TimedPlan input);
  TimedPlan PlanOrderedWindow(Plan node, TimedPlan input);
  TimedPlan PlanJoin(Plan node, std::optional<Expr> filter);
  TimedPlan PlanWindowJoin(Plan node, size_t key, Inputs inputs);
  std::optional<IntervalJoin> FindIntervalJoin(const Join& join, const Inputs& inputs) const;
  TimedPlan PlanIntervalJoin(IntervalJoin interval, Inputs inputs);
  TimedPlan PlanSessions(Plan node, TimedPlan input);
  TimedPlan PlanTemporalJoin(Plan node, Inputs inputs);
  TimedPlan PlanPattern(Plan node, TimedPlan input);

  bool closes() const { return emission_ != Emission::kAsItGoes; }
  std::optional<size_t> FindWindowKey(const TimeColumns& times,
                                      std::span<const uint32_t> keys) const;
  const TimeColumn* LeadingTime(const TimeColumns& times, std::span<const SortKey> order) const;
  bool IsRowTime(TimeRole role) const;

  void DropLate(TimedPlan& rows, uint32_t column, std::optional<uint32_t> reach = std::nullopt);
  void Wait(TimedPlan& rows, TimeColumn time, bool sees_arrivals = false,
            std::optional<std::vector<SortKey>> ties = std::nullopt);
  FrontierId PutInOrder(TimedPlan& rows, std::span<const SortKey> order);

  Emission emission_;
  FrontierTable& frontiers_;
  TimeTracer tracer_;
  StampCarrier stamps_;
  std::map<SharedId, TimedPlan> shared_;  // Without their plans.
};

TimePlanner::Inputs TimePlanner::VisitInputs(Plan& plan) {
  Inputs inputs;
  for (Plan& input : std::exchange(plan.inputs, {})) inputs.push_back(Visit(std::move(input)));
  return inputs;
}

TimedPlan TimePlanner::Rebuild(Plan node, Inputs inputs) {
  TimedPlan rows{.has_waited = !inputs.empty()};
  std::vector<TimeColumns> times;
  for (TimedPlan& input : inputs) {
    node.inputs.push_back(std::move(input.plan));
    times.push_back(std::move(input.times));
    rows.has_waited = rows.has_waited && input.has_waited;
    rows.is_bounded = rows.is_bounded || input.is_bounded;
  }
  if (Is<Project>(node) || Is<Filter>(node)) rows.ordered_by = std::move(inputs[0].ordered_by);
  rows.times = tracer_.Trace(node, times);
  rows.plan = std::move(node);
  return rows;
}

TimedPlan TimePlanner::Above(TimeNode node, TimedPlan input, std::span<const Type> own_types) {
  input.plan = MakeTimeNode(std::move(node), std::move(input.plan), own_types);
  input.times = tracer_.Trace(input.plan, {&input.times, 1});
  return input;
}

// The shared plans stay where the stamps' carrier knows them.
TimedPlan TimePlanner::VisitLet(Plan plan) {
  const std::vector<SharedId>& ids = std::get<Let>(plan.node).ids;
  for (size_t i = 0; i < ids.size(); ++i) {
    TimedPlan& rows = shared_[ids[i]] = Visit(std::move(plan.inputs[i]));
    plan.inputs[i] = std::move(rows.plan);
  }
  TimedPlan rows = Visit(std::move(plan.inputs.back()));
  plan.inputs.back() = std::exchange(rows.plan, {});
  rows.plan = std::move(plan);
  return rows;
}

// A step finishes its operators in every round, and so has no place for one that waits.
TimedPlan TimePlanner::VisitFixpoint(Plan plan) {
  ForEachNode(plan.inputs[1], [](const Plan& node) {
    if (TimeNodeOf<TemporalJoin>(node) || TimeNodeOf<Pattern>(node) ||
        TimeNodeOf<ClockFilter>(node))
      throw SqlError(SqlState::kFeatureNotSupported,
                     "a temporal join, a pattern or now() is not supported in a recursive term")
          .WithHint("Put it in a materialized view of its own.");
  });
  plan.inputs[0] = Visit(std::move(plan.inputs[0])).plan;
  return {std::move(plan)};
}

// Pruning can leave a choice of columns between a join and the filter that bounds its times.
void BringFilterToJoin(Plan& plan) {
  if (!Is<Filter>(plan) || !Is<Project>(plan.inputs[0])) return;
  std::vector<Expr>& chosen = std::get<Project>(plan.inputs[0].node).exprs;
  Plan& join = plan.inputs[0].inputs[0];
  const auto is_column = [](const Expr& expr) {
    return std::holds_alternative<ColumnRef>(expr.node);
  };
  if (!Is<Join>(join) || !std::ranges::all_of(chosen, is_column)) return;
  Expr predicate = SubstituteColumns(std::move(std::get<Filter>(plan.node).predicate), chosen);
  plan = MakeProject(MakeFilter(std::move(join), std::move(predicate)), std::move(chosen));
}

TimedPlan TimePlanner::Visit(Plan plan) {
  BringFilterToJoin(plan);
  if (Is<Fixpoint>(plan)) return VisitFixpoint(std::move(plan));
  if (Is<Let>(plan)) return VisitLet(std::move(plan));
  if (const auto* get = std::get_if<Get>(&plan.node)) {
    const TimedPlan& shared = shared_.at(get->id);
    TimeColumns times = PickTimes(shared.times, get->columns);
    return {std::move(plan), std::move(times), shared.has_waited, shared.is_bounded};
  }
  if (Is<Join>(plan)) return PlanJoin(std::move(plan), std::nullopt);
  if (auto* filter = std::get_if<Filter>(&plan.node); filter != nullptr) {
    const auto* join = std::get_if<Join>(&plan.inputs[0].node);
    if (join != nullptr && join->kind == JoinKind::kInner)
      return PlanJoin(std::move(plan.inputs[0]), std::move(filter->predicate));
  }

  Inputs inputs = VisitInputs(plan);
  std::optional<std::vector<uint32_t>> keys;
  if (const auto* aggregate = std::get_if<Aggregate>(&plan.node)) keys = aggregate->keys;
  if (const auto* top = std::get_if<TopN>(&plan.node)) keys = top->partition;
  if (const auto* window = std::get_if<Window>(&plan.node)) keys = window->partition;
  if (keys) return PlanKeyed(std::move(plan), std::move(*keys), std::move(inputs[0]));
  if (TimeNodeOf<Sessions>(plan)) return PlanSessions(std::move(plan), std::move(inputs[0]));
  if (TimeNodeOf<Pattern>(plan)) return PlanPattern(std::move(plan), std::move(inputs[0]));
  if (TimeNodeOf<TemporalJoin>(plan)) return PlanTemporalJoin(std::move(plan), std::move(inputs));
  if (TimeNodeOf<ClockFilter>(plan)) frontiers_.Use(frontiers_.Clock());
  return Rebuild(std::move(plan), std::move(inputs));
}

bool TimePlanner::IsRowTime(TimeRole role) const {
  if (emission_ != Emission::kTimeOperatorsOnClose) return role != TimeRole::kLastWindowEnd;
  return !IsOfWindow(role) || role == TimeRole::kWindowTime;
}

// The place among `keys` of the time that their rows are finished by.
std::optional<size_t> TimePlanner::FindWindowKey(const TimeColumns& times,
                                                 std::span<const uint32_t> keys) const {
  const TimeColumns keyed = PickTimes(times, keys);
  const auto find = [&](std::initializer_list<TimeRole> roles) -> std::optional<size_t> {
    const auto found = std::ranges::find_first_of(keyed, roles, {}, &TimeColumn::role);
    return found == keyed.end() ? std::nullopt : std::optional<size_t>(found->column);
  };
  if (const auto session = find({TimeRole::kSessionEnd})) return session;
  const std::optional<size_t> end = find({TimeRole::kWindowEnd});
  if (emission_ == Emission::kTimeOperatorsOnClose)
    return find({TimeRole::kWindowStart, TimeRole::kLastWindowEnd}) ? end : std::nullopt;
  if (end) return end;
  if (const auto other = find({TimeRole::kWindowStart, TimeRole::kWindowTime})) return other;
  return closes() ? find({TimeRole::kEventTime, TimeRole::kProcessingTime}) : std::nullopt;
}

const TimeColumn* TimePlanner::LeadingTime(const TimeColumns& times,
                                           std::span<const SortKey> order) const {
  if (order.empty() || order[0].order.descending) return nullptr;
  const TimeColumn* time = FindTime(times, order[0].column);
  return time != nullptr && IsRowTime(time->role) ? time : nullptr;
}

void TimePlanner::DropLate(TimedPlan& rows, uint32_t column, std::optional<uint32_t> reach) {
  const std::optional<Expr> bound = FindTime(rows.times, column)->bound;
  if (!bound) return;
  const uint32_t width = Width(rows.plan);
  LateFilter late{column, *bound, reach, stamps_.AddLateness(rows.plan)};
  frontiers_.Use(frontiers_.Of(*FindTime(rows.times, column)));
  rows = Above({std::move(late)}, std::move(rows));
  KeepFirstColumns(rows.plan, width);
}

// `sees_arrivals` says that rows of one processing time are told apart by their arrival. Those of
// this step are then final at its end.
void TimePlanner::Wait(TimedPlan& rows, TimeColumn time, bool sees_arrivals,
                       std::optional<std::vector<SortKey>> ties) {
  FrontierId frontier = frontiers_.Of(time);
  if (sees_arrivals && time.role == TimeRole::kProcessingTime)
    frontier = frontiers_.Shifted(frontier, kProcessingTimeGrain);
  rows =
      Above({Await{std::move(time), frontiers_.Use(frontier), std::move(ties)}}, std::move(rows));
  rows.has_waited = true;
}

// Rows of one time keep the order of their partition. Returns the frontier that they are given by.
FrontierId TimePlanner::PutInOrder(TimedPlan& rows, std::span<const SortKey> order) {
  const uint32_t width = Width(rows.plan);
  std::vector<SortKey> ties(order.begin() + 1, order.end());
  const TimeColumn& time = *FindTime(rows.times, order[0].column);
  std::vector<StampKind> stamps;
  if (time.may_be_behind()) stamps = {StampKind::kOrigin, StampKind::kArrival};
  if (time.role == TimeRole::kProcessingTime) stamps = {StampKind::kArrival};
  if (stamps.empty()) {
    stamps_.AddAfterWaiting(rows.plan, rows.ordered_by);
  } else {
    stamps_.Add(rows.plan, stamps);
    rows.ordered_by = std::move(stamps);
  }
  for (uint32_t column = width; column < Width(rows.plan); ++column) ties.push_back({column, {}});

  DropLate(rows, order[0].column);
  Wait(rows, *FindTime(rows.times, order[0].column), /*sees_arrivals=*/true, std::move(ties));
  const FrontierId frontier = TimeNodeOf<Await>(rows.plan)->frontier;
  KeepFirstColumns(rows.plan, width);
  return frontier;
}

TimedPlan TimePlanner::PlanKeyed(Plan node, std::vector<uint32_t> keys, TimedPlan input) {
  const std::optional<size_t> key = FindWindowKey(input.times, keys);
  if (!key && closes() && Is<TopN>(node)) return PlanFirstRows(std::move(node), std::move(input));
  if (!key && closes() && Is<Window>(node))
    return PlanOrderedWindow(std::move(node), std::move(input));
  if (key) {
    const TimeColumns keyed = PickTimes(input.times, keys);
    const auto last = std::ranges::find(keyed, TimeRole::kLastWindowEnd, &TimeColumn::role);
    DropLate(input, keys[*key],
             last == keyed.end() ? std::nullopt : std::optional(keys[last->column]));
  }
  if (Is<Aggregate>(node)) keys = ColumnRange(keys.size());
  TimedPlan rows = Rebuild(std::move(node), Alone(std::move(input)));
  rows.has_waited = false;
  if (key && closes()) Wait(rows, *FindTime(rows.times, keys[*key]));
  return rows;
}

// No row that is on time can displace one that the frontier has passed.
TimedPlan TimePlanner::PlanFirstRows(Plan node, TimedPlan input) {
  const TopN& top = std::get<TopN>(node.node);
  const bool deduplicates =
      IsOne(top.count) && !top.offset && top.ranking == WindowFunction::kRowNumber;
  const TimeColumn* leading = LeadingTime(input.times, top.order);
  if (leading == nullptr || (!deduplicates && emission_ != Emission::kOnClose))
    return Rebuild(std::move(node), Alone(std::move(input)));
  const uint32_t column = leading->column;
  DropLate(input, column);
  TimeColumn time = *FindTime(input.times, column);
  TimedPlan rows = Rebuild(std::move(node), Alone(std::move(input)));
  Wait(rows, std::move(time), /*sees_arrivals=*/emission_ == Emission::kTimeOperatorsOnClose);
  return rows;
}

TimedPlan TimePlanner::PlanOrderedWindow(Plan node, TimedPlan input) {
  Window& window = std::get<Window>(node.node);
  if (LeadingTime(input.times, window.order) == nullptr ||
      !std::ranges::all_of(window.calls, CanRunInOrder)) {
    input.has_waited = false;
    return Rebuild(std::move(node), Alone(std::move(input)));
  }
  if (LeadingTime(input.times, window.order)->role == TimeRole::kProcessingTime)
    IgnorePeers(window);
  const FrontierId frontier = PutInOrder(input, window.order);
  const std::span<const Type> results = std::span(node.types).last(window.calls.size());
  return Above({OrderedWindow{std::move(window), frontier}}, std::move(input), results);
}

TimedPlan TimePlanner::PlanPattern(Plan node, TimedPlan input) {
  Pattern& pattern = *TimeNodeOf<Pattern>(node);
  if (FindTime(input.times, pattern.order[0].column) == nullptr)
    throw NeedsTimeColumn("ORDER BY in MATCH_RECOGNIZE");
  pattern.frontier = PutInOrder(input, pattern.order);
  return Rebuild(std::move(node), Alone(std::move(input)));
}

TimedPlan TimePlanner::PlanSessions(Plan node, TimedPlan input) {
  Sessions& sessions = *TimeNodeOf<Sessions>(node);
  const TimeColumn* time = FindTime(input.times, sessions.time);
  if (time == nullptr) return Rebuild(std::move(node), Alone(std::move(input)));
  sessions.frontier = frontiers_.Use(frontiers_.Of(*time));
  const uint32_t width = Width(input.plan);
  sessions.bound = time->bound;
  sessions.waits = closes();
  if (time->may_be_behind()) sessions.lateness = stamps_.AddLateness(input.plan);

  const uint32_t stamps = sessions.calls ? 0 : Width(input.plan) - width;
  std::vector<uint32_t> columns = ColumnRange(Width(node));
  if (stamps > 0) {
    node.types.insert(node.types.begin() + width, input.plan.types.begin() + width,
                      input.plan.types.end());
    for (uint32_t& column : std::span(columns).last(2)) column += stamps;
  }
  TimedPlan rows = Rebuild(std::move(node), Alone(std::move(input)));
  rows.plan = MakeSelection(std::move(rows.plan), columns);
  rows.times = PickTimes(rows.times, columns);
  rows.has_waited = false;
  if (closes()) Wait(rows, rows.times.front());
  return rows;
}

TimedPlan TimePlanner::PlanTemporalJoin(Plan node, Inputs inputs) {
  TemporalJoin& temporal = *TimeNodeOf<TemporalJoin>(node);
  if (!temporal.left_time || !temporal.right_time) {
    temporal.frontier = frontiers_.Use(frontiers_.Begun());
    inputs[1].has_waited = true;
    return Rebuild(std::move(node), std::move(inputs));
  }
  const TimeColumn* left = FindTime(inputs[0].times, *temporal.left_time);
  const TimeColumn* right = FindTime(inputs[1].times, *temporal.right_time);
  if (left == nullptr) throw NeedsTimeColumn("FOR SYSTEM_TIME AS OF");
  if (right == nullptr || right->role == TimeRole::kProcessingTime)
    throw NeedsTimeColumn("the right side of a temporal join");
  temporal.frontier = frontiers_.Use(frontiers_.Least(frontiers_.Of(*left), frontiers_.Of(*right)));
  const uint32_t width = Width(node);
  if (right->may_be_behind()) {
    temporal.right_watermark = Width(inputs[1].plan);
    temporal.right_offset = Width(inputs[1].plan) + 1;
    constexpr std::array kStamps = {StampKind::kWatermark, StampKind::kOffset};
    stamps_.Add(inputs[1].plan, kStamps);
    std::ranges::transform(kStamps, std::back_inserter(node.types), StampType);
  }
  DropLate(inputs[0], *temporal.left_time);
  TimedPlan rows = Rebuild(std::move(node), std::move(inputs));
  KeepFirstColumns(rows.plan, width);
  rows.has_waited = true;
  return rows;
}

// `filter` is the condition of an inner join.
TimedPlan TimePlanner::PlanJoin(Plan node, std::optional<Expr> filter) {
  Inputs inputs = VisitInputs(node);
  Join whole = std::get<Join>(node.node);
  if (filter) whole.condition = filter;

  std::vector<uint32_t> left_keys;  // Those that are times on both sides.
  for (size_t i = 0; i < whole.left_keys.size(); ++i) {
    const TimeColumn* right = FindTime(inputs[1].times, whole.right_keys[i]);
    left_keys.push_back(right != nullptr && IsOfWindow(right->role) ? whole.left_keys[i]
                                                                    : UINT32_MAX);
  }
  TimedPlan rows;
  if (const std::optional<size_t> key = FindWindowKey(inputs[0].times, left_keys)) {
    rows = PlanWindowJoin(std::move(node), *key, std::move(inputs));
  } else if (std::optional<IntervalJoin> interval = FindIntervalJoin(whole, inputs)) {
    return PlanIntervalJoin(std::move(*interval), std::move(inputs));
  } else {
    rows = Rebuild(std::move(node), std::move(inputs));
  }
  if (!filter) return rows;
  // Pairs that the filter drops need not wait.
  Plan& joined = TimeNodeOf<Await>(rows.plan) != nullptr ? rows.plan.inputs[0] : rows.plan;
  joined = MakeFilter(std::move(joined), std::move(*filter));
  return rows;
}

TimedPlan TimePlanner::PlanWindowJoin(Plan node, size_t key, Inputs inputs) {
  const Join join = std::get<Join>(node.node);
  const uint32_t left = join.left_keys[key];
  const uint32_t right = join.right_keys[key];
  DropLate(inputs[0], left);
  DropLate(inputs[1], right);
  const FrontierId frontier = frontiers_.Least(frontiers_.Of(*FindTime(inputs[0].times, left)),
                                               frontiers_.Of(*FindTime(inputs[1].times, right)));
  const uint32_t left_width = Width(inputs[0].plan);
  TimedPlan rows = Rebuild(std::move(node), std::move(inputs));
  if (!closes() || (rows.has_waited && join.kind == JoinKind::kInner)) return rows;
  if (join.kind != JoinKind::kFull) {
    Wait(rows, *FindTime(rows.times, left));
    return rows;
  }
  const uint32_t width = Width(rows.plan);
  std::vector<Expr> exprs = ColumnsOf(rows.plan);
  exprs.push_back(MakeForm(Form::kCoalesce, {exprs[left], exprs[left_width + right]}));
  rows.plan = MakeProject(std::move(rows.plan), std::move(exprs));
  Wait(rows, frontiers_.ColumnAt(width, rows.plan.types[width], TimeRole::kWindowEnd, frontier));
  KeepFirstColumns(rows.plan, width);
  rows.times.clear();
  return rows;
}

std::optional<IntervalJoin> TimePlanner::FindIntervalJoin(const Join& join,
                                                          const Inputs& inputs) const {
  std::optional<IntervalJoin> found;
  for (const TimeColumn& left : inputs[0].times) {
    for (const TimeColumn& right : inputs[1].times) {
      if (!IsRowTime(left.role) || !IsRowTime(right.role)) continue;
      const auto [least, greatest] =
          FindTimeBounds(join, Width(inputs[0].plan), left.column, right.column);
      if (least && greatest) return IntervalJoin{join, left.column, right.column, least, greatest};
      if ((least || greatest) && !found && emission_ != Emission::kTimeOperatorsOnClose)
        found = IntervalJoin{join, left.column, right.column, least, greatest};
    }
  }
  return found;
}

TimedPlan TimePlanner::PlanIntervalJoin(IntervalJoin interval, Inputs inputs) {
  DropLate(inputs[0], interval.left_time);
  DropLate(inputs[1], interval.right_time);
  const FrontierId left = frontiers_.Of(*FindTime(inputs[0].times, interval.left_time));
  const FrontierId right = frontiers_.Of(*FindTime(inputs[1].times, interval.right_time));
  if (interval.greatest)
    interval.left_expiry = frontiers_.Use(frontiers_.Shifted(right, -*interval.greatest));
  if (interval.least)
    interval.right_expiry = frontiers_.Use(frontiers_.Shifted(left, *interval.least));
  const JoinKind kind = interval.join.kind;
  interval.waits = closes() && kind != JoinKind::kInner && interval.left_expiry &&
                   (kind != JoinKind::kFull || interval.right_expiry);

  const std::array<TimeColumns, 2> times = {std::move(inputs[0].times), std::move(inputs[1].times)};
  Plan plan =
      MakeTimeJoin({std::move(interval)}, std::move(inputs[0].plan), std::move(inputs[1].plan));
  TimeColumns own = tracer_.Trace(plan, times);
  return {std::move(plan), std::move(own), /*has_waited=*/false, /*is_bounded=*/true};
}

void TimePlanner::WaitForEveryRow(TimedPlan& rows) {
  if (rows.has_waited) return;
  if (rows.times.empty()) {
    if (rows.is_bounded) return;
    throw CannotEmitOnClose("Its result has no time column with a watermark.");
  }
  const uint32_t column = rows.times.front().column;
  DropLate(rows, column);
  Wait(rows, *FindTime(rows.times, column));
}

}  // namespace

TimeColumns PlanTime(Plan& plan, const Relation& relation, FrontierTable& frontiers) {
  if (relation.kind == RelationKind::kIndex) return {};
  TimePlanner planner(plan, relation.timing.emission, frontiers);
  TimedPlan rows = planner.Visit(std::move(plan));
  if (relation.timing.emission == Emission::kOnClose) planner.WaitForEveryRow(rows);
  if (relation.kind != RelationKind::kMaterializedView) rows.times.clear();
  for (const TimeColumn& time : rows.times) frontiers.Use(time.root);
  if (std::ranges::any_of(rows.times, &TimeColumn::may_be_behind))
    planner.stamps().Add(rows.plan, kLoggedStamps);
  plan = std::move(rows.plan);
  return rows.times;
}

SqlError CannotEmitOnClose(std::string detail) {
  return SqlError(SqlState::kInvalidObjectDefinition, "this query cannot emit on window close")
      .WithDetail(std::move(detail))
      .WithHint("Declare WATERMARK FOR a column, and group by a window of it or select it.");
}

}  // namespace freshet
