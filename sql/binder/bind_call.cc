#include "sql/binder/bind_call.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "sql/binder/aggregate_functions.h"
#include "sql/binder/arguments.h"
#include "sql/binder/bind_aggregate.h"
#include "sql/binder/bind_window.h"
#include "sql/binder/lookup.h"
#include "sql/binder/nearest_name.h"
#include "sql/binder/overloads.h"
#include "sql/binder/set_functions.h"
#include "sql/expr/build.h"
#include "sql/functions/registry.h"
#include "sql/parser/errors.h"
#include "sql/types/array.h"

namespace freshet {
namespace {

constexpr size_t kMaxArguments = 100;  // As in PostgreSQL.

// PostgreSQL has these, so they are not misspellings.
// clang-format off
constexpr std::string_view kUnsupportedFunctions[] = {
    "current_setting", "currval", "daterange", "int4range", "int8range", "lastval", "nextval",
    "numrange", "pg_backend_pid", "pg_sleep", "plainto_tsquery", "range_agg",
    "set_config", "setval", "statement_timestamp", "to_tsquery", "to_tsvector", "tsrange",
    "tstzrange", "xmlagg"};
// clang-format on

// What does the work of a variadic function when its arguments come as one array.
struct ArrayForm {
  std::string_view function;
  TypeId document;
  std::string_view symbol;
};
constexpr ArrayForm kArrayForms[] = {
    {"json_extract_path", TypeId::kJson, "#>"},
    {"json_extract_path_text", TypeId::kJson, "#>>"},
    {"jsonb_extract_path", TypeId::kJsonb, "#>"},
    {"jsonb_extract_path_text", TypeId::kJsonb, "#>>"},
};

struct Arguments {
  std::vector<Located> values;
  std::vector<std::string_view> names;  // Of the last ones.
};

Arguments BindArguments(const ast::Expr& expr, const ExprSite& site) {
  if (expr.args.size() > kMaxArguments) {
    throw SqlError(SqlState::kTooManyArguments,
                   fmt::format("cannot pass more than {} arguments to a function", kMaxArguments))
        .At(expr.position);
  }
  Arguments args;
  for (const ast::Expr& arg : expr.args) {
    const auto* named = std::get_if<ast::NamedArgument>(&arg.node);
    if (named == nullptr && !args.names.empty()) {
      throw SqlError(SqlState::kSyntaxError, "positional argument cannot follow named argument")
          .At(ast::StartOf(arg));
    }
    if (named != nullptr && std::ranges::count(args.names, named->name) > 0) {
      throw SqlError(SqlState::kSyntaxError,
                     fmt::format("argument name \"{}\" used more than once", named->name))
          .At(arg.position);
    }
    if (named != nullptr) args.names.emplace_back(named->name);
    args.values.push_back(BindExpr(named != nullptr ? arg.args[0] : arg, site));
  }
  return args;
}

void RefuseAggregateSyntax(const ast::FunctionCall& call) {
  const ast::CallClauses& clauses = ast::ClausesOf(call);
  std::string written;
  if (clauses.filter) written = "FILTER";
  if (!clauses.order_by.empty()) written = clauses.within_group ? "WITHIN GROUP" : "ORDER BY";
  if (call.distinct) written = "DISTINCT";
  if (call.star) written = call.name.name + "(*)";
  if (written.empty()) return;
  throw SqlError(
      SqlState::kWrongObjectType,
      fmt::format("{} specified, but {} is not an aggregate function", written, call.name.name))
      .At(call.name.position);
}

bool IsCallable(std::string_view name) {
  return std::ranges::any_of(BuiltinFunctions().Overloads(name),
                             [](const ScalarFunction& function) { return !function.is_internal; });
}

// The functions whose names start with _pg_ are in information_schema, and the rest in pg_catalog.
bool NamesItsSchema(const ast::QualifiedName& name, const Catalog& catalog) {
  constexpr std::string_view kSchema = "information_schema";
  if (!name.name.starts_with("_pg_")) return MayBeBuiltIn(name);
  if (!name.schema.empty()) return name.schema == kSchema;
  return std::ranges::count(catalog.search_path(), kSchema) > 0;
}

std::set<std::string_view> CallableNames() {
  std::set<std::string_view> names;
  for (const std::string_view name : BuiltinFunctions().Names()) {
    if (IsCallable(name)) names.insert(name);
  }
  for (const AggregateFunction& aggregate : AllAggregates()) names.insert(aggregate.name);
  for (uint8_t i = 0; i < static_cast<uint8_t>(WindowFunction::kAggregate); ++i) {
    names.insert(FunctionName(WindowFunction{i}));
  }
  return names;
}

// A type's name may be called as a cast: date(placed).
std::optional<TypeId> AsCast(std::string_view name, const Arguments& args) {
  if (args.values.size() != 1 || !args.names.empty()) return std::nullopt;
  const std::optional<TypeId> type = TypeFromShortName(name);
  if (!type || *type == TypeId::kUnknown || IsPseudoType(*type)) return std::nullopt;
  if (BuiltinFunctions().FindFor(name, TypesOf(args.values)) != nullptr) return std::nullopt;
  if (!CanCast(args.values[0].type(), *type, CastContext::kExplicit)) return std::nullopt;
  return type;
}

// The items of ARRAY[...], or the elements of a constant. Nothing if only a row can tell how many.
std::optional<std::vector<Expr>> KnownElements(Expr array) {
  const auto* call = std::get_if<Call>(&array.node);
  if (call != nullptr && call->function->name == "array") return std::move(array.args);
  const Value* constant = ConstantValueOf(array);
  if (constant == nullptr || constant->is_null()) return std::nullopt;
  const Column elements =
      ElementsOf(Array{constant->Get<std::string_view>()}, ElementType(array.type));
  std::vector<Expr> items;
  items.reserve(elements.size());
  for (size_t i = 0; i < elements.size(); ++i)
    items.push_back(MakeConstant(Value::At(elements, i)));
  return items;
}

// f(a, VARIADIC array)
Expr BindVariadicCall(const ast::QualifiedName& name, std::vector<Located> args,
                      Parameters& parameters) {
  if (std::ranges::none_of(BuiltinFunctions().Overloads(name.name), &ScalarFunction::is_variadic)) {
    throw NoSuchFunction(name.name, TypesOf(args), name.position);
  }
  const auto* form = std::ranges::find(kArrayForms, name.name, &ArrayForm::function);
  if (form != std::end(kArrayForms) && args.size() == 2 &&
      CanCast(args[0].type(), form->document, CastContext::kImplicit)) {
    args[0].expr = Coerce({std::move(args[0].expr), args[0].position}, form->document, parameters);
    return ApplyOperator(form->symbol, std::move(args), name.position, parameters);
  }
  Located array = std::move(args.back());
  args.pop_back();
  if (array.type().id != TypeId::kArray) {
    throw SqlError(SqlState::kDatatypeMismatch, "VARIADIC argument must be an array")
        .At(array.position);
  }
  if (name.name == "concat" && args.empty()) args.push_back({MakeConstant(Value::Text(""))});
  if ((name.name == "concat" || name.name == "concat_ws") && args.size() == 1) {
    args.insert(args.begin(), std::move(array));
    return ApplyFunction("array_to_string", std::move(args), {}, name.position, parameters);
  }
  std::optional<std::vector<Expr>> items = KnownElements(std::move(array.expr));
  if (!items) {
    throw NotSupported(fmt::format("VARIADIC with a computed array in {}", name.name),
                       array.position);
  }
  for (Expr& item : *items) args.push_back({std::move(item), array.position});
  return ApplyFunction(name.name, std::move(args), {}, name.position, parameters);
}

bool IsBareLiteral(const Expr& expr) {
  return expr.type == TypeId::kUnknown && ConstantValueOf(expr) != nullptr;
}

Expr BindRegisteredCall(const ast::FunctionCall& call, const ast::Expr& expr,
                        const ExprSite& site) {
  const ast::QualifiedName& name = call.name;
  Parameters& parameters = site.context.parameters;
  Arguments args = BindArguments(expr, site);
  CheckSchemaExists(name, site.context.catalog);
  const std::optional<TypeId> cast = AsCast(name.name, args);
  if (!NamesItsSchema(name, site.context.catalog) || (!cast && !IsCallable(name.name))) {
    throw UnknownFunction(name, TypesOf(args.values));
  }
  RefuseAggregateSyntax(call);
  if (name.name == "pg_typeof" && args.values.size() == 1 && IsBareLiteral(args.values[0].expr))
    return MakeCall(name.name, std::move(args.values[0].expr));
  if (call.variadic) return BindVariadicCall(name, std::move(args.values), parameters);
  if (cast) return CoerceExplicitly(std::move(args.values[0]), *cast, name.position, parameters);
  return ApplyFunction(name.name, std::move(args.values), args.names, name.position, parameters);
}

bool IsRegisteredCall(const ast::FunctionCall& call, const Dialect* dialect) {
  if (ast::ClausesOf(call).over) return false;
  const std::string& name = call.name.name;
  return !MayBeBuiltIn(call.name) || (!IsAggregate(name, dialect) && !IsWindowFunction(name));
}

bool ReturnsSet(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  return call != nullptr && call->function->returns_set;
}

Expr BindAggregateOrWindowCall(const ast::FunctionCall& call, const ast::Expr& expr,
                               const ExprSite& site) {
  const ast::CallClauses& clauses = ast::ClausesOf(call);
  const std::string& name = call.name.name;
  if (clauses.over) return BindWindowCall(call, expr, site);
  // Without WITHIN GROUP, PostgreSQL's rank and its like are only window functions.
  const bool needs_over = IsAggregate(name) && IsWindowFunction(name) && !clauses.within_group;
  if (IsAggregate(name, site.context.dialect) && !needs_over) {
    return BindAggregate(call, expr, site);
  }
  throw SqlError(SqlState::kWrongObjectType,
                 fmt::format("window function {} requires an OVER clause", name))
      .At(expr.position);
}

}  // namespace

SqlError UnknownFunction(const ast::QualifiedName& name, std::span<const Type> args) {
  if (MayBeBuiltIn(name) && std::ranges::count(kUnsupportedFunctions, name.name) > 0) {
    return NotSupported(fmt::format("function {}", name.name), name.position);
  }
  NearestName nearest(name.name);
  for (const std::string_view known : CallableNames()) nearest.Consider(known, std::string(known));
  std::string hint = nearest.Hint("function");
  SqlError error = NoSuchFunction(Spelling(name), {args.begin(), args.end()}, name.position);
  if (hint.empty()) return error;
  return std::move(error).WithHint(std::move(hint));
}

Expr BindCall(const ast::FunctionCall& call, const ast::Expr& expr, const ExprSite& site) {
  if (!IsRegisteredCall(call, site.context.dialect))
    return BindAggregateOrWindowCall(call, expr, site);
  Expr bound = BindRegisteredCall(call, expr, site);
  if (!ReturnsSet(bound)) return bound;
  if (!site.conditional.empty()) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("set-returning functions are not allowed in {}", site.conditional))
        .WithHint("You might be able to move the set-returning function into a LATERAL FROM item.")
        .At(expr.position);
  }
  return LiftSetCall(std::move(bound), expr.position, site);
}

Expr BindCallInFrom(const ast::Expr& expr, const ExprSite& site) {
  const auto* call = std::get_if<ast::FunctionCall>(&expr.node);
  if (call != nullptr && IsRegisteredCall(*call, site.context.dialect))
    return BindRegisteredCall(*call, expr, site);
  return CoerceUnknownToText(BindExpr(expr, site), site.context.parameters);
}

}  // namespace freshet
