#include "sql/binder/aggregate_functions.h"

#include <algorithm>
#include <initializer_list>

#include "sql/expr/build.h"

namespace freshet {
namespace {

using enum AggregateKind;
using enum TypeId;
using Signatures = std::vector<Signature>;

template <TypeId... kTypes>
Signatures OneOf(const Signature& /*args*/) {
  return {Signature{kTypes}...};
}

constexpr auto kBoolean = OneOf<kBool>;
constexpr auto kIntegers = OneOf<kInt16, kInt32, kInt64>;
constexpr auto kNumbers = OneOf<kInt16, kInt32, kInt64, kFloat32, kFloat64, kNumeric>;
constexpr auto kSummable = OneOf<kInt16, kInt32, kInt64, kFloat32, kFloat64, kNumeric, kInterval>;

Signatures TwoFloats(const Signature& /*args*/) { return {{kFloat64, kFloat64}}; }

Signatures TwoStrings(const Signature& /*args*/) { return {{kText, kText}, {kBytea, kBytea}}; }

// Any types, with an unknown one as text.
template <size_t kArity>
Signatures Anything(const Signature& args) {
  if (args.size() != kArity) return {};
  Signature types = args;
  std::ranges::replace(types, Type(kUnknown), Type(kText));
  return {types};
}

Signatures Countable(const Signature& args) {
  return args.empty() ? Signatures(1) : Anything<1>(args);
}

Signatures AnyElement(const Signature& args) {
  if (args.size() != 1) return {};
  if (args[0].id == kUnknown) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   "could not determine polymorphic type because input has type unknown");
  }
  return {args};
}

// PostgreSQL has one array_agg for arrays and one for the rest, so an unknown type suits both.
Signatures ElementOrArray(const Signature& args) {
  if (args == Signature{kUnknown}) return {{kBool}, {ArrayType(kBool)}};
  return AnyElement(args);
}

Signatures Ordered(const Signature& args) {
  if (args.size() == 1 && (args[0].id == kArray || args[0].id == kEnum)) return {args};
  return OneOf<kInt16, kInt32, kInt64, kFloat32, kFloat64, kNumeric, kText, kChar, kDate, kTime,
               kTimestamp, kTimestampTz, kInterval, kOid, kInet>(args);
}

Signatures FractionOf(std::initializer_list<Type> sorted_types) {
  Signatures signatures;
  for (const Type sorted : sorted_types) {
    signatures.push_back({kFloat64, sorted});
    if (sorted.id != kArray) signatures.push_back({ArrayType(kFloat64), sorted});
  }
  return signatures;
}

Signatures Interpolable(const Signature& /*args*/) { return FractionOf({kFloat64, kInterval}); }

Signatures FractionOfAny(const Signature& args) {
  if (args.size() != 2) return {};
  return FractionOf({AnyElement({args[1]})[0][0]});
}

// Two rows, whose columns are pairwise of one type.
Signatures TwoRows(const Signature& args) {
  if (args.empty() || args.size() % 2 != 0) return {};
  const size_t width = args.size() / 2;
  Signature types = args;
  for (size_t i = 0; i < width; ++i) {
    const std::optional<Type> common = CommonType(args[i], args[width + i]);
    if (!common) return {};
    const bool is_text = common->id == kUnknown || common->id == kVarchar;
    types[i] = types[width + i] = is_text ? kText : *common;
  }
  return {types};
}

Expr Bigint(int64_t value) { return MakeConstant(Value::Of(kInt64, value)); }

template <AggregateKind kKind>
Expr Primitive(AggregateRecipe& recipe) {
  return recipe.Add(kKind, recipe.Argument(0));
}

Expr Count(AggregateRecipe& recipe) {
  return recipe.argument_count() == 0 ? recipe.Add(kCountRows, std::nullopt)
                                      : Primitive<kCount>(recipe);
}

// NULL if there are no values.
Expr AnyTrue(AggregateRecipe& recipe, Expr value) {
  return MakeCall(">", recipe.Add(kSum, MakeCast(std::move(value), kInt32)), Bigint(0));
}

Expr BoolOr(AggregateRecipe& recipe) { return AnyTrue(recipe, recipe.Argument(0)); }

