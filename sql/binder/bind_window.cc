#include "sql/binder/bind_window.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <tuple>
#include <utility>

#include "sql/binder/bind_aggregate.h"
#include "sql/binder/bind_call.h"
#include "sql/binder/lifted.h"
#include "sql/binder/lookup.h"
#include "sql/binder/overloads.h"
#include "sql/binder/query_rules.h"
#include "sql/binder/window_definition.h"
#include "sql/binder/window_nodes.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/functions/registry.h"
#include "sql/parser/errors.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

std::optional<WindowFunction> FindWindowFunction(std::string_view name) {
  for (uint8_t i = 0; i < static_cast<uint8_t>(WindowFunction::kAggregate); ++i) {
    if (FunctionName(WindowFunction{i}) == name) return WindowFunction{i};
  }
  return std::nullopt;
}

bool IsShift(WindowFunction function) {
  return function == WindowFunction::kLag || function == WindowFunction::kLead;
}

SqlError NotAllowedIn(std::string_view clause, size_t position) {
  return SqlError(SqlState::kWindowingError,
                  fmt::format("window functions are not allowed in {}", clause))
      .At(position);
}

std::vector<Located> BindWindowArguments(const ast::Expr& expr, const ExprSite& site) {
  std::vector<Located> args = BindExprs(expr.args, Unguarded(site));
  for (const Located& arg : args) {
    if (FindLifted(arg.expr, LiftedKind::kWindow) != nullptr) {
      throw SqlError(SqlState::kWindowingError, "window function calls cannot be nested")
          .At(arg.position);
    }
    if (FindLifted(arg.expr, LiftedKind::kSet) != nullptr) {
      throw SqlError(SqlState::kFeatureNotSupported,
                     "window function calls cannot contain set-returning function calls")
          .At(arg.position);
    }
  }
  return args;
}

std::optional<Expr> BindFilter(const ast::FunctionCall& call, const ExprSite& site) {
  const std::optional<ast::Expr>& filter = ast::ClausesOf(call).filter;
  if (!filter) return std::nullopt;
  ExprSite inside = Unguarded(site);
  inside.clause = "FILTER";
  inside.calls = nullptr;
  return BindCondition(*filter, "FILTER", inside);
}

void RefuseAggregateClauses(const ast::FunctionCall& call) {
  const ast::CallClauses& clauses = ast::ClausesOf(call);
  const auto refuse = [&](const char* message) {
    throw SqlError(SqlState::kFeatureNotSupported, message).At(call.name.position);
  };
  if (clauses.within_group) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("window function {} cannot have WITHIN GROUP", call.name.name))
        .At(call.name.position);
  }
  if (call.distinct) refuse("DISTINCT is not implemented for window functions");
  if (!clauses.order_by.empty())
    refuse("aggregate ORDER BY is not implemented for window functions");
  if (clauses.filter) refuse("FILTER is not implemented for non-aggregate window functions");
}

// The parameters that `args` would be cast to, if they suit the function at all.
std::optional<Signature> SignatureFor(WindowFunction function, const Signature& args) {
  if (function < WindowFunction::kNtile) return Signature();
  if (function == WindowFunction::kNtile) return Signature{TypeId::kInt32};
  if (args.empty()) return std::nullopt;
  if (IsShift(function) && args.size() == 3) {
    std::optional<Type> common = CommonType(args[0], args[2]);
    if (!common) return std::nullopt;
    if (common->id == TypeId::kUnknown) common = TypeId::kText;
    return Signature{*common, TypeId::kInt32, *common};
  }
  if (function == WindowFunction::kNthValue || (IsShift(function) && args.size() == 2))
    return Signature{args[0], TypeId::kInt32};
  return Signature{args[0]};
}

std::vector<Expr> CoerceArguments(WindowFunction function, const ast::QualifiedName& name,
                                  std::vector<Located> args, Parameters& parameters) {
  const Signature types = TypesOf(args);
  const std::optional<Signature> signature = SignatureFor(function, types);
  const auto fits = [](Type from, Type to) {
    return from == to || CanCast(from, to, CastContext::kImplicit);
  };
  if (!signature || !std::ranges::equal(types, *signature, fits))
    throw NoSuchFunction(name.name, types, name.position);
  if (!signature->empty() && signature->front().id == TypeId::kUnknown) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   "could not determine polymorphic type because input has type unknown");
  }
  return CoerceToSignature(std::move(args), *signature, parameters);
}

