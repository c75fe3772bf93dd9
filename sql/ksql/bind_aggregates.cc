#include "sql/ksql/bind_aggregates.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/ksql/bind_query.h"
#include "sql/ksql/query_columns.h"

namespace freshet {
namespace {

using enum RecordAggregateKind;

constexpr uint32_t kMaxHistogramValues = 1000;
constexpr int32_t kMaxKeptValues = 100'000;

bool IsKsqlNumber(Type type) { return type.id >= TypeId::kInt32 && type.id <= TypeId::kNumeric; }
bool HasKsqlOrder(Type type) { return !NeedsDetails(type.id) && type.id != TypeId::kBool; }

// Each Bind function gives nothing if the arguments do not suit it.
struct AggregateBinder {
  using Bound = std::optional<BoundAggregate>;

  static BoundAggregate Of(RecordCall call, std::vector<Expr> arguments, Type type) {
    return {std::move(call), std::move(arguments), type, type};
  }

  Bound Count() {
    if (args.size() > 1) return std::nullopt;
    const Value* constant = args.empty() ? nullptr : ConstantValueOf(args[0]);
    if (constant != nullptr && !constant->is_null()) args.clear();
    return Of({kCount}, args, TypeId::kInt64);
  }

  Bound CountDistinct() {
    return args.size() == 1 ? Of({kCountDistinct}, args, TypeId::kInt64) : Bound();
  }

  Bound SumOf(Type type) const {
    if (!IsKsqlNumber(type)) return std::nullopt;
    return BoundAggregate{{kSum}, args, type.id, type};
  }
  Bound Sum() { return args.size() == 1 ? SumOf(args[0].type) : Bound(); }
  Bound SumList() {
    if (args.size() != 1 || args[0].type.id != TypeId::kArray) return std::nullopt;
    return SumOf(ElementType(args[0].type));
  }

  template <RecordAggregateKind kKind>
  Bound OfDoubles() {
    if (args.size() != (kKind == kCorrelation ? 2 : 1) ||
        !std::ranges::all_of(args, IsKsqlNumber, &Expr::type))
      return std::nullopt;
    for (Expr& arg : args) arg = MakeCast(std::move(arg), TypeId::kFloat64);
    return Of({kKind}, args, TypeId::kFloat64);
  }

  template <RecordAggregateKind kKind>
  Bound Extreme() {
    return args.size() == 1 && HasKsqlOrder(args[0].type) ? Of({kKind}, args, args[0].type)
                                                          : Bound();
  }

  // Takes the last argument, if it has that type.
  std::optional<Value> TakeConstant(TypeId type) {
    if (args.size() < 2 || args.back().type.id != type) return std::nullopt;
    const Expr folded = FoldConstants(args.back());
    const Value* constant = ConstantValueOf(folded);
    if (constant == nullptr || constant->is_null()) {
      throw InvalidQuery(fmt::format("argument {} of {} must be a constant", args.size(), name),
                         position);
    }
    args.pop_back();
    return *constant;
  }

  std::optional<uint32_t> TakeLimit() {
    const std::optional<Value> constant = TakeConstant(TypeId::kInt32);
    if (!constant) return std::nullopt;
    const auto limit = constant->Get<int32_t>();
    if (limit >= 1 && limit <= kMaxKeptValues) return limit;
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("{} keeps from 1 to {} values", name, kMaxKeptValues))
        .At(position);
  }

  template <RecordAggregateKind kKind>
  Bound ByOffset() {
    const std::optional<Value> ignores_nulls = TakeConstant(TypeId::kBool);
    const std::optional<uint32_t> limit = TakeLimit();
    if (args.size() != 1) return std::nullopt;
    return Of({.kind = kKind,
               .limit = limit.value_or(1),
               .gives_array = limit.has_value(),
               .keeps_nulls = ignores_nulls && !ignores_nulls->Get<bool>()},
              args, limit ? ArrayType(args[0].type) : args[0].type);
  }

  template <bool kIsDistinct>
  Bound Top() {
    const std::optional<uint32_t> limit = TakeLimit();
    if (!limit || !HasKsqlOrder(args[0].type) || (kIsDistinct && args.size() > 1))
      return std::nullopt;
    if (args.size() > 1) {
      std::vector<RecordField> fields = {{"sort_col", args[0].type}};
      for (const Expr& other : std::span(args).subspan(1))
        fields.push_back({fmt::format("col{}", fields.size() - 1), other.type});
      for (Expr& arg : args) arg = OrNull(std::move(arg));
      args = {args[0], MakeRecord(RecordType(std::move(fields)), args)};
    }
    return Of({.kind = kGreatest, .limit = *limit, .gives_array = true, .is_distinct = kIsDistinct},
              args, ArrayType(args.back().type));
  }

