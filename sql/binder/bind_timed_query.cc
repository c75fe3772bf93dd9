#include "sql/binder/bind_timed_query.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "sql/binder/bind_expr.h"
#include "sql/binder/bind_query.h"
#include "sql/binder/bound_timing.h"
#include "sql/binder/maintainable.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

Type TimeTypeFor(const Located& time, std::string_view clause) {
  switch (CategoryOf(time.type())) {
    case TypeCategory::kUnknown:
      return std::holds_alternative<Parameter>(time.expr.node) ? TypeId::kNumeric : TypeId::kText;
    case TypeCategory::kString:
      return TypeId::kText;
    case TypeCategory::kNumber:
      return TypeId::kNumeric;
    default:
      if (CanCast(time.type(), TypeId::kTimestampTz, CastContext::kImplicit))
        return TypeId::kTimestampTz;
  }
  throw SqlError(SqlState::kDatatypeMismatch,
                 fmt::format("argument of {} must be a number or a timestamp, not type {}", clause,
                             TypeName(time.type())))
      .At(time.position);
}

Expr BindTime(const ast::Expr& written, std::string_view clause, BindContext& context) {
  const Scope no_columns;
  const size_t subqueries = context.subqueries.size();
  Located time = BindExpr(written, {context, no_columns, clause});
  if (context.subqueries.size() > subqueries) {
    throw SqlError(SqlState::kFeatureNotSupported, fmt::format("cannot use subquery in {}", clause))
        .At(context.subqueries.back().position);
  }
  const Type type = TimeTypeFor(time, clause);
  return CoerceArgument(std::move(time), type, clause, context.parameters);
}

void CheckTimedPlan(const Plan& plan, const ast::TimedQuery& timed) {
  ForEachNode(plan, [&timed](const Plan& node) {
    const auto* limit = std::get_if<Limit>(&node.node);
    if (limit != nullptr && !limit->locking.empty()) {
      throw SqlError(SqlState::kFeatureNotSupported,
                     fmt::format("row locks are not allowed with {}",
                                 timed.subscribe ? "SUBSCRIBE" : "AS OF"));
    }
    const auto* scan = std::get_if<Scan>(&node.node);
    if (scan == nullptr || !timed.as_of) return;
    const Arrangement arrangement = scan->layout.arrangement;
    if (arrangement != Arrangement::kSource && arrangement != Arrangement::kSystem) return;
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("cannot read \"{}\" AS OF a time", scan->name))
        .WithDetail("Only tables and materialized views have a history.");
  });
}

uint32_t FindKeyColumn(const ast::Name& name, const BoundQuery& query) {
  const std::vector<std::string>& names = query.column_names;
  const auto count = std::ranges::count(names, name.text);
  if (count == 1) return static_cast<uint32_t>(std::ranges::find(names, name.text) - names.begin());
  throw SqlError(count == 0 ? SqlState::kUndefinedColumn : SqlState::kAmbiguousColumn,
                 fmt::format("column \"{}\" named in key {}", name.text,
                             count == 0 ? "does not exist" : "is ambiguous"))
      .At(name.position);
}

ChangeFormat BindChangeFormat(const ast::Subscribe& subscribe, const BoundQuery& query) {
  ChangeFormat format{.envelope = subscribe.envelope, .progress = subscribe.progress};
  for (const ast::Name& name : subscribe.key) {
    const uint32_t column = FindKeyColumn(name, query);
    if (std::ranges::count(format.key, column) > 0) {
      throw SqlError(SqlState::kDuplicateColumn,
                     fmt::format("column \"{}\" appears twice in key", name.text))
          .At(name.position);
    }
    RequireEquality(query.plan.types[column], name.position);
    format.key.push_back(column);
  }
  for (uint32_t column = 0; column < query.column_names.size(); ++column) {
    if (std::ranges::count(format.key, column) == 0) format.values.push_back(column);
  }
  return format;
}

void NameColumns(BoundSubscription& subscription, const BoundQuery& query) {
  const auto add = [&subscription](std::string name, Type type) {
    subscription.column_names.push_back(std::move(name));
    subscription.types.push_back(type);
  };
  const auto add_all = [&](const std::string& prefix, std::span<const uint32_t> columns) {
    for (const uint32_t column : columns)
      add(prefix + query.column_names[column], query.plan.types[column]);
  };
  const ChangeFormat& format = subscription.format;
  add("mz_timestamp", TypeId::kNumeric);
  if (format.progress) add("mz_progressed", TypeId::kBool);
  if (format.envelope == ast::ChangeEnvelope::kDiff) {
    add("mz_diff", TypeId::kInt64);
  } else {
    add("mz_state", TypeId::kText);
  }
  add_all("", format.key);
  const bool shows_before = format.envelope == ast::ChangeEnvelope::kDebezium;
  if (shows_before) add_all("before_", format.values);
  add_all(shows_before ? "after_" : "", format.values);
}

BoundSubscription BindSubscription(const ast::Subscribe& subscribe, const BoundQuery& query,
                                   BindContext& context) {
  CheckMaintainable(query.plan, "subscription");
  BoundSubscription subscription{.format = BindChangeFormat(subscribe, query),
                                 .snapshot = subscribe.snapshot,
                                 .named = context.relations_read};
  NameColumns(subscription, query);
  if (subscribe.up_to) subscription.up_to = BindTime(*subscribe.up_to, "UP TO", context);
  return subscription;
}

}  // namespace

BoundQuery BindTimedQuery(const ast::TimedQuery& timed, BindContext& context) {
  BoundQuery query = BindQuery(timed.query, context);
  CheckTimedPlan(query.plan, timed);
  BoundTiming timing{.at_least = timed.at_least};
  if (timed.as_of) timing.as_of = BindTime(*timed.as_of, "AS OF", context);
  if (timed.subscribe) timing.subscription = BindSubscription(*timed.subscribe, query, context);
  query.timing = std::make_shared<const BoundTiming>(std::move(timing));
  return query;
}

}  // namespace freshet