// The rows that lag or lead can read, which bounds what a view computes again after a change.
Frame FrameOfShift(WindowFunction function, std::span<const Expr> args) {
  Frame frame{.unit = FrameUnit::kRows, .end = {.edge = FrameEdge::kUnboundedFollowing}};
  int64_t distance = 1;
  if (args.size() > 1) {
    const Expr folded = FoldConstants(args[1]);
    const Value* offset = ConstantValueOf(folded);
    if (offset == nullptr) return frame;
    distance = offset->Get<int32_t>();
  }
  const Expr rows = MakeConstant(Value::Of<int64_t>(TypeId::kInt64, std::abs(distance)));
  frame.start = frame.end = {.edge = FrameEdge::kCurrentRow};
  if ((distance > 0) == (function == WindowFunction::kLag)) {
    frame.start = {FrameEdge::kPreceding, rows};
  } else {
    frame.end = {FrameEdge::kFollowing, rows};
  }
  return frame;
}

// The first to arrive comes first, except that the latest row by time is the last to arrive.
void BreakTiesByArrival(std::vector<LiftedSortKey>& order) {
  const TypeId type = order.size() == 1 ? order[0].value.type.id : TypeId::kUnknown;
  const bool latest_first =
      (type == TypeId::kTimestamp || type == TypeId::kTimestampTz) && order[0].order.descending;
  order.push_back(
      {MakeCall("arrival_if_known", std::vector<Expr>()), {latest_first, latest_first}});
}

bool AreAlike(const LiftedWindowCall& left, const LiftedWindowCall& right) {
  const auto parts = [](const LiftedWindowCall& call) {
    const Frame& frame = call.frame;
    return std::tie(call.function, call.aggregate, call.arguments, call.has_filter,
                    call.distinct_keys, call.orders, frame.unit, frame.start.edge,
                    frame.start.offset, frame.end.edge, frame.end.offset, frame.exclusion);
  };
  return parts(left) == parts(right);
}

[[noreturn]] void ThrowNotWindowFunction(const ast::QualifiedName& name, const Signature& args) {
  if (!MayBeBuiltIn(name) || BuiltinFunctions().Overloads(name.name).empty()) {
    throw UnknownFunction(name, args);
  }
  throw SqlError(
      SqlState::kWrongObjectType,
      fmt::format("OVER specified, but {} is not a window function nor an aggregate function",
                  name.name))
      .At(name.position);
}

}  // namespace

struct WindowCalls::State {
  Expr LiftFunction(WindowFunction function, std::vector<Expr> args, const WindowDefinition& window,
                    size_t position, ExpansionBudget& expansion) {
    LiftedWindowCall call{.function = function, .arguments = args.size(), .position = position};
    if (IsShift(function)) call.frame = FrameOfShift(function, args);
    const Type first = args.empty() ? Type() : args[0].type;
    const Type type = ResultType({.function = function, .arguments = {0}}, {&first, 1});
    return Lift(std::move(call), type, std::move(args), window, expansion);
  }

  Expr LiftAggregate(AggregateParts split, const WindowDefinition& window, size_t position,
                     ExpansionBudget& expansion) {
    std::vector<Expr> results;
    for (LiftedAggregate& part : split.parts) {
      const Type type = ResultType(part);
      LiftedWindowCall call{.function = WindowFunction::kAggregate,
                            .aggregate = part.kind,
                            .arguments = part.argument ? 1U : 0U,
                            .has_filter = part.filter.has_value(),
                            .distinct_keys = part.operands.size(),
                            .position = position};
      std::vector<Expr> operands;
      if (part.argument) operands.push_back(std::move(*part.argument));
      if (part.filter) operands.push_back(std::move(*part.filter));
      std::ranges::move(part.operands, std::back_inserter(operands));
      results.push_back(Lift(std::move(call), type, std::move(operands), window, expansion));
    }
    return SubstituteColumns(std::move(split.result), results);
  }