Expr BoolAnd(AggregateRecipe& recipe) {
  return MakeNot(AnyTrue(recipe, MakeNot(recipe.Argument(0))));
}

enum class Of : uint8_t { kPopulation, kSample };

Expr DegreesOfFreedom(Expr count, Of of) {
  return of == Of::kSample ? MakeCall("-", std::move(count), Bigint(1)) : count;
}

Expr Comoment(AggregateRecipe& recipe, Expr x, Expr y) {
  return recipe.Add(kComoment, MakeCall("float_pair", std::move(x), std::move(y)));
}

Expr MeanOf(Expr comoment, Expr count, Of of) {
  return MakeCall("ratio", std::move(comoment),
                  MakeCast(DegreesOfFreedom(std::move(count), of), kFloat64));
}

template <Of kOf>
Expr Variance(AggregateRecipe& recipe) {
  const Expr value = recipe.Argument(0);
  const Expr count = recipe.Add(kCount, value);
  if (value.type.id == kFloat32 || value.type.id == kFloat64) {
    const Expr wide = MakeCast(value, kFloat64);
    return MeanOf(Comoment(recipe, wide, wide), count, kOf);
  }
  const Expr exact = MakeCast(value, kNumeric);
  return MakeCall("variance_of_sums", {count, DegreesOfFreedom(count, kOf), recipe.Add(kSum, exact),
                                       recipe.Add(kSum, MakeCall("*", exact, exact))});
}

template <Of kOf>
Expr Deviation(AggregateRecipe& recipe) {
  const Expr variance = Variance<kOf>(recipe);
  Expr root = MakeCall("sqrt", variance);
  return variance.type.id == kNumeric ? MakeCall("deviation", variance, std::move(root)) : root;
}

// The aggregates of (y, x) take only the rows that have both.
constexpr uint32_t kY = 0;
constexpr uint32_t kX = 1;

template <uint32_t kAxis>
Expr Paired(const AggregateRecipe& recipe) {
  return OnlyWhere(MakeNot(MakeIsNull(recipe.Argument(1 - kAxis))), recipe.Argument(kAxis));
}

template <AggregateKind kKind, uint32_t kAxis>
Expr OfPaired(AggregateRecipe& recipe) {
  return recipe.Add(kKind, Paired<kAxis>(recipe));
}

template <uint32_t kAxis>
Expr Squares(AggregateRecipe& recipe) {
  return Comoment(recipe, Paired<kAxis>(recipe), recipe.Argument(kAxis));
}

Expr Products(AggregateRecipe& recipe) {
  return Comoment(recipe, recipe.Argument(kX), recipe.Argument(kY));
}

template <Of kOf>
Expr Covariance(AggregateRecipe& recipe) {
  Expr products = Products(recipe);
  return MeanOf(std::move(products), OfPaired<kCount, kX>(recipe), kOf);
}

Expr Correlation(AggregateRecipe& recipe) {
  return MakeCall("correlation", {Squares<kX>(recipe), Squares<kY>(recipe), Products(recipe)});
}

Expr Determination(AggregateRecipe& recipe) {
  return MakeCall("determination", {Squares<kX>(recipe), Squares<kY>(recipe), Products(recipe)});
}

Expr Slope(AggregateRecipe& recipe) {
  return MakeCall("ratio", std::vector{Products(recipe), Squares<kX>(recipe)});
}

Expr Intercept(AggregateRecipe& recipe) {
  return MakeCall("intercept",
                  {MakeCast(OfPaired<kCount, kX>(recipe), kFloat64), OfPaired<kSum, kX>(recipe),
                   OfPaired<kSum, kY>(recipe), Squares<kX>(recipe), Products(recipe)});
}

// The extreme among pairs of a frequency and a value, so that a tie goes to the first in the order.
Expr Mode(AggregateRecipe& recipe) {
  const bool is_descending = recipe.orders()[0].descending;
  const Expr frequency = MakeColumn(1, kInt64);
  const Expr rank = is_descending ? frequency : MakeCall("-", frequency);
  Expr pair =
      OnlyWhere(MakeCall(">", frequency, Bigint(0)), MakeRecord({rank, recipe.Argument(0)}));
  return MakeField(recipe.Add({.kind = is_descending ? kMax : kMin,
                               .argument = std::move(pair),
                               .distinct = true,
                               .reads_frequency = true}),
                   1);
}

