#include "sql/ksql/collections.h"

#include <fmt/core.h>

#include <utility>

#include "sql/binder/nearest_name.h"
#include "sql/expr/build.h"
#include "sql/ksql/bind_expr.h"
#include "sql/ksql/coercion.h"
#include "sql/ksql/types.h"
#include "sql/types/nested.h"
#include "sql/types/sql_error.h"

namespace freshet::ksql {
namespace {

Type UnifyItems(std::vector<Expr>& items) {
  const Type type = TypeOfItems(items);
  for (Expr& item : items) item = Coerce(std::move(item), type);
  return type;
}

Expr Construct(std::string_view function, Type type, std::vector<Expr> parts) {
  if (parts.empty()) return MakeConstant(Value::Of(type, std::string_view()));
  return MakeTypedCall(function, type, std::move(parts));
}

}  // namespace

Expr BindArray(std::vector<Expr> items) {
  const Type type = ArrayType(UnifyItems(items));
  return Construct("array", type, std::move(items));
}

Expr BindMap(std::vector<Expr> keys_and_values) {
  std::vector<Expr> parts[2];
  for (size_t i = 0; i < keys_and_values.size(); ++i)
    parts[i % 2].push_back(std::move(keys_and_values[i]));
  const Type type = MapType(UnifyItems(parts[0]), UnifyItems(parts[1]));
  for (size_t i = 0; i < keys_and_values.size(); ++i)
    keys_and_values[i] = std::move(parts[i % 2][i / 2]);
  return Construct("ksql_map", type, std::move(keys_and_values));
}

Expr BindStruct(std::vector<std::string> names, std::vector<Expr> values) {
  std::vector<RecordField> fields;
  fields.reserve(names.size());
  for (size_t i = 0; i < names.size(); ++i) fields.push_back({std::move(names[i]), values[i].type});
  return MakeRecord(StructOf(std::move(fields)), std::move(values));
}

Expr RequireTypedParts(Expr collection) {
  for (size_t i = 0; i < PartTypeCount(collection.type); ++i) {
    if (PartType(collection.type, i).id != TypeId::kUnknown) continue;
    throw SqlError(SqlState::kIndeterminateDatatype,
                   fmt::format("cannot determine the type of {}", KsqlTypeName(collection.type)))
        .WithHint("Give it a part that has a type, such as CAST(NULL AS STRING).");
  }
  return collection;
}

Expr BindSubscript(Expr collection, Expr index) {
  const Type type = collection.type;
  if (type.id == TypeId::kArray &&
      (NumberRank(index.type) > 0 || index.type.id == TypeId::kUnknown)) {
    return MakeTypedCall("ksql_element", ElementType(type),
                         ExprList(std::move(collection), Coerce(std::move(index), TypeId::kInt32)));
  }
  const std::optional<Type> key =
      type.id == TypeId::kMap ? Widen(MapKeyType(type), index.type) : std::nullopt;
  if (!key) {
    throw SqlError(
        SqlState::kDatatypeMismatch,
        fmt::format("cannot subscript {} with {}", KsqlTypeName(type), KsqlTypeName(index.type)));
  }
  return MakeSubscript(Coerce(std::move(collection), MapType(*key, MapValueType(type))),
                       ExprList(Coerce(std::move(index), *key)));
}

Expr BindField(Expr record, std::string_view name) {
  if (record.type.id != TypeId::kRecord) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("cannot take field \"{}\" of {}, which is not a struct", name,
                               KsqlTypeName(record.type)));
  }
  const std::span<const RecordField> fields = RecordFields(record.type);
  NearestName nearest(name);
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].name == name) return MakeField(std::move(record), i);
  }
  for (const RecordField& field : fields) nearest.Consider(field.name, field.name);
  throw SqlError(SqlState::kUndefinedColumn, fmt::format("struct has no field \"{}\"", name))
      .WithHint(nearest.Hint("field"));
}

Expr EntriesOf(Expr map) {
  const Type entry = RecordType({{"K", MapKeyType(map.type)}, {"V", MapValueType(map.type)}});
  return MakeTypedCall("flink_map_entries", ArrayType(entry), ExprList(std::move(map)));
}

}  // namespace freshet::ksql
