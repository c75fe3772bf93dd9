#include "sql/dataflow/clock_filter.h"

#include <algorithm>
#include <mutex>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/row_emitter.h"
#include "sql/dataflow/time_queue.h"
#include "sql/expr/build.h"
#include "sql/expr/evaluate.h"
#include "sql/functions/function.h"
#include "sql/plan/clock_terms.h"
#include "sql/plan/time_nodes.h"

namespace freshet {
namespace {

constexpr int64_t kTick = 1000;  // The clock of a step counts milliseconds.
constexpr int64_t kLastTick = int64_t{8000} * 365 * kMicrosPerDay;

// The c of an expression that is now() + c.
std::optional<int64_t> ShiftOfClock(const Expr& expr) {
  const bool is_time = expr.type.id == TypeId::kTimestamp || expr.type.id == TypeId::kTimestampTz;
  if (!is_time || expr.type.modifier >= 0) return std::nullopt;
  if (IsClockCall(expr)) return 0;
  if (std::holds_alternative<Cast>(expr.node)) return ShiftOfClock(expr.args[0]);
  const std::string& name = std::get<Call>(expr.node).function->name;
  const Value* length = name == "+" || name == "-" ? ConstantValueOf(expr.args[1]) : nullptr;
  const std::optional<int64_t> inner =
      length != nullptr ? ShiftOfClock(expr.args[0]) : std::nullopt;
  if (!inner || length->is_null() || length->type().id != TypeId::kInterval) return std::nullopt;
  const __int128 span = IntervalSpan(length->Get<Interval>());
  const __int128 shift = *inner + (name == "-" ? -span : span);
  if (shift < -kLastTick || shift > kLastTick) return std::nullopt;
  return static_cast<int64_t>(shift);
}

// The first tick at which the clock's side of a comparison reaches a column, or passes it.
struct Crossing {
  uint32_t column;
  bool passes;
  Expr test;  // Over the input's columns and then the time.
  std::optional<int64_t> shift;
};

void FindCrossings(const Expr& condition, const Expr& now, std::vector<Crossing>& crossings) {
  if (!CallsClock(condition)) return;
  if (condition.args[0].type.id == TypeId::kBool) {
    for (const Expr& term : condition.args) FindCrossings(term, now, crossings);
    return;
  }
  const size_t side = CallsClock(condition.args[0]) ? 0 : 1;
  const Expr& clock = condition.args[side];
  const Expr& value = condition.args[1 - side];
  const std::string& name = std::get<Call>(condition.node).function->name;
  const bool only_reaches = side == 0 ? name == ">=" || name == "<" : name == "<=" || name == ">";
  const bool is_equality = name == "=" || name == "<>";
  for (const bool passes : {false, true}) {
    if (!is_equality && passes == only_reaches) continue;
    crossings.push_back({std::get<ColumnRef>(value.node).index, passes,
                         MakeCall(passes ? ">" : ">=", WithClock(clock, now), value),
                         ShiftOfClock(clock)});
  }
}

class ClockFilterOperator final : public Operator {
 public:
  ClockFilterOperator(const Plan& plan, const JobContext& context, Outlet outlet)
      : plan_(plan),
        context_(context),
        outlet_(outlet),
        queue_(context, StateKeyspace(context.job, plan.id, 0)) {
    const Expr& written = TimeNodeOf<ClockFilter>(plan)->predicate;
    const Expr now = MakeColumn(static_cast<uint32_t>(plan.types.size()), TypeId::kTimestampTz);
    predicate_ = WithClock(written, now);
    FindCrossings(written, now, crossings_);
  }

  void Push(size_t /*port*/, const Batch& changes) override {
    const std::vector<uint32_t> rows =
        RowsAt(predicate_, changes, Ticks(changes.size(), context_.now.micros));
    QueueTurns(changes);
    outlet_.Emit(rows.size() == changes.size() ? changes : changes.Take(rows));
  }