  template <bool kIsDistinct>
  Bound Collect() {
    if (args.size() != 1) return std::nullopt;
    const int32_t limit =
        kIsDistinct ? properties.collect_set_limit : properties.collect_list_limit;
    return Of({.kind = kCollect,
               .limit = static_cast<uint32_t>(limit),
               .gives_array = true,
               .keeps_nulls = true,
               .is_distinct = kIsDistinct},
              args, ArrayType(args[0].type));
  }

  Bound Histogram() {
    if (args.size() != 1 || args[0].type.id != TypeId::kText) return std::nullopt;
    return Of({.kind = kHistogram, .limit = kMaxHistogramValues}, args,
              MapType(TypeId::kText, TypeId::kInt64));
  }

  Bound Attr() {
    if (args.size() != 1) return std::nullopt;
    return Of({.kind = kOnlyValue, .limit = kMaxKeptValues, .keeps_nulls = true}, args,
              args[0].type);
  }

  std::string_view name;
  size_t position;
  const KsqlProperties& properties;
  std::vector<Expr> args;
};

struct KsqlAggregate {
  std::string_view name;
  AggregateBinder::Bound (AggregateBinder::*bind)();
};

constexpr KsqlAggregate kKsqlAggregates[] = {
    {"ATTR", &AggregateBinder::Attr},
    {"AVG", &AggregateBinder::OfDoubles<kAverage>},
    {"COLLECT_LIST", &AggregateBinder::Collect<false>},
    {"COLLECT_SET", &AggregateBinder::Collect<true>},
    {"CORRELATION", &AggregateBinder::OfDoubles<kCorrelation>},
    {"COUNT", &AggregateBinder::Count},
    {"COUNT_DISTINCT", &AggregateBinder::CountDistinct},
    {"EARLIEST_BY_OFFSET", &AggregateBinder::ByOffset<kEarliest>},
    {"HISTOGRAM", &AggregateBinder::Histogram},
    {"LATEST_BY_OFFSET", &AggregateBinder::ByOffset<kLatest>},
    {"MAX", &AggregateBinder::Extreme<kGreatest>},
    {"MIN", &AggregateBinder::Extreme<kLeast>},
    {"STDDEV_SAMP", &AggregateBinder::OfDoubles<kVariance>},
    {"STDDEV_SAMPLE", &AggregateBinder::OfDoubles<kDeviation>},
    {"SUM", &AggregateBinder::Sum},
    {"SUM_LIST", &AggregateBinder::SumList},
    {"TOPK", &AggregateBinder::Top<false>},
    {"TOPKDISTINCT", &AggregateBinder::Top<true>},
};

const KsqlAggregate* FindKsqlAggregate(const ast::Expr& expr) {
  const ast::FunctionCall* call = AsCall(expr);
  if (call == nullptr) return nullptr;
  const auto* found = std::ranges::find(kKsqlAggregates, call->name.name, &KsqlAggregate::name);
  return found == std::end(kKsqlAggregates) ? nullptr : found;
}

}  // namespace

bool IsKsqlAggregate(const ast::Expr& expr) { return FindKsqlAggregate(expr) != nullptr; }

BoundAggregate BindKsqlAggregate(const ast::Expr& expr, KsqlScope& rows,
                                 const KsqlProperties& properties) {
  const KsqlAggregate& function = *FindKsqlAggregate(expr);
  AggregateBinder binder{function.name, expr.position, properties};
  std::vector<std::string> types;
  for (const ast::Expr& arg : expr.args) {
    const Type type = binder.args.emplace_back(BindKsqlExpr(arg, rows)).type;
    types.push_back(type.id == TypeId::kUnknown ? "NULL" : KsqlTypeName(type));
  }
  const bool is_typed = std::ranges::count(types, "NULL") == 0;
  if (is_typed && (!AsCall(expr)->star || function.name == "COUNT")) {
    if (std::optional<BoundAggregate> bound = (binder.*function.bind)()) return std::move(*bound);
  }
  throw SqlError(
      SqlState::kUndefinedFunction,
      fmt::format("function {} does not take ({})", function.name, absl::StrJoin(types, ", ")))
      .At(expr.position);
}

BoundAggregate LatestValueOf(Expr value) {
  const Type type = value.type;
  return AggregateBinder::Of({.kind = kLatest, .keeps_nulls = true}, {std::move(value)}, type);
}

std::vector<std::string> KsqlAggregateNames() {
  std::vector<std::string> names;
  for (const KsqlAggregate& function : kKsqlAggregates) names.emplace_back(function.name);
  return names;
}

}  // namespace freshet
