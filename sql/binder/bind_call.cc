#include "sql/binder/bind_call.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "sql/binder/lookup.h"
#include "sql/binder/overloads.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/functions/registry.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

constexpr std::string_view kSeriesFunction = "generate_series";

// PostgreSQL has these, so they are not misspellings.
// clang-format off
constexpr std::string_view kUnsupportedAggregates[] = {
    "array_agg", "bit_and", "bit_or", "bit_xor", "bool_and", "bool_or", "corr", "covar_pop",
    "covar_samp", "every", "json_agg", "json_object_agg", "jsonb_agg", "jsonb_object_agg", "mode",
    "percentile_cont", "percentile_disc", "range_agg", "regr_avgx", "regr_avgy", "regr_count",
    "regr_intercept", "regr_r2", "regr_slope", "regr_sxx", "regr_sxy", "regr_syy", "stddev",
    "stddev_pop", "stddev_samp", "string_agg", "var_pop", "var_samp", "variance", "xmlagg"};
constexpr std::string_view kUnsupportedFunctions[] = {
    "acos", "age", "array_length", "asin", "atan", "atan2", "cbrt", "chr", "clock_timestamp",
    "concat", "concat_ws", "cos", "current_setting", "date_bin", "decode", "degrees", "encode",
    "exp", "format", "gcd", "gen_random_uuid", "initcap", "isfinite", "json_build_object",
    "jsonb_build_object", "justify_days", "justify_hours", "justify_interval", "lcm", "ln", "log",
    "log10", "make_date", "make_interval", "make_timestamp", "md5", "nextval", "overlay",
    "pg_backend_pid", "pg_sleep", "pg_typeof", "pi", "radians", "regexp_match", "regexp_replace",
    "reverse", "set_config", "sin", "statement_timestamp", "string_to_array", "tan", "timezone",
    "to_char", "to_date", "to_hex", "to_json", "to_jsonb", "to_number", "to_timestamp",
    "translate", "unnest", "width_bucket"};
// clang-format on

std::optional<AggregateKind> FindAggregate(std::string_view name) {
  if (name == "count") return AggregateKind::kCount;
  if (name == "sum") return AggregateKind::kSum;
  if (name == "avg") return AggregateKind::kAvg;
  if (name == "min") return AggregateKind::kMin;
  if (name == "max") return AggregateKind::kMax;
  return std::nullopt;
}

std::span<const ast::Expr> ArgumentsOf(const ast::FunctionCall& call, const ast::Expr& expr) {
  return std::span(expr.args).first(expr.args.size() - (call.has_filter ? 1 : 0));
}

Expr CoerceAggregateArgument(AggregateKind kind, const ast::FunctionCall& call,
                             std::vector<Located> args, Parameters& parameters) {
  const size_t position = call.name.position;
  if (kind == AggregateKind::kCount && args.empty()) {
    throw SqlError(SqlState::kWrongObjectType,
                   "count(*) must be used to call a parameterless aggregate function")
        .At(position);
  }
  if (args.size() != 1) throw NoSuchFunction(call.name.name, TypesOf(args), position);
  if (kind == AggregateKind::kCount) return CoerceUnknownToText(std::move(args[0]), parameters);

  std::vector<Signature> candidates;
  for (const TypeId type : NamedTypes()) {
    if (type != TypeId::kVarchar && AggregateResultType(kind, type)) candidates.push_back({type});
  }
  const size_t chosen = ChooseFunction(call.name.name, candidates, TypesOf(args), position);
  return Coerce(std::move(args[0]), candidates[chosen][0], parameters);
}

// Every aggregate skips NULL, so a row that FILTER rejects gives it that.
void ApplyFilter(LiftedAggregate& aggregate, Expr condition) {
  if (aggregate.kind == AggregateKind::kCountRows) aggregate.kind = AggregateKind::kCount;
  Expr argument = std::move(aggregate.argument).value_or(MakeBool(true));
  const Type type = argument.type;
  std::vector<Expr> args;
  args.push_back(std::move(condition));
  args.push_back(std::move(argument));
  args.push_back(MakeNull(type));
  aggregate.argument = MakeForm(Form::kCase, std::move(args));
}

Type ResultType(const LiftedAggregate& aggregate) {
  if (!aggregate.argument) return TypeId::kInt64;
  return AggregateResultType(aggregate.kind, aggregate.argument->type).value_or(Type());
}

Expr Lift(LiftedAggregate aggregate, const ExprSite& site) {
  std::vector<LiftedAggregate>& lifted = site.calls->aggregates;
  const Type type = ResultType(aggregate);
  const auto number = static_cast<size_t>(std::ranges::find(lifted, aggregate) - lifted.begin());
  if (number == kMaxColumns) throw TooComplex(kMaxColumns, "aggregates in a query");
  if (number == lifted.size()) lifted.push_back(std::move(aggregate));
  return MakeColumn(site.scope.width() + static_cast<uint32_t>(number), type);
}

Expr BindAggregate(AggregateKind kind, const ast::FunctionCall& call, const ast::Expr& expr,
                   const ExprSite& site) {
  const ExprSite inside{site.context, site.scope, "aggregate arguments", nullptr, true};
  LiftedAggregate aggregate{AggregateKind::kCountRows};
  if (kind != AggregateKind::kCount || !call.star) {
    aggregate.kind = kind;
    aggregate.argument = CoerceAggregateArgument(
        kind, call, BindExprs(ArgumentsOf(call, expr), inside), site.context.parameters);
    aggregate.distinct =
        call.distinct && kind != AggregateKind::kMin && kind != AggregateKind::kMax;
  }
  if (call.has_filter) {
    ApplyFilter(aggregate,
                BindCondition(expr.args.back(), "FILTER", {site.context, site.scope, "FILTER"}));
  }
  if (site.calls == nullptr) {
    throw SqlError(SqlState::kGroupingError,
                   site.in_aggregate
                       ? "aggregate function calls cannot be nested"
                       : fmt::format("aggregate functions are not allowed in {}", site.clause))
        .At(expr.position);
  }
  return Lift(std::move(aggregate), site);
}

