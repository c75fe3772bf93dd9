#include "sql/plan/time_nodes.h"

#include <algorithm>
#include <utility>

#include "sql/expr/build.h"
#include "sql/functions/function.h"
#include "sql/plan/build.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

class TimeColumnCollector {
 public:
  explicit TimeColumnCollector(size_t input) : is_left_(input == 0) {}

  std::vector<uint32_t*> Take() { return std::move(found_); }

  void operator()(Stamp&) {}
  void operator()(LateFilter& late) { AddAll(late.time, late.reach, late.lateness); }
  void operator()(Await& await) { AddAll(await.time.column, await.ties); }
  void operator()(SpreadWindows& spread) { AddAll(spread.first_end, spread.last_end); }
  void operator()(Sessions& sessions) {
    AddAll(sessions.partition, sessions.time, sessions.calls, sessions.lateness);
  }
  void operator()(OrderedWindow& ordered) { found_ = ColumnsNamed(ordered.window); }
  void operator()(IntervalJoin& interval) {
    AddAll(interval.join, is_left_ ? interval.left_time : interval.right_time);
  }
  void operator()(TemporalJoin& temporal) {
    AddAll(temporal.join, is_left_ ? temporal.left_time : temporal.right_time);
    if (is_left_) Add(temporal.stamps);
    if (!is_left_)
      AddAll(temporal.deleted, temporal.ties, temporal.right_watermark, temporal.right_offset);
  }
  void operator()(AsofJoin& asof) {
    AddAll(asof.join, is_left_ ? asof.left_time : asof.right_time);
    if (!is_left_) Add(asof.ties);
  }
  void operator()(Changelog& changes) {
    AddAll(changes.key, changes.deleted, changes.stamps, changes.values);
  }
  void operator()(Pattern& pattern) { AddAll(pattern.partition, pattern.order, pattern.arguments); }
  void operator()(ClockFilter&) {}
  void operator()(Records&) { FRESHET_FAIL("the columns of a plan over records are final"); }

 private:
  template <typename... Parts>
  void AddAll(Parts&... parts) {
    (Add(parts), ...);
  }

  template <typename Part>
  void Add(std::vector<Part>& parts) {
    for (Part& part : parts) Add(part);
  }

  template <typename Part>
  void Add(std::optional<Part>& part) {
    if (part) Add(*part);
  }

  void Add(uint32_t& column) { found_.push_back(&column); }
  void Add(SortKey& key) { Add(key.column); }
  void Add(Join& join) { Add(is_left_ ? join.left_keys : join.right_keys); }
  void Add(AggregateCall& call) {
    std::ranges::copy(ColumnsNamed(call), std::back_inserter(found_));
  }
  void Add(Lateness& late) {
    AddAll(late.watermark, late.event_time, late.origin, late.offset, late.shown);
  }

  bool is_left_;
  std::vector<uint32_t*> found_;
};

}  // namespace

Timed::Timed() : node_(std::make_unique<TimeNode>()) {}
Timed::Timed(TimeNode node) : node_(std::make_unique<TimeNode>(std::move(node))) {}
Timed::Timed(const Timed& other) : Timed(*other) {}
Timed::Timed(Timed&&) noexcept = default;
Timed& Timed::operator=(const Timed& other) { return *this = Timed(other); }
Timed& Timed::operator=(Timed&&) noexcept = default;
Timed::~Timed() = default;

TimeColumn WatermarkedColumn(uint32_t column, Type type) {
  return {.column = column,
          .from_root = MakeColumn(0, type.id),
          .bound = MakeCast(MakeColumn(0, TypeId::kTimestamp), type.id)};
}

const TimeColumn* FindTime(const TimeColumns& times, uint32_t column) {
  const auto found = std::ranges::find(times, column, &TimeColumn::column);
  return found == times.end() ? nullptr : &*found;
}

Type StampType(StampKind kind) {
  if (kind == StampKind::kWatermark || kind == StampKind::kEventTime) return TypeId::kTimestamp;
  return kind == StampKind::kProcessingTime ? TypeId::kTimestampTz : TypeId::kInt64;
}

std::optional<StampKind> StampCalledBy(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  if (call == nullptr) return std::nullopt;
  const std::string& name = call->function->name;
  if (name == "arrival" || name == "arrival_if_known") return StampKind::kArrival;
  if (name == "proctime") return StampKind::kProcessingTime;
  return std::nullopt;
}

bool LogsStamps(const Layout& layout) {
  return layout.arrangement != Arrangement::kSource &&
         std::ranges::any_of(layout.times, &TimeColumn::may_be_behind);
}

Plan MakeTimeNode(TimeNode node, Plan input, std::span<const Type> own_types) {
  std::vector<Type> types = PassesColumns(node) ? input.types : std::vector<Type>();
  types.insert(types.end(), own_types.begin(), own_types.end());
  Plan plan{.node = Timed(std::move(node)), .types = std::move(types)};
  plan.inputs.push_back(std::move(input));
  return plan;
}

Plan MakeTimeJoin(TimeNode node, Plan left, Plan right) {
  Plan plan = MakeJoin(std::move(left), std::move(right), Join{.kind = JoinOf(node)->kind});
  plan.node = Timed(std::move(node));
  return plan;
}

bool PassesColumns(const TimeNode& node) {
  if (const auto* sessions = std::get_if<Sessions>(&node.kind)) return !sessions->calls;
  return !std::holds_alternative<Pattern>(node.kind) && !std::holds_alternative<Records>(node.kind);
}

std::vector<uint32_t*> ColumnsNamed(TimeNode& node, size_t input) {
  TimeColumnCollector collector(input);
  std::visit(collector, node.kind);
  return collector.Take();
}

Join* JoinOf(TimeNode& node) {
  if (auto* interval = std::get_if<IntervalJoin>(&node.kind)) return &interval->join;
  if (auto* temporal = std::get_if<TemporalJoin>(&node.kind)) return &temporal->join;
  auto* asof = std::get_if<AsofJoin>(&node.kind);
  return asof != nullptr ? &asof->join : nullptr;
}

const Join* JoinOf(const TimeNode& node) { return JoinOf(const_cast<TimeNode&>(node)); }

Expr* ConditionOf(TimeNode& node) {
  if (auto* clock = std::get_if<ClockFilter>(&node.kind)) return &clock->predicate;
  Join* join = JoinOf(node);
  return join != nullptr && join->condition ? &*join->condition : nullptr;
}

bool IsAppendOnly(const TimeNode& node, std::span<const Plan> inputs) {
  const bool all_append = std::ranges::all_of(inputs, &Plan::append_only);
  return std::visit(
      [&]<typename Node>(const Node& own) {
        if constexpr (std::is_same_v<Node, Await>) return true;
        if constexpr (std::is_same_v<Node, IntervalJoin>) {
          const JoinKind kind = own.join.kind;
          return all_append && (own.waits || kind == JoinKind::kInner || kind == JoinKind::kSemi);
        }
        if constexpr (std::is_same_v<Node, Records>)
          return !std::holds_alternative<LatestRows>(own.kind);
        if constexpr (std::is_same_v<Node, TemporalJoin>) return inputs[0].append_only;
        return all_append && !std::is_same_v<Node, Sessions> && !std::is_same_v<Node, AsofJoin> &&
               !std::is_same_v<Node, Changelog> && !std::is_same_v<Node, ClockFilter>;
      },
      node.kind);
}

}  // namespace freshet