  void Finish() override {
    RowCopier output(plan_.types, outlet_);
    queue_.Release(context_.now.micros + 1, [&](int64_t /*time*/, std::string_view row,
                                                int64_t weight) { output.Add(row, weight); });
    output.Emit();
  }

 private:
  using Ticks = std::vector<int64_t>;

  // A time so extreme that the condition fails counts as one at which it is false.
  static std::vector<uint32_t> RowsAt(const Expr& condition, Batch rows, const Ticks& times,
                                      RowErrors* errors = nullptr) {
    ColumnBuilder column(TypeId::kTimestampTz, times.size());
    std::ranges::copy(times, column.Extend<int64_t>(times.size()).begin());
    rows.columns.push_back(column.Finish());
    RowErrors ignored;
    return SelectRows(condition, rows, {}, errors != nullptr ? errors : &ignored);
  }

  // Each is now if that is past, and kLastTick if it never comes.
  Ticks TimesOf(const Crossing& crossing, const Batch& changes) const {
    Ticks low(changes.size(), context_.now.micros);
    if (crossing.shift) {
      const auto values = changes.columns[crossing.column].values<int64_t>();
      for (size_t row = 0; row < low.size(); ++row) {
        const int64_t time = std::clamp(values[row], -2 * kLastTick, 2 * kLastTick) -
                             *crossing.shift + (crossing.passes ? 1 : 0);
        low[row] += (std::clamp(time, low[row], kLastTick) - low[row] + kTick - 1) / kTick * kTick;
      }
      return low;
    }
    Ticks high(changes.size(), kLastTick);
    while (low != high) {
      Ticks middle(low.size());
      for (size_t row = 0; row < low.size(); ++row)
        middle[row] = low[row] + (high[row] - low[row]) / (2 * kTick) * kTick;
      // The clock's side can fail only by growing too large.
      RowErrors errors;
      for (const uint32_t row : RowsAt(crossing.test, changes, middle, &errors))
        high[row] = middle[row];
      for (const RowError& error : errors) high[error.row] = middle[error.row];
      for (size_t row = 0; row < low.size(); ++row) {
        if (high[row] != middle[row]) low[row] = middle[row] + kTick;
      }
    }
    return low;
  }

  // For each row, 1 if it enters at its time, and -1 if it leaves.
  std::vector<int8_t> TurnsAt(Ticks times, const Batch& changes) const {
    std::vector<int8_t> turns(times.size());
    for (const uint32_t row : RowsAt(predicate_, changes, times)) ++turns[row];
    for (int64_t& time : times) time -= kTick;
    for (const uint32_t row : RowsAt(predicate_, changes, times)) --turns[row];
    return turns;
  }

  void QueueTurns(const Batch& changes) {
    std::vector<Ticks> seen;
    ByteRows rows;
    for (const Crossing& crossing : crossings_) {
      Ticks times = TimesOf(crossing, changes);
      const std::vector<int8_t> turns = TurnsAt(times, changes);
      const std::lock_guard lock(mutex_);
      for (size_t row = 0; row < times.size(); ++row) {
        const int64_t time = times[row];
        if (turns[row] == 0 || time == context_.now.micros || time == kLastTick ||
            std::ranges::any_of(seen, [&](const Ticks& other) { return other[row] == time; }))
          continue;
        if (rows.size() == 0) rows = EncodeRows(changes.columns, changes.size());
        queue_.Add(time, rows[row], turns[row] * changes.weights[row]);
      }
      seen.push_back(std::move(times));
    }
  }

  const Plan& plan_;
  const JobContext& context_;
  Outlet outlet_;
  Expr predicate_;  // Over the input's columns and then the time.
  std::vector<Crossing> crossings_;
  std::mutex mutex_;  // Guards the queue in Push.
  TimeQueue queue_;
};

}  // namespace

std::unique_ptr<Operator> MakeClockFilterOperator(const Plan& plan, const JobContext& context,
                                                  Outlet outlet) {
  return std::make_unique<ClockFilterOperator>(plan, context, outlet);
}

}  // namespace freshet