void RefuseAggregateSyntax(const ast::FunctionCall& call) {
  if (!call.star && !call.distinct && !call.has_filter) return;
  std::string written = call.distinct ? "DISTINCT" : "FILTER";
  if (call.star) written = call.name.name + "(*)";
  throw SqlError(
      SqlState::kWrongObjectType,
      fmt::format("{} specified, but {} is not an aggregate function", written, call.name.name))
      .At(call.name.position);
}

Plan BindSeries(std::vector<Located> args, size_t position, Parameters& parameters) {
  std::vector<Signature> candidates;
  for (const TypeId type : {TypeId::kInt32, TypeId::kInt64, TypeId::kNumeric}) {
    candidates.push_back({type, type});
    candidates.push_back({type, type, type});
  }
  for (const TypeId type : {TypeId::kTimestamp, TypeId::kTimestampTz}) {
    candidates.push_back({type, type, TypeId::kInterval});
  }
  const Signature& signature =
      candidates[ChooseFunction(kSeriesFunction, candidates, TypesOf(args), position)];
  std::vector<Expr> bounds = CoerceToSignature(std::move(args), signature, parameters);
  if (bounds.size() == 2) {
    bounds.push_back(MakeCast(MakeConstant(Value::Of(TypeId::kInt32, int32_t{1})), signature[0]));
  }
  return MakeSeries(std::move(bounds[0]), std::move(bounds[1]), std::move(bounds[2]));
}

// With bounds that read no column, a series in the select list is a cross join with the input.
Expr LiftSeries(std::vector<Located> args, size_t position, const ExprSite& site) {
  if (site.calls == nullptr) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("set-returning functions are not allowed in {}", site.clause))
        .At(position);
  }
  if (site.calls->series) throw NotSupported("a second generate_series outside FROM", position);
  for (const Located& arg : args) {
    if (ReadsColumns(arg.expr)) throw NotSupported("generate_series over a column", arg.position);
  }
  const Plan& series =
      site.calls->series.emplace(BindSeries(std::move(args), position, site.context.parameters));
  site.calls->series_position = position;
  return MakeColumn(site.scope.width(), series.types[0]);
}

// A type's name may be called as a cast: date(placed).
std::optional<TypeId> AsCast(std::string_view name, std::span<const Located> args) {
  if (args.size() != 1 || BuiltinFunctions().Find(name, TypesOf(args)) != nullptr) {
    return std::nullopt;
  }
  const std::optional<TypeId> type = FindType(name);
  if (!type || !CanCast(args[0].type(), *type, CastContext::kExplicit)) return std::nullopt;
  return type;
}

Expr BindScalarCall(const ast::QualifiedName& name, std::vector<Located> args,
                    Parameters& parameters) {
  if (const std::optional<TypeId> type = AsCast(name.name, args)) {
    return CoerceExplicitly(std::move(args[0]), *type, name.position, parameters);
  }
  const ScalarFunction& function = ResolveFunction(name.name, TypesOf(args), name.position);
  return MakeCall(function, CoerceToSignature(std::move(args), function.parameters, parameters));
}

// The arguments of a call that is not an aggregate's.
std::vector<Located> BindPlainArguments(const ast::FunctionCall& call, const ast::Expr& expr,
                                        const ExprSite& site) {
  std::vector<Located> args = BindExprs(ArgumentsOf(call, expr), site);
  CheckSchemaExists(call.name);
  if (!MayBeBuiltIn(call.name)) {
    throw NoSuchFunction(Spelling(call.name), TypesOf(args), expr.position);
  }
  RefuseAggregateSyntax(call);
  return args;
}

}  // namespace

Expr BindCall(const ast::FunctionCall& call, const ast::Expr& expr, const ExprSite& site) {
  const std::string& name = call.name.name;
  const std::optional<AggregateKind> kind = FindAggregate(name);
  if (kind && MayBeBuiltIn(call.name)) return BindAggregate(*kind, call, expr, site);
  if (std::ranges::count(kUnsupportedAggregates, name) > 0) {
    throw NotSupported(fmt::format("aggregate function {}", name), expr.position);
  }
  if (BuiltinFunctions().Overloads(name).empty() &&
      std::ranges::count(kUnsupportedFunctions, name) > 0) {
    throw NotSupported(fmt::format("function {}", name), expr.position);
  }
  std::vector<Located> args = BindPlainArguments(call, expr, site);
  if (name == kSeriesFunction) return LiftSeries(std::move(args), expr.position, site);
  return BindScalarCall(call.name, std::move(args), site.context.parameters);
}

Plan BindTableFunction(const ast::Expr& expr, BindContext& context) {
  const auto& call = std::get<ast::FunctionCall>(expr.node);
  const Scope no_columns;
  const ExprSite site{context, no_columns, "functions in FROM"};
  if (call.name.name == kSeriesFunction) {
    return BindSeries(BindPlainArguments(call, expr, site), expr.position, context.parameters);
  }
  return MakeProject(MakeSingleRow(), {BindCall(call, expr, site)});
}

}  // namespace freshet
