#include "sql/optimizer/time_columns.h"

#include <algorithm>
#include <array>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"
#include "sql/plan/time_nodes.h"

namespace freshet {
namespace {

struct TimeFunction {
  std::string_view name;
  std::optional<TimeRole> role;  // Nothing if it is its argument's.
  std::string_view on_frontier = name;
};

const TimeFunction* TimeFunctionOf(const Expr& expr) {
  static constexpr std::array<TimeFunction, 8> kFunctions = {{
      {"window_end", TimeRole::kWindowEnd},
      {"last_window_end", TimeRole::kLastWindowEnd},
      {"window_start", TimeRole::kWindowStart},
      {"period_start", TimeRole::kWindowStart},
      {"window_time", TimeRole::kWindowTime},
      {"wall_clock", std::nullopt, "wall_clock_floor"},
      {"wall_clock_floor"},
      {"wall_clock_instant"},
  }};
  const auto* call = std::get_if<Call>(&expr.node);
  if (call == nullptr) return nullptr;
  const auto* found = std::ranges::find(kFunctions, call->function->name, &TimeFunction::name);
  return found == kFunctions.end() ? nullptr : found;
}

std::optional<TimeColumn> TimeOf(const Expr& expr, const TimeColumns& input,
                                 FrontierTable& frontiers) {
  if (const auto* column = std::get_if<ColumnRef>(&expr.node)) {
    const TimeColumn* time = FindTime(input, column->index);
    return time != nullptr ? std::optional(*time) : std::nullopt;
  }
  const TimeFunction* function = TimeFunctionOf(expr);
  const bool is_cast = std::holds_alternative<Cast>(expr.node) && IsAnyTimestamp(expr.type);
  if (function == nullptr && !is_cast) return std::nullopt;
  std::optional<TimeColumn> time = TimeOf(expr.args[0], input, frontiers);
  if (!time) return std::nullopt;

  const auto apply = [&](Expr argument) {
    if (function == nullptr) return MakeCast(std::move(argument), expr.type);
    std::vector<Expr> args = expr.args;
    args[0] = std::move(argument);
    return MakeCall(function->on_frontier, std::move(args));
  };
  time->from_root = apply(std::move(time->from_root));
  if (time->bound) time->bound = apply(std::move(*time->bound));
  if (function == nullptr || !function->role) return time;
  time->role = *function->role;
  if (time->role == TimeRole::kWindowEnd || time->role == TimeRole::kLastWindowEnd) {
    time->root = frontiers.Of(*time);
    time->from_root = MakeColumn(0, expr.type.id);
  }
  return time;
}

TimeColumns NeverBehind(TimeColumns times) {
  std::erase_if(times, std::mem_fn(&TimeColumn::may_be_behind));
  return times;
}

// Whether a change with `other` before its frontier has `key` before its own.
bool GoesWith(const TimeColumn& other, const TimeColumn& key) {
  if (other.column == key.column) return true;
  const bool is_end = key.role == TimeRole::kWindowEnd || key.role == TimeRole::kSessionEnd;
  return is_end && IsOfWindow(other.role) && other.root == key.root;
}

// For a node that keeps the rows of each value of `keys` apart.
TimeColumns KeptByKeys(const TimeColumns& input, std::span<const uint32_t> keys) {
  TimeColumns kept = NeverBehind(input);
  std::erase_if(kept, [&](const TimeColumn& time) {
    return std::ranges::none_of(keys, [&](uint32_t column) {
      const TimeColumn* key = FindTime(input, column);
      return key != nullptr && !key->may_be_behind() && GoesWith(time, *key);
    });
  });
  return kept;
}

struct NodeTracer {
  TimeColumns operator()(const Scan& scan) const {
    TimeColumns times = PickTimes(scan.layout.times, scan.columns);
    for (TimeColumn& time : times) time.root = frontiers.OfInput(scan.relation, time);
    return times;
  }

