#include "sql/flink/function_call.h"

#include <fmt/core.h>

#include <optional>
#include <string>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/flink/casts.h"
#include "sql/functions/flink_types.h"
#include "sql/functions/registry.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

// How far an argument is from its parameter. Nothing if it is not converted unasked.
std::optional<int> ConversionCost(Type from, Type to) {
  if (from.id == to.id) return 0;
  if (from.id == TypeId::kUnknown) return to.id == TypeId::kText ? 0 : 1;
  bool converts = false;
  if (to.id == TypeId::kText) converts = IsCharacterString(from) || IsForeignToFlink(from);
  if (IntegerBits(to) != 0) converts = IntegerBits(from) != 0;
  if (to.id == TypeId::kNumeric || to.id == TypeId::kFloat64) converts = IsNumber(from);
  if (to.id == TypeId::kTimestamp) converts = IsPointInTime(from);
  return converts ? std::optional(1) : std::nullopt;
}

std::optional<int> OverloadCost(const ScalarFunction& function, std::span<const Type> args) {
  const std::vector<Type>& parameters = function.parameters;
  if (args.size() > parameters.size() || args.size() + function.defaults.size() < parameters.size())
    return std::nullopt;
  int total = 0;
  for (size_t i = 0; i < args.size(); ++i) {
    const std::optional<int> cost = ConversionCost(args[i], parameters[i]);
    // PostgreSQL's functions of char(n) ignore its padding.
    if (!cost || parameters[i].id == TypeId::kChar) return std::nullopt;
    total += *cost;
  }
  return total;
}

}  // namespace

FlinkCall::FlinkCall(const ast::FunctionCall& call, const ast::Expr& expr, const ExprSite& site)
    : name_(call.name), context_(site.context), args_(BindExprs(expr.args, site)) {
  for (const Located& arg : args_) types_.push_back(arg.expr.type);
}

std::vector<Located> FlinkCall::TakeFrom(size_t first) {
  std::vector<Located> rest;
  for (size_t i = first; i < size(); ++i) rest.push_back(Take(i));
  return rest;
}

Expr FlinkCall::Take(size_t index, Type to) {
  if (!ConversionCost(TypeOf(index), to)) throw Mismatch();
  if (args_[index].type() == to) return std::move(args_[index].expr);
  return FlinkConvert(Take(index), to, context_);
}

Value FlinkCall::TakeConstant(size_t index, Type type) {
  const size_t position = args_[index].position;
  const Expr folded = FoldConstants(Take(index, type));
  const Value* value = ConstantValueOf(folded);
  if (value != nullptr && !value->is_null()) return *value;
  throw SqlError(SqlState::kInvalidParameterValue,
                 fmt::format("argument {} of {} must be a constant", index + 1, name()))
      .At(position);
}

Expr FlinkCall::Apply(std::string_view registered_name) {
  const ScalarFunction* best = nullptr;
  int least_cost = 0;
  for (const ScalarFunction& function : BuiltinFunctions().Overloads(registered_name)) {
    const std::optional<int> cost = OverloadCost(function, types_);
    if (!cost || (best != nullptr && *cost >= least_cost)) continue;
    best = &function;
    least_cost = *cost;
  }
  if (best == nullptr) throw Mismatch();
  const std::vector<Type>& parameters = best->parameters;
  std::vector<Expr> args;
  args.reserve(parameters.size());
  for (size_t i = 0; i < size(); ++i) args.push_back(Take(i, parameters[i]));
  for (const std::string& text : std::span(best->defaults).last(parameters.size() - size()))
    args.push_back(MakeConstant(ParseText(text, parameters[args.size()])));
  return MakeCall(*best, std::move(args));
}

SqlError FlinkCall::Mismatch() const {
  std::string listed;
  for (const Type type : types_) listed += (listed.empty() ? "" : ", ") + FlinkTypeName(type);
  return SqlError(SqlState::kUndefinedFunction,
                  fmt::format("function {}({}) does not exist", name(), listed))
      .WithHint("You might need to add explicit type casts.")
      .At(position());
}

}  // namespace freshet
