// The fields of expressions and plans, in their stored order, for stored_form.cc.
#pragma once

#include <concepts>
#include <type_traits>

#include "sql/plan/pattern.h"
#include "sql/plan/time_nodes.h"
#include "sql/plan/timeline.h"

namespace freshet::stored {

// The tags of a variant's alternatives are their places in these lists: add, never reorder.
template <typename... Alternatives>
struct Tags {};
using ExprTags = Tags<ColumnRef, Constant, Parameter, Call, Cast, Form, OuterColumn>;
using PlanTags = Tags<Scan, Values, Series, Filter, Project, Join, Aggregate, UnionAll, Sort, Limit,
                      Window, TopN, Unnest, Let, Get, Fixpoint, Timed>;
using TimeTags =
    Tags<Stamp, LateFilter, Await, SpreadWindows, Sessions, OrderedWindow, IntervalJoin,
         TemporalJoin, AsofJoin, Changelog, Pattern, ClockFilter, Records>;
using RecordTags = Tags<RecordJoin, RecordGroups, NetRecords, LatestRows>;
using FrontierTags = Tags<ClockFrontier, InputFrontier, Expr>;

// `Self` is const for a Writer.
template <typename Self, typename Struct>
concept Of = std::same_as<std::remove_const_t<Self>, Struct>;

void Transfer(auto& io, Of<RecordField> auto& field) { io(field.name, field.type); }
void Transfer(auto& io, Of<TypeDeclaration> auto& declaration) {
  io(declaration.name, declaration.oid, declaration.array_oid);
}
void Transfer(auto& io, Of<ColumnRef> auto& column) { io(column.index); }
void Transfer(auto& io, Of<Parameter> auto& parameter) { io(parameter.index); }
void Transfer(auto& io, Of<OuterColumn> auto& column) { io(column.level, column.index); }
void Transfer(auto& io, Of<Cast> auto& cast) { io(cast.is_explicit); }
void Transfer(auto& io, Of<Expr> auto& expr) {
  io.Enter();
  io.Variant(expr.node, ExprTags());
  io(expr.type, expr.args);
  io.Leave();
}

void Transfer(auto& io, Of<SortOrder> auto& order) { io(order.descending, order.nulls_first); }
void Transfer(auto& io, Of<TimeColumn> auto& time) {
  io(time.column, time.role, time.root, time.from_root, time.bound);
}
void Transfer(auto& io, Of<Layout> auto& layout) {
  io(layout.arrangement, layout.types, layout.key, layout.append_only);
  io(layout.key_orders, layout.added);
  if (io.version() >= 4) io(layout.times);
}
void Transfer(auto& io, Of<Scan> auto& scan) {
  io(scan.relation, scan.name, scan.layout, scan.columns, scan.key_prefix, scan.column_names);
  if (io.version() >= 4) io(scan.hidden, scan.hinted_options);
}
void Transfer(auto& io, Of<Values> auto& values) { io(values.rows); }
void Transfer(auto& io, Of<Series> auto& series) { io(series.start, series.stop, series.step); }
void Transfer(auto& io, Of<Filter> auto& filter) { io(filter.predicate); }
void Transfer(auto& io, Of<Project> auto& project) { io(project.exprs); }
void Transfer(auto& io, Of<Join> auto& join) {
  io(join.left_keys, join.right_keys, join.kind, join.null_safe_keys, join.condition);
}
void Transfer(auto& io, Of<AggregateCall> auto& call) {
  io(call.kind, call.argument, call.order, call.filter);
}
void Transfer(auto& io, Of<Aggregate> auto& aggregate) { io(aggregate.keys, aggregate.calls); }
void Transfer(auto&, Of<UnionAll> auto&) {}
void Transfer(auto& io, Of<SortKey> auto& key) {
  io(key.column, key.order.descending, key.order.nulls_first);
}
void Transfer(auto& io, Of<Sort> auto& sort) { io(sort.keys); }
void Transfer(auto& io, Of<Limit> auto& limit) { io(limit.count, limit.offset); }
void Transfer(auto& io, Of<FrameBound> auto& bound) { io(bound.edge, bound.offset); }
void Transfer(auto& io, Of<Frame> auto& frame) {
  io(frame.unit, frame.start, frame.end, frame.exclusion);
}
void Transfer(auto& io, Of<WindowCall> auto& call) {
  io(call.function, call.arguments, call.aggregate, call.frame);
}
void Transfer(auto& io, Of<Window> auto& window) {
  io(window.partition, window.order, window.calls);
}
void Transfer(auto& io, Of<TopN> auto& top) {
  io(top.partition, top.order, top.count, top.offset, top.ranking);
}
void Transfer(auto& io, Of<Unnest> auto& unnest) { io(unnest.arrays, unnest.ordinality); }
void Transfer(auto& io, Of<Let> auto& let) { io(let.ids); }
void Transfer(auto& io, Of<Get> auto& get) { io(get.id, get.columns); }
void Transfer(auto& io, Of<Fixpoint> auto& fixpoint) { io(fixpoint.id, fixpoint.distinct); }
void Transfer(auto& io, Of<Stamp> auto& stamp) { io(stamp.kinds); }
void Transfer(auto& io, Of<Lateness> auto& late) {
  io(late.watermark, late.event_time, late.origin, late.offset, late.shown, late.names);
}
void Transfer(auto& io, Of<LateFilter> auto& late) {
  io(late.time, late.bound, late.reach, late.lateness);
}
void Transfer(auto& io, Of<Await> auto& await) { io(await.time, await.frontier, await.ties); }
void Transfer(auto& io, Of<SpreadWindows> auto& spread) {
  io(spread.first_end, spread.last_end, spread.step);
}
void Transfer(auto& io, Of<Sessions> auto& sessions) {
  io(sessions.partition, sessions.time, sessions.gap, sessions.calls);
  io(sessions.frontier, sessions.lateness, sessions.bound, sessions.waits);
}
void Transfer(auto& io, Of<OrderedWindow> auto& ordered) { io(ordered.window, ordered.frontier); }
void Transfer(auto& io, Of<IntervalJoin> auto& interval) {
  io(interval.join, interval.left_time, interval.right_time, interval.least, interval.greatest);
  io(interval.left_expiry, interval.right_expiry, interval.waits);
}
void Transfer(auto& io, Of<TemporalJoin> auto& temporal) {
  io(temporal.join, temporal.left_time, temporal.right_time, temporal.deleted, temporal.ties);
  io(temporal.right_watermark, temporal.right_offset, temporal.frontier, temporal.stamps);
}
void Transfer(auto& io, Of<AsofJoin> auto& asof) {
  io(asof.join, asof.left_time, asof.right_time, asof.looks_back, asof.is_strict, asof.ties);
}
void Transfer(auto& io, Of<Changelog> auto& changes) {
  io(changes.key, changes.deleted, changes.stamps, changes.values);
}
void Transfer(auto& io, Of<PatternEdge> auto& edge) { io(edge.variable, edge.target, edge.unless); }
void Transfer(auto& io, Of<PatternState> auto& state) { io(state.edges, state.accepts); }
void Transfer(auto& io, Of<PatternTerm> auto& term) {
  io(term.kind, term.offset, term.aggregate, term.argument, term.result);
}
void Transfer(auto& io, Of<TermUpdate> auto& update) {
  io(update.term, update.value, update.filter);
}
void Transfer(auto& io, Of<PatternVariable> auto& variable) {
  io(variable.name, variable.row_condition, variable.condition, variable.updates);
}
void Transfer(auto& io, Of<PatternLag> auto& lag) { io(lag.argument, lag.offset); }
void Transfer(auto& io, Of<PatternProgram> auto& program) {
  io(program.states, program.variables, program.terms, program.condition_terms, program.outputs);
  io(program.lags, program.rows_before_match);
  io(program.within, program.after_match, program.skip_to, program.shortest_wins);
}
void Transfer(auto& io, Of<Pattern> auto& pattern) {
  io(pattern.partition, pattern.order, pattern.arguments, pattern.program, pattern.frontier);
}
void Transfer(auto& io, Of<ClockFilter> auto& clock) { io(clock.predicate); }
void Transfer(auto& io, Of<RecordJoin> auto& join) {
  io(join.kind, join.keys, join.own_keys, join.keeps_left, join.keeps_right);
  io(join.before, join.after, join.grace, join.waits);
}
void Transfer(auto& io, Of<RecordCall> auto& call) {
  io(call.kind, call.arguments, call.limit, call.gives_array, call.keeps_nulls, call.is_distinct);
}
void Transfer(auto& io, Of<RecordWindow> auto& window) {
  io(window.size, window.advance, window.grace, window.gives_once, window.closes_by_partition);
  io(window.origin, window.key_names);
}
void Transfer(auto& io, Of<RecordGroups> auto& groups) {
  io(groups.keys, groups.calls, groups.window);
}
void Transfer(auto& io, Of<TableKey> auto& key) { io(key.columns, key.lasts); }
void Transfer(auto& io, Of<NetRecords> auto& net) { io(net.key); }
void Transfer(auto& io, Of<LatestRows> auto& latest) { io(latest.key, latest.takes_new_head); }
void Transfer(auto& io, Of<Records> auto& records) { io.Variant(records.kind, RecordTags()); }
void Transfer(auto& io, Of<Timed> auto& timed) { io.Variant(timed->kind, TimeTags()); }
void Transfer(auto&, Of<ClockFrontier> auto&) {}
void Transfer(auto& io, Of<InputFrontier> auto& input) { io(input.relation, input.id); }
void Transfer(auto& io, Of<Frontier> auto& frontier) {
  io.Variant(frontier.rule, FrontierTags());
  io(frontier.type);
}
void Transfer(auto& io, Of<Timeline> auto& timeline) { io(timeline.frontiers); }

void Transfer(auto& io, Of<Plan> auto& plan) {
  io.Enter();
  io.Variant(plan.node, PlanTags());
  io(plan.inputs, plan.types, plan.id, plan.append_only);
  if (io.version() >= 4) io(plan.expiry, plan.forgets_idle_keys);
  io.Leave();
}

}  // namespace freshet::stored
