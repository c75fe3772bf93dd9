// generate_series with arguments that vary by row, and the check on a scalar subquery's rows.

#include <fmt/core.h>

#include <algorithm>

#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/session_zone.h"

namespace freshet {
namespace {

using Cells = Scratch<CellListBuilder>;

void RefuseZeroStep(bool is_zero) {
  if (is_zero) throw SqlError(SqlState::kInvalidParameterValue, "step size cannot equal zero");
}

template <typename T>
SetOf<T> Integers(T start, T stop, T step, Arena& arena, Cells& cells) {
  RefuseZeroStep(step == 0);
  if (step > 0 ? start > stop : start < stop) return {};
  const Int128 count = (Int128{stop} - start) / step + 1;
  CheckValueSize(static_cast<size_t>(std::min<Int128>(count, kMaxValueBytes)) * sizeof(T));
  for (Int128 i = 0; i < count; ++i) cells.AddValue(static_cast<T>(start + i * step));
  return MakeArray(cells, arena);
}

void RequireFinite(const Numeric& number, std::string_view role) {
  if (number.is_finite()) return;
  throw SqlError(SqlState::kInvalidParameterValue,
                 fmt::format("{} cannot be {}", role, number.is_nan() ? "NaN" : "infinity"));
}

SetOf<Numeric> Numerics(const Numeric& start, const Numeric& stop, const Numeric& step,
                        Arena& arena, Cells& cells) {
  RequireFinite(start, "start value");
  RequireFinite(stop, "stop value");
  RequireFinite(step, "step size");
  RefuseZeroStep(step.is_zero());
  for (Numeric next = start; Compare(next, stop) * step.sign() <= 0; next = Add(next, step, arena))
    cells.AddValue(next);
  return MakeArray(cells, arena);
}

// The step is added to the last value, so months from January 31 go on from February's last day.
template <bool kHasZone>
SetOf<Timestamp> Timestamps(Timestamp start, Timestamp stop, const Interval& step, Arena& arena,
                            Cells& cells) {
  RefuseZeroStep(IntervalSpan(step) == 0);
  const bool rising = IntervalSpan(step) > 0;
  for (Timestamp next = start; rising ? next <= stop : next >= stop;) {
    cells.AddValue(next);
    next = kHasZone ? Timestamp{AddInSessionZone({next.micros}, step).micros} : Add(next, step);
  }
  return MakeArray(cells, arena);
}

bool SingleRow(int64_t rows) {
  if (rows <= 1) return true;
  throw SqlError(SqlState::kCardinalityViolation,
                 "more than one row returned by a subquery used as an expression");
}

bool CheckedNotNull(bool is_null, std::string_view column) {
  if (!is_null) return true;
  throw SqlError(SqlState::kNotNullViolation, "null value in column \"" + std::string(column) +
                                                  "\" violates not-null constraint");
}

int64_t CheckedLimit(int64_t rows) {
  if (rows >= 0) return rows;
  throw SqlError(SqlState::kInvalidRowCountInLimit, "LIMIT must not be negative");
}

int64_t CheckedOffset(int64_t rows) {
  if (rows >= 0) return rows;
  throw SqlError(SqlState::kInvalidRowCountInOffset, "OFFSET must not be negative");
}

}  // namespace

void RegisterSeries(FunctionRegistry& registry) {
  using enum TypeId;
  registry.Add<Integers<int32_t>>("generate_series").Defaults({"1"});
  registry.Add<Integers<int64_t>>("generate_series").Defaults({"1"});
  registry.Add<Numerics>("generate_series").Defaults({"1"});
  registry.Add<Timestamps<false>>("generate_series");
  registry.AddAs<Timestamps<true>>("generate_series", {kTimestampTz, kTimestampTz, kInterval},
                                   ArrayType(kTimestampTz));
  registry.Add<SingleRow>("single_row").Internal();
  registry.Add<CheckedNotNull>("checked_not_null").Internal();
  registry.Add<CheckedLimit>("checked_limit").Internal();
  registry.Add<CheckedOffset>("checked_offset").Internal();
}

}  // namespace freshet
