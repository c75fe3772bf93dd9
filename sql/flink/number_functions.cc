// Types Flink's functions of numbers whose result depends on their argument's type.

#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/flink/casts.h"
#include "sql/flink/function_call.h"
#include "sql/flink/literals.h"
#include "sql/flink/operators.h"
#include "sql/flink/types.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

Expr TakeNumber(FlinkCall& call, size_t index) {
  const Type type = call.TypeOf(index);
  if (type.id == TypeId::kUnknown) return call.Take(index, TypeId::kInt32);
  if (!IsNumber(type)) throw call.Mismatch();
  return call.Take(index).expr;
}

// The type in which the kernels compute with it.
Expr Widened(Expr number) {
  if (number.type.id == TypeId::kNumeric) return number;
  const Type wide = IsFloat(number.type) ? TypeId::kFloat64 : TypeId::kNumeric;
  return MakeCast(std::move(number), wide);
}

Expr Narrowed(Expr number, Type type) {
  return FlinkConvert(std::move(number), type, {}, OnFailure::kNull);
}

Expr AbsoluteValue(FlinkCall& call) {
  Expr value = TakeNumber(call, 0);
  const Type type = value.type;
  if (IntegerBits(type) == 0) return MakeCallAs(type, "abs", ExprList(std::move(value)));
  if (type.id == TypeId::kInt16) value = MakeCast(std::move(value), TypeId::kInt32);
  return Narrowed(MakeCall("flink_abs", std::move(value)), type);
}

Expr Signum(FlinkCall& call) {
  Expr value = TakeNumber(call, 0);
  const Type type = value.type;
  return Narrowed(MakeCall("sign", Widened(std::move(value))), type);
}

Expr Remainder(FlinkCall& call) {
  Expr dividend = TakeNumber(call, 0);
  return FlinkArithmetic("%", std::move(dividend), TakeNumber(call, 1));
}

Expr FloorOrCeil(FlinkCall& call) {
  if (call.size() == 2) return RoundFlinkTime(call);
  Expr value = TakeNumber(call, 0);
  Type type = value.type;
  if (IntegerBits(type) != 0) return value;
  if (const std::optional<DecimalShape> shape = DecimalShapeOf(type))
    type = NumericType(shape->precision, 0);
  return Narrowed(MakeCall(call.name(), Widened(std::move(value))), type);
}

Type RoundedType(Type type, const Expr& decimals) {
  if (type.id != TypeId::kNumeric) return type;
  const std::optional<DecimalShape> shape = DecimalShapeOf(type);
  const Value* constant = ConstantValueOf(decimals);
  if (!shape) return TypeId::kNumeric;
  if (constant == nullptr || constant->Get<int32_t>() >= shape->scale) return type;
  const int32_t scale = std::max(constant->Get<int32_t>(), 0);
  return NumericType(std::min(shape->whole() + 1 + scale, kMaxDecimalPrecision), scale);
}

Expr RoundOrTruncate(FlinkCall& call) {
  Expr value = TakeNumber(call, 0);
  Expr decimals = call.size() == 2 ? FoldConstants(call.Take(1, TypeId::kInt32)) : IntLiteral(0);
  const Type type = RoundedType(value.type, decimals);
  Expr cut = MakeCall("flink_round", ExprList(Widened(std::move(value)), std::move(decimals),
                                              MakeBool(call.name() == "round")));
  if (type.id == TypeId::kNumeric) cut.type = type;
  return Narrowed(std::move(cut), type);
}

Expr RandomNumber(FlinkCall& call) {
  const bool is_integer = call.name() == "rand_integer";
  if (call.size() > (is_integer ? 1 : 0))
    throw NotSupported("a seed for random numbers", call.position());
  Expr fraction = MakeCall("flink_random", std::vector<Expr>());
  if (!is_integer) return fraction;
  return Narrowed(FlinkArithmetic("*", std::move(fraction), call.Take(0, TypeId::kInt32)),
                  TypeId::kInt32);
}

constexpr FlinkFunction kNumberFunctions[] = {
    {"abs", 1, 1, AbsoluteValue},        {"ceil", 1, 2, FloorOrCeil},
    {"floor", 1, 2, FloorOrCeil},        {"mod", 2, 2, Remainder},
    {"rand", 0, 1, RandomNumber},        {"rand_integer", 1, 2, RandomNumber},
    {"round", 1, 2, RoundOrTruncate},    {"sign", 1, 1, Signum},
    {"truncate", 1, 2, RoundOrTruncate},
};

}  // namespace

std::span<const FlinkFunction> FlinkNumberFunctions() { return kNumberFunctions; }

}  // namespace freshet