  TimeColumns operator()(const Values&) const { return {}; }
  TimeColumns operator()(const Series&) const { return {}; }
  TimeColumns operator()(const Sort&) const { return {}; }
  TimeColumns operator()(const Limit&) const { return {}; }
  TimeColumns operator()(const Fixpoint&) const { return {}; }
  TimeColumns operator()(const Filter&) const { return inputs[0]; }
  TimeColumns operator()(const Unnest&) const { return inputs[0]; }
  TimeColumns operator()(const Let&) const { return inputs.back(); }
  TimeColumns operator()(const TopN& top) const {
    const TimeColumn* leading =
        top.order.empty() ? nullptr : FindTime(inputs[0], top.order[0].column);
    const bool is_by_arrival = leading != nullptr && leading->role == TimeRole::kProcessingTime;
    return is_by_arrival && MayKeepFirstArrivals(plan) ? inputs[0]
                                                       : KeptByKeys(inputs[0], top.partition);
  }
  TimeColumns operator()(const Window& over) const { return KeptByKeys(inputs[0], over.partition); }
  TimeColumns operator()(const Timed& timed) const { return std::visit(*this, timed->kind); }

  TimeColumns operator()(const Get& get) const {
    const auto found = shared.find(get.id);
    return found == shared.end() ? TimeColumns() : PickTimes(found->second, get.columns);
  }

  TimeColumns operator()(const Project& project) const {
    TimeColumns times;
    for (uint32_t place = 0; place < project.exprs.size() && !inputs[0].empty(); ++place) {
      if (std::optional<TimeColumn> time = TimeOf(project.exprs[place], inputs[0], frontiers))
        times.emplace_back(std::move(*time)).column = place;
    }
    return times;
  }

  TimeColumns operator()(const Aggregate& aggregate) const {
    return NeverBehind(PickTimes(inputs[0], aggregate.keys));
  }

  TimeColumns operator()(const UnionAll&) const {
    TimeColumns times;
    for (std::optional<TimeColumn> time : inputs[0]) {
      for (size_t i = 1; i < inputs.size() && time; ++i)
        time = Merged(*time, FindTime(inputs[i], time->column));
      if (time) times.push_back(std::move(*time));
    }
    return times;
  }

  TimeColumns operator()(const Join& join) const {
    TimeColumns times;
    const std::array<TimeColumns, 2> sides = {NeverBehind(inputs[0]), NeverBehind(inputs[1])};
    for (size_t i = 0; i < join.left_keys.size() && join.kind != JoinKind::kFull; ++i) {
      const TimeColumn* left = FindTime(sides[0], join.left_keys[i]);
      const TimeColumn* right = FindTime(sides[1], join.right_keys[i]);
      if (left == nullptr || right == nullptr) continue;
      AddJoined(sides[0], *left, *right, 0, times);
      if (join.kind == JoinKind::kInner) AddJoined(sides[1], *right, *left, LeftWidth(), times);
    }
    return times;
  }

  TimeColumns operator()(const Stamp& stamp) const {
    TimeColumns times = inputs[0];
    for (uint32_t i = 0; i < stamp.kinds.size(); ++i) {
      if (stamp.kinds[i] == StampKind::kProcessingTime)
        times.push_back(At(LeftWidth() + i, TimeRole::kProcessingTime, frontiers.Clock()));
    }
    return times;
  }

  TimeColumns operator()(const LateFilter& late) const {
    TimeColumns times = inputs[0];
    const TimeColumn* judged = FindTime(inputs[0], late.time);
    for (TimeColumn& time : times) {
      if (judged != nullptr && GoesWith(time, *judged)) time.bound.reset();
    }
    return times;
  }

  TimeColumns operator()(const Await& await) const {
    TimeColumns times = inputs[0];
    const bool ends_with_step =
        await.time.role == TimeRole::kProcessingTime && await.frontier != frontiers.Of(await.time);
    std::erase_if(times, [&](const TimeColumn& time) {
      return time.column == await.time.column || !(ends_with_step || GoesWith(time, await.time));
    });
    times.push_back(await.time);
    return times;
  }

  TimeColumns operator()(const SpreadWindows& spread) const {
    TimeColumns times = inputs[0];
    std::erase_if(times, [&](const TimeColumn& time) { return time.column == spread.last_end; });
    for (TimeColumn& time : times) {
      if (time.column == spread.first_end) time.column = LeftWidth();
    }
    return times;
  }

