#include "sql/binder/type_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "sql/binder/dialect.h"
#include "sql/binder/lookup.h"
#include "sql/expr/reg_casts.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

// PostgreSQL has these, so they are not misspellings.
// clang-format off
constexpr std::string_view kUnsupportedTypes[] = {
    "bit", "box", "cid", "cidr", "circle", "daterange", "int4range", "int8range", "line", "lseg",
    "macaddr", "macaddr8", "money", "numrange", "path", "pg_lsn", "point", "polygon", "record",
    "regcollation", "regconfig", "regdictionary", "regoper", "regoperator", "tid", "timetz",
    "tsquery", "tsrange", "tstzrange", "tsvector", "unknown", "varbit", "xid8", "xml"};
// clang-format on

SqlError NoSuchType(const ast::QualifiedName& name) {
  if (MayBeBuiltIn(name) && std::ranges::count(kUnsupportedTypes, name.name) > 0) {
    return NotSupported(fmt::format("type {}", name.name), name.position);
  }
  return SqlError(SqlState::kUndefinedObject,
                  fmt::format("type \"{}\" does not exist", Spelling(name)))
      .At(name.position);
}

// An array's name in pg_type is its element's after an underscore.
std::optional<Type> FindBuiltInType(std::string_view name) {
  if (name == "int2vector") return Int2VectorType();
  if (name == "oidvector") return OidVectorType();
  const bool is_array = name.starts_with('_');
  const std::optional<TypeId> id = TypeFromShortName(name.substr(is_array ? 1 : 0));
  if (!id || *id == TypeId::kUnknown || IsPseudoType(*id)) return std::nullopt;
  return is_array ? ArrayType(*id) : Type(*id);
}

// The domains of information_schema are taken as their base types, which is what clients are sent.
std::optional<Type> FindStandardDomain(std::string_view name) {
  if (name == "cardinal_number") return TypeId::kInt32;
  if (name == "character_data") return TypeId::kVarchar;
  if (name == "sql_identifier") return TypeId::kName;
  if (name == "time_stamp") return TimestampType(TypeId::kTimestampTz, 2);
  if (name == "yes_or_no") return VarcharType(3);
  return std::nullopt;
}

// A cast of the whole would leave its names and OIDs without a look-up.
Type ResolveMember(const ast::TypeName& name, const BindContext& context) {
  const Type type = ResolveType(name, context);
  if (!HoldsRegValues(type)) return type;
  throw NotSupported(fmt::format("type {} in a struct or a map", TypeName(type)),
                     name.name.position);
}

Type RowTypeOf(const Relation& relation) {
  std::vector<RecordField> fields;
  for (const ColumnDefinition& column : relation.columns) {
    if (!column.hidden) fields.push_back({column.name, column.type});
  }
  return RecordType(std::move(fields));
}

Type FindNamedType(const ast::QualifiedName& name, const Catalog& catalog) {
  CheckSchemaExists(name, catalog);
  if (MayBeBuiltIn(name)) {
    if (const std::optional<Type> built_in = FindBuiltInType(name.name)) return *built_in;
  }
  if (name.schema == "information_schema") {
    if (const std::optional<Type> base = FindStandardDomain(name.name)) return *base;
  }
  if (const std::optional<Type> declared = FindDeclaredType(name, catalog)) return *declared;
  const RelationPtr relation = FindRelation(name, catalog);
  if (relation == nullptr || relation->columns.empty()) throw NoSuchType(name);
  return RowTypeOf(*relation);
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
    case TypeId::kChar:
      return CharType(modifiers[0]);
    case TypeId::kTime:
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

Type ResolveNamedType(const ast::TypeName& name, const Catalog& catalog) {
  const Type type = FindNamedType(name.name, catalog);
  if (name.modifiers.empty() && !name.interval_range) return type;
  try {
    return WithModifiers(type.id, name);
  } catch (SqlError& error) {
    throw std::move(error).At(name.name.position);
  }
}

Type ResolveStruct(const ast::TypeName& name, const BindContext& context) {
  if (name.members.size() > kMaxColumns) {
    throw TooComplex(kMaxColumns, "fields in a record").At(name.name.position);
  }
  std::set<std::string_view> seen;
  std::vector<RecordField> fields;
  for (const ast::Name& field : name.field_names) {
    if (!seen.insert(field.text).second) {
      throw SqlError(SqlState::kDuplicateColumn,
                     fmt::format("field \"{}\" specified more than once", field.text))
          .At(field.position);
    }
    fields.push_back({field.text, ResolveMember(name.members[fields.size()], context)});
  }
  return RecordType(std::move(fields));
}

Type ResolveElement(const ast::TypeName& name, const BindContext& context) {
  switch (name.kind) {
    case ast::TypeName::Kind::kStruct:
      return ResolveStruct(name, context);
    case ast::TypeName::Kind::kMap:
      return MapType(ResolveMember(name.members[0], context),
                     ResolveMember(name.members[1], context));
    case ast::TypeName::Kind::kNamed:
      break;
  }
  return ResolveNamedType(name, context.catalog);
}

}  // namespace

Type ResolveType(const ast::TypeName& name, const BindContext& context) {
  if (context.dialect != nullptr) return context.dialect->ResolveType(name, context);
  const Type element = ResolveElement(name, context);
  if (name.is_array && IsVectorType(element))
    throw NotSupported(fmt::format("an array of {}", TypeName(element)), name.name.position);
  if (name.is_array && (element == TypeId::kVoid || element == TypeId::kNodeTree)) {
    throw SqlError(SqlState::kUndefinedObject,
                   fmt::format("type \"{}[]\" does not exist", Spelling(name.name)))
        .At(name.name.position);
  }
  return name.is_array && element.id != TypeId::kArray ? ArrayType(element) : element;
}

}  // namespace freshet
