#include "sql/flink/calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "sql/binder/bind_call.h"
#include "sql/binder/lookup.h"
#include "sql/expr/build.h"
#include "sql/flink/casts.h"
#include "sql/flink/function_call.h"
#include "sql/flink/literals.h"
#include "sql/flink/special_forms.h"
#include "sql/functions/flink_types.h"
#include "sql/functions/registry.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

// Flink's functions that mean what one of PostgreSQL's does, and its name there.
constexpr std::pair<std::string_view, std::string_view> kSharedFunctions[] = {
    {"atan", "atan"},
    {"atan2", "atan2"},
    {"btrim", "btrim"},
    {"char_length", "length"},
    {"character_length", "length"},
    {"initcap", "initcap"},
    {"like_escape", "like_escape"},
    {"ltrim", "ltrim"},
    {"md5", "md5"},
    {"pi", "pi"},
    {"position", "position"},
    {"radians", "radians"},
    {"repeat", "repeat"},
    {"reverse", "reverse"},
    {"rtrim", "rtrim"},
    {"tanh", "tanh"},
};

// Flink has these, so they are neither misspellings nor PostgreSQL's.
// clang-format off
constexpr std::string_view kMissingFunctions[] = {
    "current_watermark", "hash_code", "object_of", "object_update", "parse_json", "source_watermark",
    "try_parse_json"};
// clang-format on

Expr If(FlinkCall& call) {
  Expr condition = call.Take(0, TypeId::kBool);
  std::vector<Expr> args = CoerceToCommonType(call.TakeFrom(1), "IF", call.context());
  args.insert(args.begin(), std::move(condition));
  return MakeForm(Form::kCase, std::move(args));
}

Expr IfNull(FlinkCall& call) {
  return MakeForm(Form::kCoalesce, CoerceToCommonType(call.TakeFrom(0), "IFNULL", call.context()));
}

Expr TypeOf(FlinkCall& call) { return TextLiteral(FlinkTypeName(call.TypeOf(0))); }

constexpr FlinkFunction kGeneralFunctions[] = {
    {"if", 3, 3, If}, {"ifnull", 2, 2, IfNull}, {"typeof", 1, 1, TypeOf}};

const FlinkFunction* FindFunction(std::string_view name) {
  for (const std::span<const FlinkFunction> family :
       {std::span<const FlinkFunction>(kGeneralFunctions), FlinkCollectionFunctions(),
        FlinkJsonFunctions(), FlinkNumberFunctions(), FlinkStringFunctions(),
        FlinkTimeFunctions()}) {
    const auto found = std::ranges::find(family, name, &FlinkFunction::name);
    if (found != family.end()) return &*found;
  }
  return nullptr;
}

// Empty if there is none.
std::string RegisteredName(std::string_view name) {
  for (const auto& [own, shared] : kSharedFunctions) {
    if (own == name) return std::string(shared);
  }
  const std::string own = fmt::format("flink.{}", name);
  return BuiltinFunctions().Overloads(own).empty() ? "" : own;
}

// The value keeps its precision and scale.
Expr BindShift(const ast::FunctionCall& call, const ast::Expr& expr, const ExprSite& site) {
  Expr shifted = BindCall(call, expr, site);
  const Type type = shifted.args.at(0).type;
  return MakeCast(std::move(shifted), type);
}

}  // namespace

std::optional<Expr> BindFlinkCall(const ast::FunctionCall& call, const ast::Expr& expr,
                                  const ExprSite& site) {
  const std::string& name = call.name.name;
  if (!MayBeBuiltIn(call.name)) return std::nullopt;
  if (name == "lag" || name == "lead") return BindShift(call, expr, site);
  if (name == "try_cast" && expr.args.size() == 1 &&
      std::holds_alternative<ast::Cast>(expr.args[0].node))
    return BindFlinkCast(expr.args[0], OnFailure::kNull, site);
  if (std::ranges::count(kMissingFunctions, name) > 0)
    throw NotSupported(fmt::format("function {}", name), call.name.position);

  const FlinkFunction* function = FindFunction(name);
  const std::string registered = RegisteredName(name);
  if (function == nullptr && registered.empty()) return std::nullopt;
  if (call.star || call.distinct || call.variadic || call.clauses != nullptr) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("{} is not an aggregate or a window function", name))
        .At(call.name.position);
  }
  FlinkCall bound(call, expr, site);
  if (function == nullptr) return bound.Apply(registered);
  if (bound.size() < function->least_arguments || bound.size() > function->most_arguments)
    throw bound.Mismatch();
  return function->bind(bound);
}

}  // namespace freshet
