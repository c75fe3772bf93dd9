#include "sql/binder/window_bounds.h"

#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "sql/binder/columns.h"
#include "sql/binder/lifted.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"
#include "sql/plan/time_nodes.h"
#include "sql/types/session_zone.h"

namespace freshet {
namespace {

using WindowsKind = ast::TimeWindows::Kind;

constexpr int kWindowTimePrecision = 3;

SqlError BadWindowArgument(std::string_view what, std::string_view problem, size_t position) {
  return SqlError(SqlState::kInvalidParameterValue, fmt::format("window {} {}", what, problem))
      .At(position);
}

Value BindWindowConstant(const ast::Expr& written, Type type, std::string_view what,
                         const ExprSite& site) {
  const Expr folded = FoldConstants(CoerceArgument(
      BindExpr(written, site), type, fmt::format("window {}", what), site.context.parameters));
  const Value* value = ConstantValueOf(folded);
  if (value == nullptr) throw BadWindowArgument(what, "must be a constant", ast::StartOf(written));
  if (value->is_null()) throw BadWindowArgument(what, "must not be null", ast::StartOf(written));
  return *value;
}

int64_t BindWindowSpan(const ast::Expr& written, std::string_view what, const ExprSite& site) {
  const auto span = BindWindowConstant(written, TypeId::kInterval, what, site).Get<Interval>();
  if (span.months != 0) {
    throw BadWindowArgument(what, "cannot have months or years", ast::StartOf(written))
        .WithHint("Give it in days, or group by date_trunc().");
  }
  const Int128 micros = Int128{span.days} * kMicrosPerDay + span.micros;
  constexpr int64_t kLongest = kMaxWindowDays * kMicrosPerDay;
  if (micros > kLongest || micros < -kLongest) {
    throw BadWindowArgument(what, fmt::format("cannot exceed {} days", kMaxWindowDays),
                            ast::StartOf(written));
  }
  return static_cast<int64_t>(micros);
}

int64_t BindWindowLength(const ast::Expr& written, std::string_view what, const ExprSite& site) {
  const int64_t length = BindWindowSpan(written, what, site);
  if (length <= 0) throw BadWindowArgument(what, "must be positive", ast::StartOf(written));
  return length;
}

void RefuseSubqueryInWindows(const Expr& expr, size_t position) {
  if (FindLifted(expr, LiftedKind::kSubquery) != nullptr)
    throw NotSupported("a subquery in the arguments of a window", position);
}

// As GROUP BY window() gives. It stands for its last moment, so that such windows cascade.
bool IsWindowRecord(Type type) {
  if (type.id != TypeId::kRecord || type.details == nullptr) return false;
  const std::span<const RecordField> fields = RecordFields(type);
  return fields.size() == 2 && fields[0].name == "start" && fields[1].name == "end" &&
         (fields[1].type.id == TypeId::kTimestamp || fields[1].type.id == TypeId::kTimestampTz);
}

Expr BindWindowedTime(const ast::Expr& written, const ExprSite& site) {
  Expr time = BindExpr(written, site).expr;
  RefuseSubqueryInWindows(time, ast::StartOf(written));
  if (IsWindowRecord(time.type)) return MakeCall("window_time", MakeField(std::move(time), 1));
  if (time.type.id == TypeId::kDate) return MakeCast(std::move(time), TypeId::kTimestamp);
  if (time.type.id == TypeId::kTimestamp || time.type.id == TypeId::kTimestampTz) return time;
  throw SqlError(
      SqlState::kDatatypeMismatch,
      fmt::format("window time must be a timestamp or a date, not type {}", TypeName(time.type)))
      .At(ast::StartOf(written));
}

std::optional<std::string> BindWindowZone(const WindowArguments& arguments, Type time,
                                          const ExprSite& site) {
  if (arguments.time_zone == nullptr) {
    if (!arguments.has_window_time || time.id != TypeId::kTimestampTz) return std::nullopt;
    return SessionZone() != nullptr ? SessionZone()->name() : "UTC";
  }
  const size_t position = ast::StartOf(*arguments.time_zone);
  if (time.id != TypeId::kTimestampTz) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   "window time_zone needs a time of type timestamp with time zone")
        .At(position);
  }
  const Value name = BindWindowConstant(*arguments.time_zone, TypeId::kText, "time_zone", site);
  try {
    return TimeZone(name.Get<std::string_view>()).name();
  } catch (SqlError& error) {
    throw std::move(error).At(position);
  }
}

