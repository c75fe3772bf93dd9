#include "sql/binder/bind_time_join.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_expr.h"
#include "sql/binder/columns.h"
#include "sql/binder/lifted.h"
#include "sql/expr/analyze.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"
#include "sql/plan/time_nodes.h"

namespace freshet {
namespace {

Expr BindSystemTime(const ast::Expr& written, const Scope& left, BindContext& context) {
  Expr time = BindExpr(written, {context, left, "FOR SYSTEM_TIME AS OF"}).expr;
  if (FindLifted(time, LiftedKind::kSubquery) != nullptr)
    throw NotSupported("a subquery in FOR SYSTEM_TIME AS OF", written.position);
  if (time.type.id == TypeId::kTimestamp || time.type.id == TypeId::kTimestampTz) return time;
  throw SqlError(SqlState::kDatatypeMismatch,
                 fmt::format("argument of FOR SYSTEM_TIME AS OF must be a timestamp, not type {}",
                             TypeName(time.type)))
      .At(written.position);
}

// A table's primary key, or else all the columns that have a name.
std::vector<uint32_t> AsofTies(const Scope& right) {
  std::vector<uint32_t> named;
  for (const ScopeColumn& column : right.columns())
    std::ranges::copy(ColumnsRead(column.value), std::back_inserter(named));
  const std::span<const uint32_t> key = right.KeyThatDetermines(0);
  const bool has_key = !key.empty() &&
                       right.KeyThatDetermines(right.width() - 1).data() == key.data() &&
                       std::ranges::count(named, key.front()) > 0;
  return has_key ? std::vector(key.begin(), key.end()) : named;
}

}  // namespace

TimeJoinBinder::TimeJoinBinder(const ast::Join& join, const ast::FromItem& right,
                               const Scope& left_scope, const Scope& right_scope,
                               BindContext& context)
    : kind_(join.kind == ast::Join::Kind::kLeft ? JoinKind::kLeft : JoinKind::kInner),
      position_(right.position) {
  if (join.asof && right.system_time)
    throw NotSupported("FOR SYSTEM_TIME AS OF in an ASOF join", position_);
  if (join.kind == ast::Join::Kind::kRight || join.kind == ast::Join::Kind::kFull) {
    throw NotSupported(join.asof ? "a right or full ASOF join" : "a right or full temporal join",
                       position_);
  }
  if (join.asof) {
    ties_ = AsofTies(right_scope);
  } else {
    time_ = BindSystemTime(*right.system_time, left_scope, context);
  }
}

Plan TimeJoinBinder::Finish(Plan left, Plan right, Expr condition) && {
  if (FindLifted(condition, LiftedKind::kSubquery) != nullptr)
    throw NotSupported("a subquery in the condition of a temporal or ASOF join", position_);
  if (!time_) {
    AsofJoin asof{.join = {.kind = kind_, .condition = std::move(condition)},
                  .ties = std::move(ties_)};
    return MakeTimeJoin({std::move(asof)}, std::move(left), std::move(right));
  }
  std::vector<uint32_t> columns = ColumnRange(Width(left));
  TemporalJoin temporal{.join = {.kind = kind_}, .left_time = ProvideValues(left, {&*time_, 1})[0]};
  AppendRange(Width(left), Width(left) + Width(right), columns);
  Plan joined = MakeTimeJoin({std::move(temporal)}, std::move(left), std::move(right));
  Plan selected = MakeSelection(std::move(joined), columns);
  TimeNodeOf<TemporalJoin>(selected.inputs[0])->join.condition =
      SubstituteInputColumns(std::move(condition), std::get<Project>(selected.node).exprs);
  return selected;
}

SqlError MisplacedSystemTime(const ast::FromItem& item) {
  return NotSupported("FOR SYSTEM_TIME AS OF outside the right side of a join", item.position)
      .WithHint("To read an earlier state, end the query with AS OF.");
}

}  // namespace freshet
