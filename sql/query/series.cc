// generate_series. Each kind of sequence has Fill, which adds its next values to a column, and none
// at its end.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/query/row_buffer.h"
#include "sql/query/streams.h"
#include "sql/types/datetime.h"
#include "sql/types/numeric.h"
#include "sql/types/session_zone.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

struct Bounds {
  Value start;
  Value stop;
  Value step;
};

void RefuseZeroStep(bool is_zero) {
  if (is_zero) throw SqlError(SqlState::kInvalidParameterValue, "step size cannot equal zero");
}

template <typename T>
class IntegerSequence {
 public:
  explicit IntegerSequence(const Bounds& bounds)
      : next_(bounds.start.Get<T>()), stop_(bounds.stop.Get<T>()), step_(bounds.step.Get<T>()) {
    RefuseZeroStep(step_ == 0);
  }

  void Fill(ColumnBuilder& out) {
    while (out.size() < kBatchRows && !overflowed_ &&
           (step_ > 0 ? next_ <= stop_ : next_ >= stop_)) {
      out.Append(next_);
      overflowed_ = __builtin_add_overflow(next_, step_, &next_);
    }
  }

 private:
  T next_;
  T stop_;
  T step_;
  bool overflowed_ = false;  // Stepping out of the type's range ends the series without an error.
};

class NumericSequence {
 public:
  explicit NumericSequence(const Bounds& bounds)
      : next_(bounds.start), stop_(bounds.stop), step_(bounds.step) {
    RequireFinite(next_, "start value");
    RequireFinite(stop_, "stop value");
    RequireFinite(step_, "step size");
    RefuseZeroStep(step_.Get<Numeric>().is_zero());
  }

  void Fill(ColumnBuilder& out) {
    const auto stop = stop_.Get<Numeric>();
    const auto step = step_.Get<Numeric>();
    const int direction = step.sign();
    Numeric next = next_.Get<Numeric>().CopyTo(out.arena());
    while (out.size() < kBatchRows && out.arena().bytes() < kBatchBytes &&
           Compare(next, stop) * direction <= 0) {
      out.Append(next);
      next = Add(next, step, out.arena());
    }
    next_ = Value::Of(TypeId::kNumeric, next);
  }

 private:
  static void RequireFinite(const Value& value, std::string_view role) {
    const auto number = value.Get<Numeric>();
    if (number.is_finite()) return;
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("{} cannot be {}", role, number.is_nan() ? "NaN" : "infinity"));
  }

  Value next_;
  Value stop_;
  Value step_;
};

// The step is added to the last value, so months from January 31 go on from February's last day.
class TimestampSequence {
 public:
  explicit TimestampSequence(const Bounds& bounds)
      : next_{bounds.start.Get<int64_t>()},
        stop_{bounds.stop.Get<int64_t>()},
        step_(bounds.step.Get<Interval>()),
        has_zone_(bounds.start.type().id == TypeId::kTimestampTz) {
    RefuseZeroStep(IntervalSpan(step_) == 0);
  }

  void Fill(ColumnBuilder& out) {
    const bool rising = IntervalSpan(step_) > 0;
    while (out.size() < kBatchRows && (rising ? next_ <= stop_ : next_ >= stop_)) {
      out.Append(next_.micros);
      next_ =
          has_zone_ ? Timestamp{AddInSessionZone({next_.micros}, step_).micros} : Add(next_, step_);
    }
  }

 private:
  Timestamp next_;
  Timestamp stop_;
  Interval step_;
  bool has_zone_;
};

// The bounds are evaluated by the first call of Next, so a series that is not read raises nothing.
template <typename Sequence>
class SeriesStream final : public BatchStream {
 public:
  SeriesStream(const Series& series, Type type, const EvalContext& context)
      : series_(series), type_(type), context_(context) {}

  std::optional<Batch> Next() override {
    if (!sequence_) {
      const Bounds bounds{EvaluateConstant(series_.start, context_),
                          EvaluateConstant(series_.stop, context_),
                          EvaluateConstant(series_.step, context_)};
      if (bounds.start.is_null() || bounds.stop.is_null() || bounds.step.is_null())
        return std::nullopt;
      sequence_.emplace(bounds);
    }
    ColumnBuilder values(type_);
    sequence_->Fill(values);
    const size_t rows = values.size();
    if (rows == 0) return std::nullopt;
    return BatchOf({values.Finish()}, rows);
  }

 private:
  const Series& series_;
  Type type_;
  const EvalContext& context_;
  std::optional<Sequence> sequence_;
};

}  // namespace

StreamPtr OpenSeries(const Series& series, Type type, const QueryContext& context) {
  switch (type.id) {
    case TypeId::kInt32:
      return std::make_unique<SeriesStream<IntegerSequence<int32_t>>>(series, type, context.eval);
    case TypeId::kInt64:
      return std::make_unique<SeriesStream<IntegerSequence<int64_t>>>(series, type, context.eval);
    case TypeId::kNumeric:
      return std::make_unique<SeriesStream<NumericSequence>>(series, type, context.eval);
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return std::make_unique<SeriesStream<TimestampSequence>>(series, type, context.eval);
    default:
      FRESHET_FAIL("there is no series of {}", TypeName(type));
  }
}

}  // namespace freshet
