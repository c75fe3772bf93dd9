// What functions.h declares, and KsqlScalarFunctionNames of bind_expr.h. Most functions are the
// registry's "ksql.NAME", and need no mention here.

#include "sql/ksql/functions.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/nearest_name.h"
#include "sql/expr/build.h"
#include "sql/functions/registry.h"
#include "sql/ksql/bind_expr.h"
#include "sql/ksql/coercion.h"
#include "sql/ksql/collections.h"
#include "sql/ksql/overloads.h"
#include "sql/ksql/types.h"

namespace freshet::ksql {
namespace {

using CallArguments = std::vector<Expr>;
using MaybeCall = std::optional<Expr>;  // Nothing if the arguments do not suit the function.

constexpr std::string_view kOwnPrefix = "ksql.";

// Those that another dialect has with the same meaning, and their names in the registry.
constexpr std::pair<std::string_view, std::string_view> kSharedFunctions[] = {
    {"ACOS", "flink.acos"},
    {"ARRAY_DISTINCT", "flink_array_distinct"},
    {"ARRAY_LENGTH", "cardinality"},
    {"ASIN", "flink.asin"},
    {"ATAN", "atan"},
    {"ATAN2", "atan2"},
    {"CBRT", "cbrt"},
    {"COS", "flink.cos"},
    {"COSH", "flink.cosh"},
    {"COT", "flink.cot"},
    {"DEGREES", "flink.degrees"},
    {"EXP", "flink.exp"},
    {"LCASE", "flink.lower"},
    {"LEN", "length"},
    {"LN", "flink.ln"},
    {"MAP_KEYS", "map_keys"},
    {"MAP_VALUES", "map_values"},
    {"MD5", "md5"},
    {"PI", "pi"},
    {"POWER", "flink.power"},
    {"RADIANS", "radians"},
    {"RANDOM", "flink_random"},
    {"REPLACE", "flink.replace"},
    {"SIN", "flink.sin"},
    {"SINH", "flink.sinh"},
    {"SQRT", "flink.sqrt"},
    {"TAN", "flink.tan"},
    {"TANH", "tanh"},
    {"UCASE", "flink.upper"},
    {"URL_DECODE_PARAM", "flink.url_decode"},
    {"URL_ENCODE_PARAM", "flink.url_encode"},
};

// Those that the binder tells by their syntax.
constexpr std::string_view kFunctionsWithSyntax[] = {"DATEADD",      "DATESUB",      "FILTER",
                                                     "REDUCE",       "TIMEADD",      "TIMESUB",
                                                     "TIMESTAMPADD", "TIMESTAMPSUB", "TRANSFORM"};

constexpr std::pair<std::string_view, int64_t> kUnitMillis[] = {{"MILLISECOND", 1},
                                                                {"SECOND", 1000},
                                                                {"MINUTE", 60'000},
                                                                {"HOUR", 3'600'000},
                                                                {"DAY", 86'400'000}};

std::vector<Type> TypesOfArguments(const CallArguments& args) {
  std::vector<Type> types;
  types.reserve(args.size());
  for (const Expr& arg : args) types.push_back(arg.type);
  return types;
}

// False if they have no common type.
bool Unify(CallArguments& args) {
  const Type type = Widen(args).value_or(Type());
  if (type.id == TypeId::kUnknown) return false;
  for (Expr& arg : args) arg = Coerce(std::move(arg), type);
  return true;
}

MaybeCall Coalesce(CallArguments args) {
  if (!Unify(args)) return std::nullopt;
  return MakeForm(Form::kCoalesce, std::move(args));
}

MaybeCall IfNull(CallArguments args) {
  return args.size() == 2 ? Coalesce(std::move(args)) : std::nullopt;
}

MaybeCall AsValue(CallArguments args) {
  return args.size() == 1 ? MaybeCall(std::move(args[0])) : std::nullopt;
}

MaybeCall NullIf(CallArguments args) {
  if (args.size() != 2 || !Unify(args) || !IsComparable(args[0].type)) return std::nullopt;
  return MakeForm(Form::kNullIf, std::move(args));
}

// Halves the list, so that a long one makes no deep tree.
Expr ExtremeOf(std::string_view function, Type type, std::span<Expr> values) {
  // A decimal keeps its own scale, as in ksqlDB.
  if (values.size() == 1)
    return values[0].type.id == type.id ? std::move(values[0]) : Coerce(std::move(values[0]), type);
  const size_t half = values.size() / 2;
  return MakeTypedCall(function, type,
                       ExprList(ExtremeOf(function, type, values.first(half)),
                                ExtremeOf(function, type, values.subspan(half))));
}

template <bool kIsGreatest>
MaybeCall Extreme(CallArguments args) {
  const Type type = Widen(args).value_or(Type());
  if (NumberRank(type) == 0 && !IsTimeType(type) && type.id != TypeId::kText &&
      type.id != TypeId::kBytea)
    return std::nullopt;
  // ksqlDB finds these ambiguous, since they could all become DOUBLE as well.
  const auto must_widen = [type](const Expr& arg) {
    return NumberRank(arg.type) > 0 && arg.type.id != type.id;
  };
  if (type.id != TypeId::kFloat64 && std::ranges::any_of(args, must_widen)) return std::nullopt;
  return ExtremeOf(kIsGreatest ? "greatest" : "least", type, args);
}

MaybeCall Uuid(CallArguments args) {
  if (!args.empty()) return CallBestOverload("ksql_uuid", std::move(args));
  return MakeCast(MakeCall("flink_random_uuid", std::move(args)), TypeId::kText);
}

MaybeCall CallWithFlag(std::string_view function, CallArguments args, bool flag) {
  args.push_back(MakeBool(flag));
  return CallBestOverload(function, std::move(args));
}

MaybeCall WithoutRepeats(MaybeCall array) {
  if (!array) return std::nullopt;
  return CallBestOverload("flink_array_distinct", ExprList(std::move(*array)));
}

template <bool kWantsCommon>
MaybeCall ArrayOverlap(CallArguments args) {
  return WithoutRepeats(CallWithFlag("flink_array_overlap", std::move(args), kWantsCommon));
}

MaybeCall ArrayUnion(CallArguments args) {
  return WithoutRepeats(CallBestOverload("flink_array_concat", std::move(args)));
}

template <bool kIsGreatest>
MaybeCall ArrayExtreme(CallArguments args) {
  return CallWithFlag("flink_array_extreme", std::move(args), kIsGreatest);
}

MaybeCall ArraySort(CallArguments args) {
  if (args.size() == 1) args.push_back(MakeConstant(Value::Text("ASC")));
  if (args.size() != 2) return std::nullopt;
  MaybeCall is_ascending = CallBestOverload("ksql_is_ascending", ExprList(std::move(args[1])));
  if (!is_ascending) return std::nullopt;
  args[1] = std::move(*is_ascending);
  return CallWithFlag("flink_array_sort", std::move(args), /*flag=*/false);
}

// A map is held sorted, which suits either value of the second argument.
MaybeCall Entries(CallArguments args) {
  if (args.size() != 2 || args[0].type.id != TypeId::kMap || args[1].type.id != TypeId::kBool)
    return std::nullopt;
  return EntriesOf(std::move(args[0]));
}

constexpr std::pair<std::string_view, MaybeCall (*)(CallArguments)> kComposedFunctions[] = {
    {"ARRAY_EXCEPT", ArrayOverlap<false>},
    {"ARRAY_INTERSECT", ArrayOverlap<true>},
    {"ARRAY_MAX", ArrayExtreme<true>},
    {"ARRAY_MIN", ArrayExtreme<false>},
    {"ARRAY_SORT", ArraySort},
    {"ARRAY_UNION", ArrayUnion},
    {"AS_VALUE", AsValue},
    {"COALESCE", Coalesce},
    {"ENTRIES", Entries},
    {"GREATEST", Extreme<true>},
    {"IFNULL", IfNull},
    {"LEAST", Extreme<false>},
    {"NULLIF", NullIf},
    {"UUID", Uuid},
};

MaybeCall TryFunction(const std::string& name, CallArguments args) {
  for (const auto& [composed, compose] : kComposedFunctions) {
    if (composed == name) return compose(std::move(args));
  }
  for (const auto& [shared, registered] : kSharedFunctions) {
    if (shared == name) return CallBestOverload(registered, std::move(args));
  }
  return CallBestOverload(std::string(kOwnPrefix) + absl::AsciiStrToLower(name), std::move(args));
}

SqlError WrongArguments(std::string_view name, std::span<const Type> types) {
  std::string list;
  for (const Type type : types) list += (list.empty() ? "" : ", ") + KsqlTypeName(type);
  return SqlError(SqlState::kUndefinedFunction,
                  fmt::format("function {} does not accept parameters ({})", name, list))
      .WithHint("You might need to add explicit type casts.");
}

}  // namespace

Expr BindFunction(const std::string& name, std::vector<Expr> args) {
  const std::vector<Type> types = TypesOfArguments(args);
  if (MaybeCall call = TryFunction(name, std::move(args))) return std::move(*call);
  NearestName nearest(name);
  for (const std::string& known : KsqlScalarFunctionNames()) {
    if (known == name) throw WrongArguments(name, types);
    nearest.Consider(known, known);
  }
  throw SqlError(SqlState::kUndefinedFunction, fmt::format("function {} does not exist", name))
      .WithHint(nearest.Hint("function"));
}

Expr BindTimeArithmetic(const std::string& name, std::string_view unit, std::vector<Expr> args) {
  if (unit.ends_with('S')) unit.remove_suffix(1);
  const auto* found =
      std::ranges::find(kUnitMillis, unit, [](const auto& each) { return each.first; });
  if (found == std::end(kUnitMillis)) {
    throw SqlError(SqlState::kUndefinedFunction,
                   fmt::format("function {} takes a unit first", name))
        .WithHint("A unit is MILLISECONDS, SECONDS, MINUTES, HOURS or DAYS.");
  }
  const std::vector<Type> types = TypesOfArguments(args);
  const int64_t millis = name.ends_with("SUB") ? -found->second : found->second;
  args.insert(args.begin(), MakeConstant(Value::Of(TypeId::kInt64, millis)));
  const std::string type_name = absl::AsciiStrToLower(name.substr(0, name.size() - 3));
  if (MaybeCall call = CallBestOverload("ksql_add_to_" + type_name, std::move(args)))
    return std::move(*call);
  throw WrongArguments(name, types);
}

}  // namespace freshet::ksql

namespace freshet {

std::vector<std::string> KsqlScalarFunctionNames() {
  std::vector<std::string> names(std::begin(ksql::kFunctionsWithSyntax),
                                 std::end(ksql::kFunctionsWithSyntax));
  for (const auto& [name, compose] : ksql::kComposedFunctions) names.emplace_back(name);
  for (const auto& [name, registered] : ksql::kSharedFunctions) names.emplace_back(name);
  for (const std::string_view name : BuiltinFunctions().Names()) {
    if (name.starts_with(ksql::kOwnPrefix))
      names.push_back(absl::AsciiStrToUpper(std::string(name.substr(ksql::kOwnPrefix.size()))));
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace freshet
