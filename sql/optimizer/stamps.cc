#include "sql/optimizer/stamps.h"

#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/optimizer/passes.h"
#include "sql/optimizer/time_columns.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"
#include "sql/plan/expressions.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

// Such a stamp is a value of its row, and so is taken back with it. The others tell of one change.
bool IsOfRow(StampKind kind) { return kind >= StampKind::kArrival; }

// Whether a row of its first input comes out as soon as it goes in, and so may still be behind.
bool PassesAtOnce(const Plan& plan) {
  if (const TemporalJoin* temporal = TimeNodeOf<TemporalJoin>(plan)) return !temporal->left_time;
  if (const Await* await = TimeNodeOf<Await>(plan))
    return await->time.role == TimeRole::kProcessingTime;
  if (TimeNodeOf<OrderedWindow>(plan) != nullptr || MayKeepFirstArrivals(plan)) return true;
  return Is<Filter>(plan) || Is<Project>(plan) || Is<Unnest>(plan) || Is<UnionAll>(plan) ||
         TimeNodeOf<Stamp>(plan) != nullptr || TimeNodeOf<LateFilter>(plan) != nullptr ||
         TimeNodeOf<SpreadWindows>(plan) != nullptr || TimeNodeOf<Changelog>(plan) != nullptr;
}

Join* AnyJoinOf(Plan& plan) {
  auto* timed = std::get_if<Timed>(&plan.node);
  return timed != nullptr ? JoinOf(**timed) : std::get_if<Join>(&plan.node);
}

std::vector<AggregateCall>* CallsOf(Plan& plan) {
  if (auto* aggregate = std::get_if<Aggregate>(&plan.node)) return &aggregate->calls;
  Sessions* sessions = TimeNodeOf<Sessions>(plan);
  return sessions != nullptr && sessions->calls ? &*sessions->calls : nullptr;
}

void AppendColumns(Plan& plan, std::vector<Expr> added) {
  std::vector<Expr> exprs = ColumnsOf(plan);
  std::ranges::move(added, std::back_inserter(exprs));
  plan = MakeProject(std::move(plan), std::move(exprs));
}

void AppendLastTypes(const Plan& from, size_t count, size_t place, Plan& to) {
  const std::span<const Type> last = std::span(from.types).last(count);
  to.types.insert(to.types.begin() + static_cast<ptrdiff_t>(place), last.begin(), last.end());
}

void FindStampCalls(Expr& expr, std::vector<Expr*>& calls) {
  if (StampCalledBy(expr)) calls.push_back(&expr);
  for (Expr& arg : expr.args) FindStampCalls(arg, calls);
}

std::vector<Expr*> StampCallsOf(Plan& node) {
  std::vector<Expr*> calls;
  for (Expr* expr : ExpressionsOf(node)) FindStampCalls(*expr, calls);
  return calls;
}

void ResolveCalls(Plan& plan, StampCarrier& carrier) {
  for (Plan& input : plan.inputs) ResolveCalls(input, carrier);
  const std::vector<Expr*> calls = StampCallsOf(plan);
  if (calls.empty()) return;
  const bool is_filter = Is<Filter>(plan);
  if (!is_filter && !Is<Project>(plan)) {
    throw SqlError(SqlState::kFeatureNotSupported, "processing time is not supported here")
        .WithHint("Select it as a column in a subquery, and use that column.");
  }
  Plan& input = plan.inputs[0];
  std::map<StampKind, std::pair<Expr, bool>> stamps;  // Each with whether it is known.
  for (Expr* call : calls) {
    const StampKind kind = StampCalledBy(*call).value();
    if (!stamps.contains(kind)) {
      const bool is_known = carrier.Add(input, {&kind, 1});
      stamps.try_emplace(kind, ColumnOf(input, Width(input) - 1), is_known);
    }
    const auto& [column, is_known] = stamps.at(kind);
    if (!is_known && std::get<Call>(call->node).function->name != "arrival_if_known") {
      throw SqlError(SqlState::kFeatureNotSupported,
                     "the order or time of arrival is not known for these rows")
          .WithDetail("Only the rows of a source or of an append-only relation have one.");
    }
    const Type type = call->type;
    *call = column;
    call->type = type;
  }
  if (!is_filter) return;
  const std::vector<uint32_t> columns = ColumnRange(Width(plan));
  plan.types = input.types;
  plan = MakeSelection(std::move(plan), columns);
}

}  // namespace