  TimeColumns operator()(const Sessions& sessions) const {
    if (!sessions.frontier) return {};
    const size_t start = sessions.calls ? sessions.partition.size() : LeftWidth();
    return {At(static_cast<uint32_t>(start + 1), TimeRole::kSessionEnd, *sessions.frontier)};
  }

  TimeColumns operator()(const OrderedWindow& ordered) const {
    const auto looks_ahead = [](const WindowCall& call) {
      return call.frame.end.edge > FrameEdge::kCurrentRow;
    };
    return std::ranges::any_of(ordered.window.calls, looks_ahead) ? TimeColumns() : inputs[0];
  }

  TimeColumns operator()(const IntervalJoin& interval) const {
    TimeColumns times;
    const auto add = [&](size_t side, uint32_t column, std::optional<FrontierId> expiry) {
      const TimeColumn* time = FindTime(inputs[side], column);
      if (time == nullptr || !expiry) return;
      times.push_back(At(column + (side == 0 ? 0 : LeftWidth()), time->role,
                         frontiers.Least(frontiers.Of(*time), *expiry)));
    };
    if (interval.join.kind != JoinKind::kFull) add(0, interval.left_time, interval.left_expiry);
    if (interval.join.kind == JoinKind::kInner) add(1, interval.right_time, interval.right_expiry);
    return times;
  }

  TimeColumns operator()(const TemporalJoin& temporal) const {
    if (!temporal.left_time) return inputs[0];
    return {At(*temporal.left_time, TimeRole::kEventTime, temporal.frontier)};
  }

  TimeColumns operator()(const Changelog&) const {
    TimeColumns times = inputs[0];
    std::erase_if(times, [](const TimeColumn& time) { return !time.may_be_behind(); });
    return times;
  }

  // A match may wait for an earlier one, so it is judged by the time at which it was found.
  TimeColumns operator()(const Pattern& pattern) const {
    const uint32_t column = Width(plan) - 2;
    TimeColumn time = At(column, TimeRole::kEventTime, pattern.frontier);
    time.bound = WatermarkedColumn(column, plan.types[column]).bound;
    return {time, At(column - 1, TimeRole::kProcessingTime, frontiers.Clock())};
  }

  TimeColumns operator()(const AsofJoin&) const { return {}; }
  TimeColumns operator()(const ClockFilter&) const { return {}; }
  TimeColumns operator()(const Records&) const { return {}; }

  std::optional<TimeColumn> Merged(TimeColumn first, const TimeColumn* second) const {
    if (second == nullptr || (first.bound && second->bound && first.bound != second->bound))
      return std::nullopt;
    if (!first.bound) first.bound = second->bound;
    if (first.role == second->role && first.from_root == second->from_root) {
      first.root = frontiers.Least(first.root, second->root);
      return first;
    }
    TimeColumn merged = At(first.column, TimeRole::kEventTime,
                           frontiers.Least(frontiers.Of(first), frontiers.Of(*second)));
    merged.bound = std::move(first.bound);
    return merged;
  }

  // Adds the columns of one side that a pair of keys keeps, whichever side changes.
  void AddJoined(const TimeColumns& side, const TimeColumn& key, const TimeColumn& other_key,
                 uint32_t offset, TimeColumns& times) const {
    const bool is_alike = key.from_root == other_key.from_root;
    for (TimeColumn time : side) {
      if (is_alike ? !GoesWith(time, key) : time.column != key.column) continue;
      time.column += offset;
      if (FindTime(times, time.column) != nullptr) continue;
      if (is_alike) {
        time.root = frontiers.Least(key.root, other_key.root);
      } else {
        time =
            At(time.column, time.role, frontiers.Least(frontiers.Of(key), frontiers.Of(other_key)));
      }
      times.push_back(std::move(time));
    }
  }

  TimeColumn At(uint32_t column, TimeRole role, FrontierId frontier) const {
    return frontiers.ColumnAt(column, plan.types[column], role, frontier);
  }

  uint32_t LeftWidth() const { return Width(plan.inputs[0]); }