  Expr Lift(LiftedWindowCall call, Type type, std::vector<Expr> operands,
            const WindowDefinition& window, ExpansionBudget& expansion) {
    const bool has_frame = call.function >= WindowFunction::kFirstValue;
    if (has_frame && window.frame) call.frame = *window.frame;
    for (const Expr& key : window.partition) operands.push_back(expansion.Copy(key));
    for (const LiftedSortKey& key : window.order) {
      const Expr& value = has_frame && window.range_key ? *window.range_key : key.value;
      operands.push_back(expansion.Copy(value));
      call.orders.push_back(key.order);
    }
    const auto same = std::ranges::find_if(
        calls, [&](const LiftedWindowCall& other) { return AreAlike(call, other); });
    const auto number = static_cast<size_t>(same - calls.begin());
    if (number == kMaxColumns) throw TooComplex(kMaxColumns, "window calls in a query");
    if (number == calls.size()) calls.push_back(std::move(call));
    return MakeLifted(LiftedKind::kWindow, number, type, std::move(operands));
  }

  NamedWindows named;
  std::vector<LiftedWindowCall> calls;
};

WindowCalls::WindowCalls() : state_(std::make_unique<State>()) {}
WindowCalls::WindowCalls(WindowCalls&&) noexcept = default;
WindowCalls& WindowCalls::operator=(WindowCalls&&) noexcept = default;
WindowCalls::~WindowCalls() = default;

void WindowCalls::Declare(const ast::Select& select, const ExprSite& site) {
  for (const auto& [name, window] : select.windows) {
    if (state_->named.contains(name.text)) {
      throw SqlError(SqlState::kWindowingError,
                     fmt::format("window \"{}\" is already defined", name.text))
          .At(window.position);
    }
    state_->named.emplace(name.text, BindWindowDefinition(window, state_->named, site));
  }
}

Expr WindowCalls::Bind(const ast::FunctionCall& call, const ast::Expr& expr, const ExprSite& site) {
  const std::optional<ast::Window>& over = ast::ClausesOf(call).over;
  FRESHET_CHECK(over.has_value(), "{} has no OVER", call.name.name);
  BindContext& context = site.context;
  std::vector<Located> args = BindWindowArguments(expr, site);
  CheckSchemaExists(call.name, site.context.catalog);
  const std::optional<WindowFunction> function = FindWindowFunction(call.name.name);
  // With arguments, rank and its like are the aggregates of the same name.
  const bool is_aggregate =
      IsAggregate(call.name.name, context.dialect) && (!function || !args.empty());
  if (!MayBeBuiltIn(call.name) || (!function && !is_aggregate))
    ThrowNotWindowFunction(call.name, TypesOf(args));

  if (function && !is_aggregate) {
    std::vector<Expr> arguments =
        CoerceArguments(*function, call.name, std::move(args), context.parameters);
    RefuseAggregateClauses(call);
    WindowDefinition window = BindWindowDefinition(*over, state_->named, site);
    if (function == WindowFunction::kRowNumber && RulesOf(context).ranks_ties_by_arrival)
      BreakTiesByArrival(window.order);
    return state_->LiftFunction(*function, std::move(arguments), window, expr.position,
                                context.expansion);
  }
  const std::optional<Expr> filter = BindFilter(call, site);
  const WindowDefinition window = BindWindowDefinition(*over, state_->named, site);
  AggregateParts split = SplitWindowAggregate(call, std::move(args), filter, context, window.order);
  return state_->LiftAggregate(std::move(split), window, expr.position, context.expansion);
}

bool WindowCalls::empty() const { return state_->calls.empty(); }

void WindowCalls::RefuseIn(const Expr& expr, std::string_view clause) const {
  const Expr* found = FindLifted(expr, LiftedKind::kWindow);
  if (found == nullptr) return;
  const uint32_t number = LiftedNumber(*found, LiftedKind::kWindow).value_or(0);
  throw NotAllowedIn(clause, state_->calls[number].position);
}

Plan WindowCalls::AddTo(Plan input, std::span<Expr* const> exprs) const {
  return AddWindowNodes(std::move(input), state_->calls, exprs);
}

Expr BindWindowCall(const ast::FunctionCall& call, const ast::Expr& expr, const ExprSite& site) {
  if (site.in_aggregate) {
    throw SqlError(SqlState::kGroupingError,
                   "aggregate function calls cannot contain window function calls")
        .At(expr.position);
  }
  if (site.calls == nullptr) throw NotAllowedIn(site.clause, expr.position);
  return site.calls->windows.Bind(call, expr, site);
}

bool IsWindowFunction(std::string_view name) { return FindWindowFunction(name).has_value(); }

}  // namespace freshet