StampCarrier::StampCarrier(Plan& root) {
  const auto* let = std::get_if<Let>(&root.node);
  for (size_t i = 0; let != nullptr && i < let->ids.size(); ++i)
    shared_[let->ids[i]] = &root.inputs[i];
}

bool StampCarrier::Add(Plan& plan, std::span<const StampKind> kinds) {
  is_known_ = true;
  for (const StampKind kind : kinds) {
    const Wanted wanted = kind;
    Carry(plan, {&wanted, 1});
  }
  return is_known_;
}

void StampCarrier::AddAfterWaiting(Plan& plan, std::span<const StampKind> kinds) {
  follows_rows_ = true;
  Add(plan, kinds);
  follows_rows_ = false;
}

Lateness StampCarrier::AddLateness(Plan& plan) {
  const uint32_t first = Width(plan);
  std::vector<Wanted> wanted(std::begin(kLoggedStamps), std::end(kLoggedStamps));
  ListFields(plan, wanted);
  Carry(plan, wanted);
  Lateness lateness{first, first + 1, first + 2, first + 3};
  for (uint32_t i = std::size(kLoggedStamps); i < wanted.size(); ++i) {
    lateness.shown.push_back(first + i);
    lateness.names.push_back(std::get<Field>(wanted[i]).name);
  }
  return lateness;
}

// A source decodes only what its views read, and a late row shows no more than that.
void StampCarrier::ListFields(const Plan& plan, std::vector<Wanted>& wanted) const {
  if (const auto* scan = std::get_if<Scan>(&plan.node)) {
    const bool is_source = scan->layout.arrangement == Arrangement::kSource;
    for (const uint32_t column :
         is_source ? scan->columns : ColumnRange(scan->layout.types.size())) {
      const Wanted field = Field{scan->column_names[column], scan->layout.types[column]};
      if (std::ranges::count(scan->hidden, column) == 0 && std::ranges::count(wanted, field) == 0)
        wanted.push_back(field);
    }
  } else if (const auto* get = std::get_if<Get>(&plan.node)) {
    if (shared_.contains(get->id)) ListFields(*shared_.at(get->id), wanted);
  } else if (Is<UnionAll>(plan)) {
    for (const Plan& input : plan.inputs) ListFields(input, wanted);
  } else if (Is<Let>(plan) || PassesAtOnce(plan)) {
    ListFields(Is<Let>(plan) ? plan.inputs.back() : plan.inputs[0], wanted);
  }
}

Expr StampCarrier::Unknown(const Wanted& wanted) {
  if (const auto* field = std::get_if<Field>(&wanted)) return MakeNull(field->type);
  const StampKind kind = std::get<StampKind>(wanted);
  if (kind == StampKind::kOffset) return MakeNull(StampType(kind));
  const bool is_time = StampType(kind).id != TypeId::kInt64;
  return MakeConstant(Value::Of<int64_t>(StampType(kind), is_time ? INT64_MIN : 0));
}

// `wanted` is one stamp of a row, or any number of others.
void StampCarrier::Carry(Plan& plan, std::span<const Wanted> wanted) {
  const auto* first = std::get_if<StampKind>(wanted.data());
  const bool is_of_row = first != nullptr && (IsOfRow(*first) || follows_rows_);
  auto* get = std::get_if<Get>(&plan.node);
  if (Is<Scan>(plan) || TimeNodeOf<Stamp>(plan) != nullptr) return FromScan(plan, wanted);
  if (TimeNodeOf<Pattern>(plan) != nullptr) return FromPattern(plan, wanted);

  if (get != nullptr && shared_.contains(get->id)) {
    Plan& shared = *shared_.at(get->id);
    std::ranges::copy(ColumnRange(wanted.size(), Width(shared)), std::back_inserter(get->columns));
    Carry(shared, wanted);
    AppendLastTypes(shared, wanted.size(), Width(plan), plan);
  } else if (Is<Let>(plan) || Is<UnionAll>(plan)) {
    for (Plan& input : std::span(plan.inputs).last(Is<Let>(plan) ? 1 : plan.inputs.size()))
      Carry(input, wanted);
    AppendLastTypes(plan.inputs.back(), wanted.size(), Width(plan), plan);
  } else if (plan.inputs.empty() || Is<Fixpoint>(plan) || (!is_of_row && !PassesAtOnce(plan))) {
    is_known_ = is_known_ && !is_of_row;
    std::vector<Expr> unknown;
    std::ranges::transform(wanted, std::back_inserter(unknown), Unknown);
    AppendColumns(plan, std::move(unknown));
  } else if (Join* join = AnyJoinOf(plan)) {
    ThroughJoin(plan, *join, wanted);
  } else if (std::vector<AggregateCall>* calls = CallsOf(plan)) {
    ThroughGroups(plan, *calls, wanted);
  } else {
    ThroughInput(plan, wanted);
  }
}