  const Plan& plan;
  std::span<const TimeColumns> inputs;
  const std::map<SharedId, TimeColumns>& shared;
  FrontierTable& frontiers;
};

}  // namespace

FrontierId FrontierTable::Add(Frontier frontier) {
  std::vector<Frontier>& all = timeline_.frontiers;
  const auto place = static_cast<uint32_t>(std::ranges::find(all, frontier) - all.begin());
  if (place == all.size()) all.push_back(std::move(frontier));
  return FrontierId{place};
}

FrontierId FrontierTable::Add(Expr rule) {
  if (const auto* other = std::get_if<ColumnRef>(&rule.node)) return FrontierId{other->index};
  const Type type = rule.type.id;
  return Add(Frontier{std::move(rule), type});
}

Expr FrontierTable::Read(FrontierId frontier) const {
  const auto place = static_cast<uint32_t>(frontier);
  return MakeColumn(place, timeline_.frontiers[place].type);
}

FrontierId FrontierTable::Clock() { return Add(Frontier{ClockFrontier(), TypeId::kTimestampTz}); }

FrontierId FrontierTable::Begun() {
  return Add(MakeConstant(Value::Of(TypeId::kTimestamp, kTimestampInfinity)));
}

FrontierId FrontierTable::OfInput(RelationId relation, const TimeColumn& time) {
  const Expr* root = &time.from_root;
  while (!root->args.empty()) root = root->args.data();
  return Add(Frontier{InputFrontier{relation, time.root}, root->type});
}

FrontierId FrontierTable::Of(const TimeColumn& time) {
  const Expr root = Read(time.root);
  return Add(SubstituteColumns(time.from_root, {&root, 1}));
}

FrontierId FrontierTable::Least(FrontierId first, FrontierId second) {
  if (first == second) return first;
  Expr earlier = Read(std::min(first, second));
  Expr later = MakeCast(Read(std::max(first, second)), earlier.type);
  return Add(MakeCall("least", std::move(earlier), std::move(later)));
}

FrontierId FrontierTable::Shifted(FrontierId frontier, int64_t micros) {
  if (micros == 0) return frontier;
  return Add(
      MakeCall("shift_time", Read(frontier), MakeConstant(Value::Of(TypeId::kInt64, micros))));
}

TimeColumn FrontierTable::ColumnAt(uint32_t column, Type type, TimeRole role,
                                   FrontierId frontier) const {
  return {column, role, frontier, MakeCast(MakeColumn(0, Read(frontier).type), type.id)};
}

FrontierId FrontierTable::Use(FrontierId frontier) {
  is_used_ = true;
  return frontier;
}

std::shared_ptr<const Timeline> FrontierTable::Finish() && {
  return is_used_ ? std::make_shared<const Timeline>(std::move(timeline_)) : nullptr;
}

TimeColumns PickTimes(const TimeColumns& times, std::span<const uint32_t> columns) {
  TimeColumns picked;
  for (uint32_t place = 0; place < columns.size(); ++place) {
    const TimeColumn* time = FindTime(times, columns[place]);
    if (time != nullptr) picked.emplace_back(*time).column = place;
  }
  return picked;
}

bool MayKeepFirstArrivals(const Plan& plan) {
  const auto* top = std::get_if<TopN>(&plan.node);
  if (top == nullptr || top->order.size() != 2 || top->offset) return false;
  const std::vector<Type>& types = plan.inputs[0].types;
  return top->count == MakeConstant(Value::Of<int64_t>(TypeId::kInt64, 1)) &&
         types[top->order[0].column].id == TypeId::kTimestampTz &&
         types[top->order[1].column].id == TypeId::kInt64 && !top->order[0].order.descending &&
         !top->order[1].order.descending;
}

bool DependsOnTime(const Plan& plan) {
  const auto* scan = std::get_if<Scan>(&plan.node);
  return Is<Timed>(plan) || (scan != nullptr && !scan->layout.times.empty()) ||
         std::ranges::any_of(plan.inputs, DependsOnTime);
}

bool CarriesTime(const Expr& expr) {
  return TimeFunctionOf(expr) != nullptr || std::ranges::any_of(expr.args, CarriesTime);
}

TimeColumns TimeTracer::Trace(const Plan& node, std::span<const TimeColumns> inputs) {
  return std::visit(NodeTracer{node, inputs, shared_, frontiers_}, node.node);
}

}  // namespace freshet
