#include "sql/binder/lookup.h"

#include <fmt/core.h>

#include <algorithm>

#include "sql/binder/nearest_name.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

constexpr TypeId kNamedTypes[] = {
    TypeId::kBool,      TypeId::kInt16,       TypeId::kInt32,   TypeId::kInt64,   TypeId::kFloat32,
    TypeId::kFloat64,   TypeId::kNumeric,     TypeId::kText,    TypeId::kVarchar, TypeId::kDate,
    TypeId::kTimestamp, TypeId::kTimestampTz, TypeId::kInterval};

// PostgreSQL has these, so they are not misspellings.
// clang-format off
constexpr std::string_view kUnsupportedTypes[] = {
    "bigserial", "bit", "box", "bpchar", "bytea", "char", "cid", "cidr", "circle", "daterange",
    "inet", "int4range", "int8range", "json", "jsonb", "jsonpath", "line", "lseg", "macaddr",
    "macaddr8", "money", "name", "numrange", "oid", "path", "pg_lsn", "point", "polygon", "record",
    "regclass", "regnamespace", "regproc", "regprocedure", "regrole", "regtype", "serial",
    "serial2", "serial4", "serial8", "smallserial", "tid", "time", "timetz", "tsquery", "tsrange",
    "tstzrange", "tsvector", "unknown", "uuid", "varbit", "xid", "xid8", "xml"};
// clang-format on

SqlError NoSuchType(const ast::QualifiedName& name) {
  if (MayBeBuiltIn(name) && std::ranges::count(kUnsupportedTypes, name.name) > 0) {
    const std::string shown = name.name == "bpchar" ? "character" : name.name;
    return NotSupported(fmt::format("type {}", shown), name.position);
  }
  return SqlError(SqlState::kUndefinedObject,
                  fmt::format("type \"{}\" does not exist", Spelling(name)))
      .At(name.position);
}

Type IntervalType(const ast::TypeName& name) {
  constexpr int32_t kMaxPrecision = 6;
  if (!name.modifiers.empty() && name.modifiers[0] < 0) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("INTERVAL({}) precision must not be negative", name.modifiers[0]));
  }
  const int precision = name.modifiers.empty() ? -1 : std::min(name.modifiers[0], kMaxPrecision);
  const ast::IntervalRange range = name.interval_range.value_or(
      ast::IntervalRange{IntervalField::kYear, IntervalField::kSecond});
  return {TypeId::kInterval, IntervalModifier(range.first, range.last, precision)};
}

Type WithModifiers(TypeId id, const ast::TypeName& name) {
  const std::vector<int32_t>& modifiers = name.modifiers;
  if (modifiers.size() > (id == TypeId::kNumeric ? 2 : 1)) {
    throw SqlError(SqlState::kInvalidParameterValue, id == TypeId::kNumeric
                                                         ? "invalid NUMERIC type modifier"
                                                         : "invalid type modifier");
  }
  switch (id) {
    case TypeId::kNumeric:
      return NumericType(modifiers[0], modifiers.size() == 2 ? modifiers[1] : 0);
    case TypeId::kVarchar:
      return VarcharType(modifiers[0]);
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return TimestampType(id, modifiers[0]);
    case TypeId::kInterval:
      return IntervalType(name);
    default:
      throw SqlError(SqlState::kSyntaxError,
                     fmt::format("type modifier is not allowed for type \"{}\"", name.name.name));
  }
}

}  // namespace

std::string Spelling(const ast::QualifiedName& name) {
  return name.schema.empty() ? name.name : fmt::format("{}.{}", name.schema, name.name);
}

bool SchemaExists(const ast::QualifiedName& name) {
  return MayBeBuiltIn(name) || name.schema == kPublicSchema || name.schema == "freshet";
}

void CheckSchemaExists(const ast::QualifiedName& name) {
  if (SchemaExists(name)) return;
  throw SqlError(SqlState::kInvalidSchemaName,
                 fmt::format("schema \"{}\" does not exist", name.schema))
      .At(name.position);
}

bool SchemaExists(const ast::QualifiedName& name, const Catalog& catalog) {
  return name.schema.empty() || catalog.HasSchema(name.schema);
}

void CheckSchemaExists(const ast::QualifiedName& name, const Catalog& catalog) {
  if (SchemaExists(name, catalog)) return;
  throw SqlError(SqlState::kInvalidSchemaName,
                 fmt::format("schema \"{}\" does not exist", name.schema))
      .At(name.position);
}

bool MayBeBuiltIn(const ast::QualifiedName& name) {
  return name.schema.empty() || name.schema == "pg_catalog";
}

RelationPtr FindRelation(const ast::QualifiedName& name, const Catalog& catalog) {
  if (!name.schema.empty()) return catalog.Find(name.schema, name.name);
  for (const std::string& schema : catalog.search_path()) {
    if (RelationPtr relation = catalog.Find(schema, name.name)) return relation;
  }
  return nullptr;
}

std::optional<Type> FindDeclaredType(const ast::QualifiedName& name, const Catalog& catalog) {
  const RelationPtr found = FindRelation(name, catalog);
  if (found == nullptr || found->kind != RelationKind::kType) return std::nullopt;
  return found->type;
}

std::optional<std::string> CurrentSchema(const Catalog& catalog) {
  for (const std::string& schema : catalog.search_path()) {
    if (catalog.HasSchema(schema)) return schema;
  }
  return std::nullopt;
}

RelationPtr ResolveRelation(const ast::QualifiedName& name, const Catalog& catalog) {
  if (RelationPtr relation = FindRelation(name, catalog)) return relation;
  NearestName nearest(name.name);
  for (const auto& [id, relation] : catalog.relations()) {
    const std::string schema = relation->schema == kPublicSchema ? "" : relation->schema;
    nearest.Consider(relation->name, Spelling({schema, relation->name}));
  }
  throw SqlError(SqlState::kUndefinedTable,
                 fmt::format("relation \"{}\" does not exist", Spelling(name)))
      .WithHint(nearest.Hint("relation"))
      .At(name.position);
}

std::span<const TypeId> NamedTypes() { return kNamedTypes; }

std::optional<TypeId> FindType(std::string_view name) {
  for (const TypeId id : kNamedTypes) {
    if (ShortTypeName(id) == name) return id;
  }
  return std::nullopt;
}

Type ResolveType(const ast::TypeName& name) {
  CheckSchemaExists(name.name);
  const std::optional<TypeId> id = FindType(name.name.name);
  if (!id || !MayBeBuiltIn(name.name)) throw NoSuchType(name.name);
  if (name.modifiers.empty() && !name.interval_range) return *id;
  try {
    return WithModifiers(*id, name);
  } catch (SqlError& error) {
    throw std::move(error).At(name.name.position);
  }
}

}  // namespace freshet