// The place of the imagined row from 1, if it comes before or after the rows that tie with it.
Expr PlaceOfImagined(AggregateRecipe& recipe, bool follows_ties) {
  const auto width = static_cast<uint32_t>(recipe.orders().size());
  std::vector<Expr> precedes;
  for (uint32_t i = 0; i < width; ++i) {
    const SortOrder order = recipe.orders()[i];
    const Expr imagined = recipe.Argument(i);
    const Expr value = recipe.Argument(width + i);
    precedes.push_back(MakeNot(MakeForm(Form::kNotDistinct, {value, imagined})));
    precedes.push_back(
        MakeForm(Form::kCoalesce, {MakeCall(order.descending ? ">" : "<", value, imagined),
                                   MakeIsNull(order.nulls_first ? value : imagined)}));
  }
  precedes.push_back(MakeBool(follows_ties));
  Expr counted = OnlyWhere(MakeForm(Form::kCase, std::move(precedes)), MakeBool(true));
  return MakeCall("+", recipe.Add(kCount, std::move(counted)), Bigint(1));
}

Expr Rank(AggregateRecipe& recipe) { return PlaceOfImagined(recipe, /*follows_ties=*/false); }

Expr DenseRank(AggregateRecipe& recipe) {
  Expr rank = Rank(recipe);
  recipe.MakeDistinct();
  return rank;
}

Expr Share(Expr part, Expr whole) {
  return MakeCall("ratio", MakeCast(std::move(part), kFloat64),
                  MakeCast(std::move(whole), kFloat64));
}

Expr PercentRank(AggregateRecipe& recipe) {
  Expr before = MakeCall("-", Rank(recipe), Bigint(1));
  return MakeForm(Form::kCoalesce, {Share(std::move(before), recipe.Add(kCountRows, std::nullopt)),
                                    MakeConstant(Value::Of(kFloat64, 0.0))});
}

Expr CumulativeShare(AggregateRecipe& recipe) {
  Expr place = PlaceOfImagined(recipe, /*follows_ties=*/true);
  return Share(std::move(place), MakeCall("+", recipe.Add(kCountRows, std::nullopt), Bigint(1)));
}

Expr ArrayAgg(AggregateRecipe& recipe) {
  Expr values = Primitive<kCollect>(recipe);
  if (recipe.Argument(0).type.id != kArray) return values;
  return MakeCall("stack_arrays", std::move(values));
}

Expr CollectPairs(AggregateRecipe& recipe, Expr first, Expr second) {
  return recipe.Add(kCollect, MakeRecord({std::move(first), std::move(second)}));
}

Expr StringAgg(AggregateRecipe& recipe) {
  return MakeCall("join_values", CollectPairs(recipe, recipe.Argument(0), recipe.Argument(1)));
}

bool IsStructured(Type type) { return type.id == kArray || type.id == kRecord || type.id == kMap; }

Expr JsonAgg(AggregateRecipe& recipe) {
  const Expr value = recipe.Argument(0);
  return MakeCall("json_of_elements", recipe.Add(kCollect, MakeCall("to_json", value)),
                  MakeBool(IsStructured(value.type)));
}

Expr JsonbAgg(AggregateRecipe& recipe) {
  return MakeCall("to_jsonb", recipe.Add(kCollect, MakeCall("to_jsonb", recipe.Argument(0))));
}

Expr JsonObjectAgg(AggregateRecipe& recipe) {
  const Expr key = recipe.Argument(0);
  if (IsStructured(key.type) || key.type.id == kJson || key.type.id == kJsonb) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   "key value must be scalar, not array, composite, or json");
  }
  return MakeCall("json_of_members", CollectPairs(recipe, MakeCall("to_json", key),
                                                  MakeCall("to_json", recipe.Argument(1))));
}

Expr JsonbObjectAgg(AggregateRecipe& recipe) { return MakeCast(JsonObjectAgg(recipe), kJsonb); }

