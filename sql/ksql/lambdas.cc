#include "sql/ksql/lambdas.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "sql/expr/build.h"
#include "sql/ksql/coercion.h"
#include "sql/ksql/collections.h"
#include "sql/ksql/operators.h"
#include "sql/ksql/types.h"
#include "sql/parser/ksql_expr.h"

namespace freshet::ksql {
namespace {

SqlError WrongLambdaCall(std::string_view function) {
  std::string_view forms = "(array, x => condition) or (map, (k, v) => condition)";
  if (function == "TRANSFORM")
    forms = "(array, x => value) or (map, (k, v) => key, (k, v) => value)";
  if (function == "REDUCE")
    forms = "(array, start, (s, x) => state) or (map, start, (s, k, v) => state)";
  return SqlError(SqlState::kUndefinedFunction,
                  fmt::format("function {} does not accept these parameters", function))
      .WithHint(fmt::format("It takes {}.", forms));
}

class LambdaCall {
 public:
  LambdaCall(std::string_view function, Expr collection, ExprBinder& binder)
      : function_(function),
        binder_(binder),
        is_map_(collection.type.id == TypeId::kMap),
        array_(is_map_ ? EntriesOf(std::move(collection)) : std::move(collection)) {}

  Expr Filter(const ast::Expr& lambda) && { return Rebuild(Form::kFilter, BindBody(lambda)); }

  Expr Transform(std::span<const ast::Expr> lambdas) && {
    Expr first = BindBody(lambdas[0]);
    if (!is_map_) return Rebuild(Form::kTransform, std::move(first));
    return Rebuild(Form::kTransform, MakeRecord(ExprList(std::move(first), BindBody(lambdas[1]))));
  }

  // A NULL collection gives the start, and a NULL start gives NULL.
  Expr Reduce(Expr start, const ast::Expr& lambda) && {
    const Type state = start.type;
    if (state.id == TypeId::kUnknown) throw WrongLambdaCall(function_);
    Expr next = BindBody(lambda, state);
    const bool would_round = state.id == TypeId::kNumeric && ShapeOf(state) && ShapeOf(next.type) &&
                             ShapeOf(next.type)->scale > ShapeOf(state)->scale;
    if (!IsAssignable(next.type, state) || would_round) {
      throw SqlError(SqlState::kDatatypeMismatch,
                     fmt::format("lambda of REDUCE gives {}, but its start is {}",
                                 KsqlTypeName(next.type), KsqlTypeName(state)));
    }
    Expr empty = MakeConstant(Value::Of(array_.type, std::string_view()));
    Expr elements = MakeForm(Form::kCoalesce, ExprList(std::move(array_), std::move(empty)));
    const bool may_be_null = ConstantValueOf(start) == nullptr || ConstantValueOf(start)->is_null();
    Expr reduced =
        MakeForm(Form::kReduce, ExprList(std::move(elements), RequirePresent(std::move(start)),
                                         Coerce(std::move(next), state)));
    return may_be_null ? binder_.Contain(std::move(reduced)) : std::move(reduced);
  }

 private:
  Expr BindBody(const ast::Expr& lambda, std::optional<Type> state = std::nullopt) {
    const Type element = ElementType(array_.type);
    std::vector<ExprBinder::LambdaParameter> parameters;
    if (state) parameters.push_back({.variable = 1, .variable_type = *state});
    if (is_map_) {
      for (const size_t field : {0U, 1U})
        parameters.push_back({.variable = 0, .variable_type = element, .field = field});
    } else {
      parameters.push_back({.variable = 0, .variable_type = element});
    }
    if (lambda.args.size() != parameters.size() + 1)
      throw WrongLambdaCall(function_).At(lambda.position);
    for (size_t i = 0; i < parameters.size(); ++i)
      parameters[i].name = std::get<ast::NamedArgument>(lambda.args[i].node).name;

    const int32_t variables = state ? 2 : 1;
    binder_.EnterLambda(parameters, variables);
    Expr body = function_ == "FILTER" ? binder_.BindTruth(lambda.args.back(), "FILTER's lambda")
                                      : binder_.BindOperand(lambda.args.back());
    binder_.LeaveLambda(parameters, variables);
    if (body.type.id != TypeId::kUnknown) return body;
    throw SqlError(SqlState::kIndeterminateDatatype,
                   "cannot determine the type of a lambda that gives NULL")
        .At(lambda.position);
  }

  Expr Rebuild(Form form, Expr body) {
    Expr result = MakeForm(form, ExprList(std::move(array_), std::move(body)));
    if (!is_map_) return result;
    const std::span<const RecordField> entry = RecordFields(ElementType(result.type));
    return MakeTypedCall("ksql_map_of_entries", MapType(entry[0].type, entry[1].type),
                         ExprList(std::move(result)));
  }

  std::string_view function_;
  ExprBinder& binder_;
  bool is_map_;
  Expr array_;
};

}  // namespace

bool TakesLambdas(std::string_view function) {
  return function == "FILTER" || function == "TRANSFORM" || function == "REDUCE";
}

bool IsLambda(const ast::Expr& expr) {
  const auto* node = std::get_if<ast::Operator>(&expr.node);
  return node != nullptr && node->symbol == kLambdaSymbol;
}

Expr BindLambdaCall(std::string_view function, std::vector<Expr> values,
                    std::span<const ast::Expr> lambdas, ExprBinder& binder) {
  if (values.size() != (function == "REDUCE" ? 2U : 1U)) throw WrongLambdaCall(function);
  const TypeId over = values[0].type.id;
  const size_t lambda_count = function == "TRANSFORM" && over == TypeId::kMap ? 2 : 1;
  if ((over != TypeId::kArray && over != TypeId::kMap) || lambdas.size() != lambda_count ||
      !std::ranges::all_of(lambdas, IsLambda))
    throw WrongLambdaCall(function);

  LambdaCall call(function, std::move(values[0]), binder);
  if (function == "FILTER") return std::move(call).Filter(lambdas[0]);
  if (function == "TRANSFORM") return std::move(call).Transform(lambdas);
  return std::move(call).Reduce(std::move(values[1]), lambdas[0]);
}

}  // namespace freshet::ksql