// Makes the expressions over one shape. A `line` is a bound on the grid of windows, which is in
// local time if they have a zone.
class WindowGrid {
 public:
  explicit WindowGrid(const WindowShape& shape) : shape_(shape) {}

  Expr FirstEnd() const {
    return MakeCall("window_end", {RowTime(), MakeBigint(shape_.step), EndOrigin(shape_.step)});
  }

  Expr LastEnd() const {
    const bool is_hop = shape_.kind == WindowsKind::kHop;
    const int64_t period = is_hop ? shape_.step : shape_.size;
    return MakeCall("last_window_end", {RowTime(), MakeBigint(shape_.size - period),
                                        MakeBigint(period), EndOrigin(period)});
  }

  Expr Start(Expr end) const {
    if (shape_.kind != WindowsKind::kCumulate)
      return MakeCall("window_start", std::move(end), MakeBigint(shape_.size));
    return MakeCall("period_start",
                    {std::move(end), MakeBigint(shape_.size), EndOrigin(shape_.size)});
  }

  // For windows with gaps between them. A row without a time stays, as it does in other windows.
  Expr HoldsRow(Expr end) const {
    return MakeOr({MakeIsNull(shape_.time), MakeCall("<=", Start(std::move(end)), RowTime())});
  }

  // A step that the clocks skip would end its window at the same instant as the step before.
  Expr HasOwnInstant(const Expr& end) const {
    const Expr previous = MakeCall("shift_time", end, MakeBigint(-shape_.step));
    return MakeOr({MakeForm(Form::kNotDistinct, {previous, end}),
                   MakeCall("<", Instant(previous), Instant(end))});
  }

  std::vector<Expr> Bounds(Expr start, Expr end) const {
    const bool is_session = shape_.kind == WindowsKind::kSession;
    Expr last_instant = is_session ? end : Instant(end);
    std::vector<Expr> bounds = {std::move(start), std::move(end)};
    if (!shape_.has_window_time) {
      for (Expr& bound : bounds) bound = Instant(std::move(bound));
      return bounds;
    }
    for (Expr& bound : bounds) {
      if (is_session) bound = InZone("wall_clock", std::move(bound));
    }
    bounds.push_back(MakeCall("window_time", std::move(last_instant)));
    const std::vector<Type> types = WindowBoundTypes(shape_);
    for (size_t i = 0; i < bounds.size(); ++i) bounds[i] = MakeCast(std::move(bounds[i]), types[i]);
    return bounds;
  }

 private:
  Expr InZone(std::string_view function, Expr time) const {
    if (!shape_.zone) return time;
    return MakeCall(function, std::move(time), MakeConstant(Value::Text(*shape_.zone)));
  }

  Expr RowTime() const {
    return InZone(shape_.has_window_time ? "wall_clock" : "wall_clock_floor", shape_.time);
  }

  Expr Instant(Expr line) const { return InZone("wall_clock_instant", std::move(line)); }

  Expr EndOrigin(int64_t period) const {
    return MakeBigint((kUnixEpochMicros + shape_.offset + shape_.size) % period);
  }

  const WindowShape& shape_;
};

Plan AfterFirstColumns(Plan rows, uint32_t width, std::vector<Expr> added) {
  std::vector<Expr> exprs = ColumnsOf(rows);
  exprs.resize(width);
  std::ranges::move(added, std::back_inserter(exprs));
  return MakeProject(std::move(rows), std::move(exprs));
}