constexpr AggregateFunction kAggregates[] = {
    {"approx_count_distinct", Anything<1>, Count, AggregateInput::kDistinctRows},
    {"array_agg", ElementOrArray, ArrayAgg},
    {"avg", kSummable, Primitive<kAvg>},
    {"bit_and", kIntegers, Primitive<kBitAnd>},
    {"bit_or", kIntegers, Primitive<kBitOr>},
    {"bit_xor", kIntegers, Primitive<kBitXor>},
    {"bool_and", kBoolean, BoolAnd},
    {"bool_or", kBoolean, BoolOr},
    {"corr", TwoFloats, Correlation},
    {"count", Countable, Count},
    {"covar_pop", TwoFloats, Covariance<Of::kPopulation>},
    {"covar_samp", TwoFloats, Covariance<Of::kSample>},
    {"cume_dist", TwoRows, CumulativeShare, AggregateInput::kHypothetical},
    {"dense_rank", TwoRows, DenseRank, AggregateInput::kHypothetical},
    {"every", kBoolean, BoolAnd},
    {"json_agg", AnyElement, JsonAgg},
    {"json_object_agg", Anything<2>, JsonObjectAgg},
    {"jsonb_agg", AnyElement, JsonbAgg},
    {"jsonb_object_agg", Anything<2>, JsonbObjectAgg},
    {"max", Ordered, Primitive<kMax>},
    {"min", Ordered, Primitive<kMin>},
    {"mode", AnyElement, Mode, AggregateInput::kOrderedSet},
    {"percent_rank", TwoRows, PercentRank, AggregateInput::kHypothetical},
    {"percentile_cont", Interpolable, Primitive<kCollect>, AggregateInput::kOrderedSet,
     "continuous_percentile"},
    {"percentile_disc", FractionOfAny, Primitive<kCollect>, AggregateInput::kOrderedSet,
     "discrete_percentile"},
    {"rank", TwoRows, Rank, AggregateInput::kHypothetical},
    {"regr_avgx", TwoFloats, OfPaired<kAvg, kX>},
    {"regr_avgy", TwoFloats, OfPaired<kAvg, kY>},
    {"regr_count", TwoFloats, OfPaired<kCount, kX>},
    {"regr_intercept", TwoFloats, Intercept},
    {"regr_r2", TwoFloats, Determination},
    {"regr_slope", TwoFloats, Slope},
    {"regr_sxx", TwoFloats, Squares<kX>},
    {"regr_sxy", TwoFloats, Products},
    {"regr_syy", TwoFloats, Squares<kY>},
    {"stddev", kNumbers, Deviation<Of::kSample>},
    {"stddev_pop", kNumbers, Deviation<Of::kPopulation>},
    {"stddev_samp", kNumbers, Deviation<Of::kSample>},
    {"string_agg", TwoStrings, StringAgg},
    {"sum", kSummable, Primitive<kSum>},
    {"var_pop", kNumbers, Variance<Of::kPopulation>},
    {"var_samp", kNumbers, Variance<Of::kSample>},
    {"variance", kNumbers, Variance<Of::kSample>},
};

}  // namespace

Expr AggregateRecipe::Argument(uint32_t index) const {
  return MakeColumn(index, arguments_[index].type);
}

Expr AggregateRecipe::Add(AggregateKind kind, std::optional<Expr> argument) {
  return Add({kind, std::move(argument)});
}

Expr AggregateRecipe::Add(LiftedAggregate part) {
  parts_.push_back(std::move(part));
  return MakeColumn(static_cast<uint32_t>(parts_.size() - 1), ResultType(parts_.back()));
}

Expr AggregateRecipe::Sequence(bool is_needed) const {
  std::vector<Expr> keys;
  keys.reserve(window_keys_ + 1);
  for (size_t i = argument_count(); i < arguments_.size(); ++i)
    keys.push_back(Argument(static_cast<uint32_t>(i)));
  keys.push_back(
      MakeCall(is_needed && keys.empty() ? "arrival" : "arrival_if_known", std::vector<Expr>()));
  return keys.size() == 1 ? std::move(keys[0]) : MakeRecord(std::move(keys));
}

void AggregateRecipe::MakeDistinct() {
  for (LiftedAggregate& part : parts_) part.distinct = true;
}

std::span<const AggregateFunction> AllAggregates() { return kAggregates; }

const AggregateFunction* FindAggregate(std::string_view name) {
  const auto* found = std::ranges::find(kAggregates, name, &AggregateFunction::name);
  return found == std::end(kAggregates) ? nullptr : found;
}

}  // namespace freshet
