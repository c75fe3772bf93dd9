// Types Flink's functions of JSON. sql/parser/flink_expr.h lists their arguments.

#include <utility>

#include "sql/expr/build.h"
#include "sql/flink/casts.h"
#include "sql/flink/function_call.h"
#include "sql/flink/literals.h"
#include "sql/functions/flink_json_path.h"
#include "sql/functions/flink_types.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

// A constant path is checked now, so that it does not set every row aside.
Expr TakePath(FlinkCall& call) {
  Expr path = call.TakeText(1);
  if (const Value* constant = ConstantValueOf(path); constant != nullptr && !constant->is_null()) {
    try {
      const FlinkJsonPath checked(constant->Get<std::string_view>());
    } catch (SqlError& error) {
      throw std::move(error).At(call.position());
    }
  }
  return path;
}

Expr JsonValue(FlinkCall& call) {
  const auto take_default = [&call](size_t index) {
    return FlinkConvert(call.Take(index), TypeId::kText, call.context());
  };
  Expr text =
      MakeCall("flink_json_value", ExprList(call.TakeText(0), TakePath(call), call.TakeText(3),
                                            take_default(4), call.TakeText(5), take_default(6)));
  return FlinkCast({std::move(text)}, call.TypeOf(2), OnFailure::kError, call.position(),
                   call.context());
}

Expr JsonQuery(FlinkCall& call) {
  Expr text =
      MakeCall("flink_json_query", ExprList(call.TakeText(0), TakePath(call), call.TakeText(3),
                                            call.TakeText(4), call.TakeText(5)));
  const Type type = call.TypeOf(2);
  if (type.id == TypeId::kArray && IsCharacterString(ElementType(type)))
    return MakeCall("flink_json_strings", std::move(text));
  if (IsCharacterString(type)) return text;
  throw NotSupported("JSON_QUERY returning " + FlinkTypeName(type), call.position());
}

Expr JsonExists(FlinkCall& call) {
  return MakeCall("flink_json_exists",
                  ExprList(call.TakeText(0), TakePath(call), call.TakeText(2)));
}

// NULL stays NULL unless `spells_null`.
Expr TakeAsJson(FlinkCall& call, size_t index, bool spells_null) {
  Expr json = CoerceUnknownToText(call.Take(index), call.context().parameters);
  if (!BuildsJson(json)) json = MakeCall("flink_to_json", std::move(json));
  if (!spells_null) return json;
  return MakeForm(Form::kCoalesce, ExprList(std::move(json), TextLiteral("null")));
}

bool TakeNullOnNull(FlinkCall& call) {
  return call.TakeConstant(0, TypeId::kText).Get<std::string_view>() == "null";
}

Expr JsonArray(FlinkCall& call) {
  const bool spells_null = TakeNullOnNull(call);
  std::vector<Expr> values;
  for (size_t i = 1; i < call.size(); ++i) values.push_back(TakeAsJson(call, i, spells_null));
  return MakeCall("flink_json_array", MakeArray(TypeId::kText, std::move(values)));
}

Expr JsonObject(FlinkCall& call) {
  const bool spells_null = TakeNullOnNull(call);
  std::vector<Expr> pairs;
  for (size_t i = 1; i + 1 < call.size(); i += 2)
    pairs.push_back(MakeRecord(ExprList(call.TakeText(i), TakeAsJson(call, i + 1, spells_null))));
  return MakeCall("flink_json_object", MakeArray(TypeId::kText, std::move(pairs)), MakeBool(false));
}

Expr JsonString(FlinkCall& call) { return TakeAsJson(call, 0, /*spells_null=*/false); }

constexpr FlinkFunction kJsonFunctions[] = {
    {"json_array", 1, kAnyNumber, JsonArray},   {"json_exists", 3, 3, JsonExists},
    {"json_object", 1, kAnyNumber, JsonObject}, {"json_query", 6, 6, JsonQuery},
    {"json_string", 1, 1, JsonString},          {"json_value", 7, 7, JsonValue},
};

}  // namespace

bool BuildsJson(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  if (call == nullptr) return false;
  const std::string& name = call->function->name;
  return name == "flink_json_object" || name == "flink_json_array" || name == "flink.json";
}

std::span<const FlinkFunction> FlinkJsonFunctions() { return kJsonFunctions; }

}  // namespace freshet