void StampCarrier::FromScan(Plan& plan, std::span<const Wanted> wanted) {
  if (Is<Scan>(plan)) plan = MakeTimeNode({Stamp()}, std::move(plan));
  std::vector<StampKind>& kinds = TimeNodeOf<Stamp>(plan)->kinds;
  Plan& scanned = plan.inputs[0];
  Scan& scan = std::get<Scan>(scanned.node);
  const bool is_source = scan.layout.arrangement == Arrangement::kSource;
  const size_t old_columns = scan.columns.size();
  const size_t old_stamps = kinds.size();

  const auto find = [](const auto& items, const auto& item) {
    return static_cast<uint32_t>(std::ranges::find(items, item) - items.begin());
  };
  const auto column_of = [&](const Field& field) {
    const uint32_t column = find(scan.column_names, field.name);
    const bool fits = column < scan.column_names.size() && scan.layout.types[column] == field.type;
    return fits ? column : UINT32_MAX;
  };
  const auto has = [&](StampKind kind) {
    if (IsOfRow(kind)) return is_source || scan.layout.append_only;
    return std::ranges::any_of(scan.layout.times, &TimeColumn::may_be_behind);
  };
  for (const Wanted& each : wanted) {
    if (const auto* kind = std::get_if<StampKind>(&each)) {
      is_known_ = is_known_ && (has(*kind) || !IsOfRow(*kind));
      if (has(*kind) && find(kinds, *kind) == kinds.size()) kinds.push_back(*kind);
      continue;
    }
    const uint32_t column = column_of(std::get<Field>(each));
    if (is_source || column == UINT32_MAX || find(scan.columns, column) < scan.columns.size())
      continue;
    scan.columns.push_back(column);
    scanned.types.push_back(scan.layout.types[column]);
  }
  plan.types = scanned.types;
  std::ranges::transform(kinds, std::back_inserter(plan.types), StampType);

  std::vector<Expr> exprs;
  for (const uint32_t column : ColumnRange(old_columns)) exprs.push_back(ColumnOf(plan, column));
  for (const uint32_t column : ColumnRange(old_stamps, Width(scanned)))
    exprs.push_back(ColumnOf(plan, column));
  for (const Wanted& each : wanted) {
    const auto* kind = std::get_if<StampKind>(&each);
    const uint32_t place = kind != nullptr ? Width(scanned) + find(kinds, *kind)
                                           : find(scan.columns, column_of(std::get<Field>(each)));
    const bool exists = place < (kind != nullptr ? Width(plan) : Width(scanned));
    exprs.push_back(exists ? ColumnOf(plan, place) : Unknown(each));
  }
  plan = MakeProject(std::move(plan), std::move(exprs));
}

void StampCarrier::FromPattern(Plan& plan, std::span<const Wanted> wanted) {
  std::vector<Expr> added;
  for (const Wanted& each : wanted) {
    if (each == Wanted(StampKind::kWatermark)) {
      added.push_back(ColumnOf(plan, Width(plan) - 1));
    } else if (each == Wanted(StampKind::kEventTime)) {
      added.push_back(MakeCast(ColumnOf(plan, Width(plan) - 2), TypeId::kTimestamp));
    } else if (each == Wanted(StampKind::kProcessingTime)) {
      added.push_back(ColumnOf(plan, Width(plan) - 3));
    } else {
      is_known_ = is_known_ && each != Wanted(StampKind::kArrival);
      added.push_back(Unknown(each));
    }
  }
  AppendColumns(plan, std::move(added));
}

