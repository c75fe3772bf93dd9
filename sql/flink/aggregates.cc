#include "sql/flink/aggregates.h"

#include <algorithm>
#include <utility>

#include "sql/expr/build.h"
#include "sql/flink/casts.h"
#include "sql/flink/function_call.h"
#include "sql/flink/literals.h"
#include "sql/flink/operators.h"
#include "sql/flink/types.h"

namespace freshet {
namespace {

using Signatures = std::vector<Signature>;

Signatures OneNumber(const Signature& args) {
  if (args.size() != 1 || !IsNumber(args[0])) return {};
  return {args};
}

Signatures OneValue(const Signature& args) {
  if (args.size() != 1) return {};
  return {{WithTextForUnknown(args[0])}};
}

Signatures OneComparable(const Signature& args) {
  return args.size() == 1 && IsComparable(args[0]) ? OneValue(args) : Signatures();
}

Signatures OneOrTwoStrings(const Signature& /*args*/) {
  return {{TypeId::kText}, {TypeId::kText, TypeId::kText}};
}

// The keyword of ON NULL, any keys, and a value.
template <size_t kKeys>
Signatures JsonMember(const Signature& args) {
  if (args.size() != kKeys + 2) return {};
  Signature types(kKeys + 1, TypeId::kText);
  types.push_back(WithTextForUnknown(args.back()));
  return {types};
}

Signatures NumberAndFraction(const Signature& /*args*/) {
  return {{TypeId::kFloat64, TypeId::kFloat64}, {TypeId::kFloat64, ArrayType(TypeId::kFloat64)}};
}

// An integer wraps around, and a decimal that overflows is NULL.
Expr FittedTo(Type type, Expr value) {
  return FlinkConvert(std::move(value), type, {}, OnFailure::kNull);
}

// With 38 digits, of which at least `least_scale` are decimals. Other types stay as they are.
Type WidestDecimal(Type type, int32_t least_scale) {
  if (type.id != TypeId::kNumeric) return type;
  const std::optional<DecimalShape> shape = DecimalShapeOf(type);
  if (!shape) return TypeId::kNumeric;
  return NumericType(kMaxDecimalPrecision, std::max(shape->scale, least_scale));
}

Type MeanType(Type type) { return WidestDecimal(type, 6); }

Expr SumOf(AggregateRecipe& recipe, Expr value) {
  const Type type = WidestDecimal(value.type, 0);
  return FittedTo(type, recipe.Add(AggregateKind::kSum, std::move(value)));
}

Expr Sum(AggregateRecipe& recipe) { return SumOf(recipe, recipe.Argument(0)); }

// A sum is NULL whenever its count is 0, so this never divides by that.
Expr Average(AggregateRecipe& recipe) {
  const Expr value = recipe.Argument(0);
  const Type type = MeanType(value.type);
  if (IsFloat(type) || type == TypeId::kNumeric)
    return FittedTo(type, recipe.Add(AggregateKind::kAvg, value));
  Expr sum = recipe.Add(AggregateKind::kSum, value);
  Expr count = recipe.Add(AggregateKind::kCount, value);
  if (type.id != TypeId::kNumeric) {
    return FittedTo(
        type, MakeCall("flink_divide", FittedTo(TypeId::kInt64, std::move(sum)), std::move(count)));
  }
  return MakeCallAs(type, "flink_divide",
                    ExprList(std::move(sum), MakeCast(std::move(count), TypeId::kNumeric)));
}

// (sum of squares - sum * sum / count) / degrees of freedom. With integers both divisions truncate,
// as Flink's do, but nothing overflows on the way.
Expr UnfittedVariance(AggregateRecipe& recipe, bool is_sample) {
  const Type given = recipe.Argument(0).type;
  const Type wide = IsFloat(given) ? TypeId::kFloat64 : TypeId::kNumeric;
  const auto apply = [&](std::string_view symbol, Expr left, Expr right) {
    if (symbol == "/" && IntegerBits(given) != 0)
      return MakeCall("div", std::move(left), std::move(right));
    return FlinkArithmetic(symbol, std::move(left), std::move(right));
  };
  const Expr value = MakeCast(recipe.Argument(0), wide);
  const Expr sum = recipe.Add(AggregateKind::kSum, value);
  const Expr count = recipe.Add(AggregateKind::kCount, value);
  Expr squares = recipe.Add(AggregateKind::kSum, apply("*", value, value));
  Expr spread =
      apply("-", std::move(squares), apply("/", apply("*", sum, sum), MakeCast(count, wide)));
  const auto bigint = [](int64_t number) {
    return MakeConstant(Value::Of(TypeId::kInt64, number));
  };
  Expr freedom = MakeForm(Form::kNullIf,
                          ExprList(is_sample ? MakeCall("-", count, bigint(1)) : count, bigint(0)));
  return apply("/", std::move(spread), MakeCast(std::move(freedom), wide));
}

template <bool kIsSample>
Expr Variance(AggregateRecipe& recipe) {
  return FittedTo(MeanType(recipe.Argument(0).type), UnfittedVariance(recipe, kIsSample));
}

template <bool kIsSample>
Expr Deviation(AggregateRecipe& recipe) {
  Expr variance = MakeCast(UnfittedVariance(recipe, kIsSample), TypeId::kFloat64);
  return FittedTo(MeanType(recipe.Argument(0).type), MakeCall("flink.sqrt", std::move(variance)));
}

template <AggregateKind kKind>
Expr Extreme(AggregateRecipe& recipe) {
  const Expr value = recipe.Argument(0);
  return MakeCast(recipe.Add(kKind, value), value.type);
}

// The extreme among pairs of a place and a value, so that append-only input keeps only one.
template <AggregateKind kKind>
Expr ValueAtEnd(AggregateRecipe& recipe) {
  const Expr value = recipe.Argument(0);
  Expr pair = MakeRecord(ExprList(recipe.Sequence(/*is_needed=*/true), value));
  return MakeField(recipe.Add(kKind, OnlyWhere(MakeNot(MakeIsNull(value)), std::move(pair))), 1);
}

Expr InSequence(AggregateRecipe& recipe, Expr value) {
  const Type type = ArrayType(value.type);
  Expr values = recipe.Add({.kind = AggregateKind::kCollect,
                            .argument = std::move(value),
                            .order = {{recipe.Sequence(), SortOrder()}}});
  if (!recipe.is_distinct()) return MakeCast(std::move(values), type);
  return MakeCallAs(type, "flink_array_distinct", ExprList(std::move(values)));
}

Expr ArrayAgg(AggregateRecipe& recipe) { return InSequence(recipe, recipe.Argument(0)); }

Expr ListAgg(AggregateRecipe& recipe) {
  Expr separator = recipe.argument_count() == 2 ? recipe.Argument(1) : TextLiteral(",");
  Expr pair = MakeRecord(ExprList(recipe.Argument(0), std::move(separator)));
  return MakeCall("join_values", InSequence(recipe, std::move(pair)));
}

Expr Collect(AggregateRecipe& recipe) {
  const Expr value = recipe.Argument(0);
  return MakeCallAs(MultisetType(value.type), "flink_tally",
                    ExprList(recipe.Add(AggregateKind::kCollect, value)));
}

// Of the last argument. NULL stays NULL, to be left out, under ABSENT ON NULL.
Expr LastAsJson(const AggregateRecipe& recipe) {
  const auto last = static_cast<uint32_t>(recipe.argument_count() - 1);
  Expr json = recipe.Argument(last);
  if (!BuildsJson(recipe.DefinitionOf(last))) json = MakeCall("flink_to_json", std::move(json));
  Expr if_null =
      OnlyWhere(MakeCall("=", recipe.Argument(0), TextLiteral("null")), TextLiteral("null"));
  return MakeForm(Form::kCoalesce, ExprList(std::move(json), std::move(if_null)));
}

Expr JsonArrayAgg(AggregateRecipe& recipe) {
  return MakeCall("flink_json_array", InSequence(recipe, LastAsJson(recipe)));
}

Expr JsonObjectAgg(AggregateRecipe& recipe) {
  Expr pair = MakeRecord(ExprList(recipe.Argument(1), LastAsJson(recipe)));
  return MakeCall("flink_json_object", recipe.Add(AggregateKind::kCollect, std::move(pair)),
                  MakeBool(true));
}

// The fraction is the same in every row, so its greatest is itself.
Expr Percentile(AggregateRecipe& recipe) {
  const Expr value = recipe.Argument(0);
  Expr sorted = recipe.Add(
      {.kind = AggregateKind::kCollect, .argument = value, .order = {{value, SortOrder()}}});
  return MakeCall("continuous_percentile", std::move(sorted),
                  recipe.Add(AggregateKind::kMax, recipe.Argument(1)));
}

constexpr AggregateInput kInSequence = AggregateInput::kRowsInSequence;

constexpr AggregateFunction kFlinkAggregates[] = {
    {"array_agg", OneValue, ArrayAgg, kInSequence},
    {"avg", OneNumber, Average},
    {"collect", OneComparable, Collect},
    {"first_value", OneValue, ValueAtEnd<AggregateKind::kMin>, kInSequence},
    {"json_arrayagg", JsonMember<0>, JsonArrayAgg, kInSequence},
    {"json_objectagg", JsonMember<1>, JsonObjectAgg},
    {"last_value", OneValue, ValueAtEnd<AggregateKind::kMax>, kInSequence},
    {"listagg", OneOrTwoStrings, ListAgg, kInSequence},
    {"max", OneComparable, Extreme<AggregateKind::kMax>},
    {"min", OneComparable, Extreme<AggregateKind::kMin>},
    {"percentile", NumberAndFraction, Percentile},
    {"stddev", OneNumber, Deviation<true>},
    {"stddev_pop", OneNumber, Deviation<false>},
    {"stddev_samp", OneNumber, Deviation<true>},
    {"sum", OneNumber, Sum},
    {"var_pop", OneNumber, Variance<false>},
    {"var_samp", OneNumber, Variance<true>},
    {"variance", OneNumber, Variance<true>},
};

}  // namespace

const AggregateFunction* FindFlinkAggregate(std::string_view name) {
  const auto* found = std::ranges::find(kFlinkAggregates, name, &AggregateFunction::name);
  return found == std::end(kFlinkAggregates) ? FindAggregate(name) : found;
}

}  // namespace freshet