Plan AddSessionBounds(Plan rows, const WindowShape& shape, std::span<const Expr> partition) {
  const uint32_t width = Width(rows);
  Sessions sessions{.partition = ProvideValues(rows, partition), .gap = shape.size};
  sessions.time = ProvideValues(rows, {&shape.time, 1})[0];
  const Type type = shape.time.type.id;
  rows = MakeTimeNode({std::move(sessions)}, std::move(rows), std::array{type, type});
  std::vector<Expr> bounds =
      WindowGrid(shape).Bounds(ColumnOf(rows, Width(rows) - 2), ColumnOf(rows, Width(rows) - 1));
  return AfterFirstColumns(std::move(rows), width, std::move(bounds));
}

}  // namespace

WindowShape BindWindowShape(const WindowArguments& arguments, const ExprSite& site) {
  const WindowsKind kind = arguments.kind;
  WindowShape shape{.kind = kind,
                    .time = BindWindowedTime(arguments.time, site),
                    .has_window_time = arguments.has_window_time};
  shape.size =
      BindWindowLength(arguments.size, kind == WindowsKind::kSession ? "gap" : "size", site);
  shape.step = BindWindowLength(arguments.step, kind == WindowsKind::kHop ? "slide" : "step", site);
  if (arguments.offset != nullptr) shape.offset = BindWindowSpan(*arguments.offset, "offset", site);
  shape.zone = BindWindowZone(arguments, shape.time.type, site);

  const size_t position = ast::StartOf(arguments.size);
  if (kind == WindowsKind::kCumulate && shape.size % shape.step != 0)
    throw BadWindowArgument("size", "must be a multiple of its step", position);
  if (const int64_t windows = (shape.size - 1) / shape.step + 1; windows > kMaxWindowsPerRow) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("a row cannot be in more than {} windows", kMaxWindowsPerRow))
        .WithDetail(fmt::format("These lengths would put it in {}.", windows))
        .At(position);
  }
  return shape;
}

void CheckSessionKey(const Expr& key, size_t position) {
  RefuseSubqueryInWindows(key, position);
  if (FindLifted(key, LiftedKind::kSet) != nullptr)
    throw NotSupported("a set-returning function as the key of a session", position);
  RequireEquality(key.type, position);
}

std::vector<Type> WindowBoundTypes(const WindowShape& shape) {
  const TypeId time = shape.time.type.id;
  if (!shape.has_window_time) return {time, time};
  const Type local = TimestampType(TypeId::kTimestamp, kWindowTimePrecision);
  return {local, local, TimestampType(time, kWindowTimePrecision)};
}

Plan AddWindowBounds(Plan rows, const WindowShape& shape, std::span<const Expr> partition) {
  if (shape.kind == WindowsKind::kSession)
    return AddSessionBounds(std::move(rows), shape, partition);
  const WindowGrid grid(shape);
  const uint32_t width = Width(rows);
  if (shape.step < shape.size) {
    rows = AfterFirstColumns(std::move(rows), width, {grid.FirstEnd(), grid.LastEnd()});
    const Type type = rows.types.back();
    rows = MakeTimeNode({SpreadWindows{width, width + 1, shape.step}}, std::move(rows), {&type, 1});
  } else {
    rows = AfterFirstColumns(std::move(rows), width, {grid.FirstEnd()});
  }
  const Expr end = ColumnOf(rows, Width(rows) - 1);
  if (shape.step > shape.size) rows = MakeFilter(std::move(rows), grid.HoldsRow(end));
  if (shape.kind == WindowsKind::kCumulate && shape.zone && !shape.has_window_time)
    rows = MakeFilter(std::move(rows), grid.HasOwnInstant(end));
  return AfterFirstColumns(std::move(rows), width, grid.Bounds(grid.Start(end), end));
}

}  // namespace freshet