// Those in which a row that is taken back differs from the first. `wanted` start at column `first`.
void StampCarrier::ListStampsOfChange(std::span<const Wanted> wanted, uint32_t first,
                                      std::vector<uint32_t>& stamps) {
  for (uint32_t i = 0; i < wanted.size(); ++i) {
    const auto* kind = std::get_if<StampKind>(&wanted[i]);
    if (kind != nullptr && !IsOfRow(*kind) && *kind != StampKind::kEventTime)
      stamps.push_back(first + i);
  }
}

void StampCarrier::ThroughInput(Plan& plan, std::span<const Wanted> wanted) {
  Plan& input = plan.inputs[0];
  const uint32_t passed = Width(input);
  const uint32_t width = Width(plan);
  const std::vector<uint32_t> added = ColumnRange(wanted.size(), passed);
  Carry(input, wanted);
  if (auto* project = std::get_if<Project>(&plan.node)) {
    for (const uint32_t column : added) project->exprs.push_back(ColumnOf(input, column));
    return AppendLastTypes(input, wanted.size(), width, plan);
  }
  if (Changelog* changes = TimeNodeOf<Changelog>(plan))
    ListStampsOfChange(wanted, passed, changes->stamps);
  AppendLastTypes(input, wanted.size(), passed, plan);
  if (width == passed) return;
  std::vector<uint32_t> columns = ColumnRange(passed);
  std::ranges::copy(ColumnRange(width - passed, Width(input)), std::back_inserter(columns));
  std::ranges::copy(added, std::back_inserter(columns));
  plan = MakeSelection(std::move(plan), columns);
}

void StampCarrier::ThroughJoin(Plan& plan, Join& join, std::span<const Wanted> wanted) {
  Plan& left = plan.inputs[0];
  Plan& right = plan.inputs[1];
  const uint32_t passed = Width(left);
  const uint32_t width = Width(plan);
  Carry(left, wanted);
  if (TemporalJoin* temporal = TimeNodeOf<TemporalJoin>(plan))
    ListStampsOfChange(wanted, passed, temporal->stamps);
  std::vector<uint32_t> places = ColumnRange(passed);
  std::ranges::copy(ColumnRange(std::max(Width(right), 1U), Width(left)),
                    std::back_inserter(places));
  if (join.condition) join.condition = RemapColumns(std::move(*join.condition), places);
  AppendLastTypes(left, wanted.size(), passed, plan);

  std::vector<Expr> exprs;
  for (const uint32_t place : std::span(places).first(width))
    exprs.push_back(ColumnOf(plan, place));
  for (const uint32_t place : ColumnRange(wanted.size(), passed))
    exprs.push_back(ColumnOf(plan, place));
  const bool follows_both = Is<Join>(plan) || TimeNodeOf<IntervalJoin>(plan) != nullptr;
  if (follows_both && GivesPairs(join.kind)) {
    const bool left_is_known = std::exchange(is_known_, true);
    Carry(right, wanted);
    is_known_ =
        join.kind == JoinKind::kFull ? left_is_known && is_known_ : left_is_known || is_known_;
    AppendLastTypes(right, 1, Width(plan), plan);
    exprs.back() = MakeCall("greatest", exprs.back(), ColumnOf(plan, Width(plan) - 1));
  }
  plan = MakeProject(std::move(plan), std::move(exprs));
}

void StampCarrier::ThroughGroups(Plan& plan, std::vector<AggregateCall>& calls,
                                 std::span<const Wanted> wanted) {
  Plan& input = plan.inputs[0];
  calls.push_back({AggregateKind::kMax, Width(input)});
  Carry(input, wanted);
  AppendLastTypes(input, 1, Width(plan), plan);
}

Plan ResolveStampCalls(Plan plan) {
  bool has_calls = false;
  ForEachNode(plan, [&](Plan& node) { has_calls = has_calls || !StampCallsOf(node).empty(); });
  if (!has_calls) return plan;
  // Pruning first keeps a call that nothing reads from being refused.
  plan = PruneColumns(HoistLets(std::move(plan)));
  StampCarrier carrier(plan);
  ResolveCalls(plan, carrier);
  return plan;
}

}  // namespace freshet
