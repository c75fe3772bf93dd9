#include "server/system/catalog_names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>

#include "sql/binder/lookup.h"
#include "sql/catalog/deparse.h"
#include "sql/catalog/ksql_types.h"
#include "sql/catalog/part_oids.h"
#include "sql/catalog/references.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_type.h"
#include "sql/types/builtin_types.h"
#include "sql/types/oid.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

SqlError InvalidName() { return {SqlState::kInvalidName, "invalid name syntax"}; }

// Takes one name from the front of `rest`. Unlike in a statement, any characters will do.
std::string TakeName(std::string_view& rest) {
  std::string name;
  if (!rest.starts_with('"')) {
    name = absl::AsciiStrToLower(std::string(rest.substr(0, rest.find_first_of(". \t\r\n"))));
    rest.remove_prefix(name.size());
  } else {
    while (rest.starts_with('"')) {
      const size_t end = rest.find('"', 1);
      if (end == std::string_view::npos) throw InvalidName();
      name += rest.substr(1, end - 1);
      rest.remove_prefix(end + 1);
      if (rest.starts_with('"')) name += '"';
    }
  }
  if (name.empty()) throw InvalidName();
  rest = TrimSpaces(rest);
  return std::string(FitName(name).bytes);
}

ast::QualifiedName SplitName(std::string_view text, const Catalog& catalog) {
  std::string_view rest = TrimSpaces(text);
  std::vector<std::string> names = {TakeName(rest)};
  while (rest.starts_with('.')) {
    rest = TrimSpaces(rest.substr(1));
    names.push_back(TakeName(rest));
  }
  if (!rest.empty()) throw InvalidName();
  if (names.size() > 3) {
    throw SqlError(SqlState::kSyntaxError,
                   fmt::format("improper relation name (too many dotted names): {}", text));
  }
  if (names.size() == 3 &&
      catalog.FindDatabase(names[0]) != catalog.Find(catalog.viewpoint().database)) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("cross-database references are not implemented: \"{}\"", text));
  }
  return {names.size() > 1 ? names[names.size() - 2] : "", names.back()};
}

std::string SingleName(std::string_view text) {
  std::string_view rest = TrimSpaces(text);
  std::string name = TakeName(rest);
  if (!rest.empty()) throw InvalidName();
  return name;
}

// A position would be taken for one in the statement.
template <typename Parse>
auto ParseWhole(std::string_view text, const Parse& parse) {
  try {
    TokenStream in(text);
    auto parsed = parse(in);
    in.Expect(TokenKind::kEnd);
    return parsed;
  } catch (const SqlError& error) {
    throw SqlError(error.state(), error.message())
        .WithContext(fmt::format("invalid type name \"{}\"", text));
  }
}

uint32_t FindBuiltinTypeOid(std::string_view name, bool as_array) {
  const std::span<const BuiltinType> types = BuiltinTypes();
  const auto type = std::ranges::find(types, name, &BuiltinType::name);
  if (type == types.end()) return 0;
  return as_array ? type->array : type->oid;
}

uint32_t TypeOidOfRelation(const Relation& relation, bool as_array) {
  if (relation.kind != RelationKind::kType || IsKsqlType(relation))
    return as_array ? relation.oids.array_type : relation.oids.row_type;
  return as_array ? DeclarationOf(relation.type).array_oid : OidOf(relation.id);
}

// A modifier that a client made up must not be read as a valid one.
bool IsValidModifier(TypeId id, int32_t modifier) {
  constexpr int32_t kLengthHeader = 4;
  if (id == TypeId::kVarchar || id == TypeId::kChar) return modifier > kLengthHeader;
  if (id == TypeId::kNumeric) return modifier >= kLengthHeader;
  constexpr int32_t kFirstIntervalModifier = 1 << 17;
  if (id == TypeId::kInterval) return modifier >= kFirstIntervalModifier;
  return modifier >= 0 &&
         (id == TypeId::kTime || id == TypeId::kTimestamp || id == TypeId::kTimestampTz);
}

std::string FormatBuiltin(const BuiltinType& builtin, std::optional<int32_t> modifier) {
  std::optional<Type> type = modifier ? TypeFromOid(builtin.oid) : std::nullopt;
  if (!type || !modifier) return builtin.sql_name;
  const bool is_array = type->id == TypeId::kArray && !IsVectorType(*type);
  const TypeId id = is_array ? ElementType(*type).id : type->id;
  // CHARACTER alone would be read back with a length of one.
  if (id == TypeId::kChar && *modifier < 0) return is_array ? "bpchar[]" : "bpchar";
  if (!IsValidModifier(id, *modifier)) return builtin.sql_name;
  return TypeName(Type(id, *modifier)) + (is_array ? "[]" : "");
}

std::vector<const Procedure*> ProceduresNamed(std::string_view name) {
  static const auto kByName = [] {
    std::multimap<std::string_view, const Procedure*> by_name;
    for (const Procedure& procedure : Procedures()) by_name.emplace(procedure.name, &procedure);
    return by_name;
  }();
  std::vector<const Procedure*> found;
  for (auto [entry, end] = kByName.equal_range(name); entry != end; ++entry)
    found.push_back(entry->second);
  return found;
}

std::vector<const Procedure*> ProceduresNamed(const ast::QualifiedName& name) {
  return MayBeBuiltIn(name) ? ProceduresNamed(name.name) : std::vector<const Procedure*>();
}

uint32_t OnlyProcedure(const ast::QualifiedName& name) {
  const std::vector<const Procedure*> found = ProceduresNamed(name);
  if (found.empty()) throw Missing(SqlState::kUndefinedFunction, "function", Spelling(name));
  if (found.size() == 1) return found.front()->oid;
  throw SqlError(SqlState::kAmbiguousFunction,
                 fmt::format("more than one function named \"{}\"", Spelling(name)));
}

}  // namespace

SqlError Missing(SqlState state, std::string_view noun, std::string_view name) {
  return {state, fmt::format("{} \"{}\" does not exist", noun, name)};
}

bool IsClass(const CatalogObject& object) {
  if (object.kind != ObjectKind::kDefinition)
    return object.kind == ObjectKind::kKeyIndex || object.kind == ObjectKind::kTypeClass;
  return !object.relation->schema.empty() && object.relation->kind != RelationKind::kType &&
         !IsSecretOrConnection(object.relation->kind);
}

bool IsType(const CatalogObject& object) {
  if (object.kind != ObjectKind::kDefinition)
    return object.kind == ObjectKind::kRowType || object.kind == ObjectKind::kArrayType;
  return object.relation->kind == RelationKind::kType;
}

const CatalogObject* CatalogNames::Find(uint32_t oid) {
  if (objects_ == nullptr) objects_ = ObjectIndex::Of(*catalog_);
  const CatalogObject* object = objects_->Find(oid);
  return object != nullptr && catalog_->Shows(*object->relation) ? object : nullptr;
}

const CatalogObject* CatalogNames::FindType(uint32_t oid) {
  const CatalogObject* object = Find(oid);
  return object != nullptr && IsType(*object) ? object : nullptr;
}

std::optional<CatalogNames::Place> CatalogNames::PlaceOfClass(uint32_t oid) {
  const CatalogObject* object = Find(oid);
  if (object == nullptr || !IsClass(*object)) return std::nullopt;
  const Relation& relation = *object->relation;
  return Place(relation.schema,
               object->kind == ObjectKind::kKeyIndex ? relation.key_name : relation.name);
}

std::vector<std::string_view> CatalogNames::SchemasFor(const ast::QualifiedName& name) const {
  if (name.schema.empty()) return SchemasSearched(*catalog_);
  if (name.schema == "pg_temp") return {catalog_->viewpoint().temporary_schema};
  if (!catalog_->HasSchema(name.schema))
    throw Missing(SqlState::kInvalidSchemaName, "schema", name.schema);
  return {name.schema};
}

uint32_t CatalogNames::FindKeyIndex(Place place) {
  if (!key_indexes_) {
    key_indexes_.emplace();
    for (const auto& [id, table] : catalog_->relations()) {
      if (table->oids.key_index != 0 && catalog_->Shows(*table))
        key_indexes_->emplace(Place(table->schema, table->key_name), table->oids.key_index);
    }
  }
  const auto found = key_indexes_->find(place);
  return found != key_indexes_->end() ? found->second : 0;
}

uint32_t CatalogNames::ClassOid(const ast::QualifiedName& name) {
  const std::vector<std::string_view> schemas = SchemasFor(name);
  for (const std::string_view schema : schemas) {
    const RelationPtr found = catalog_->Find(schema, name.name);
    if (found == nullptr || IsSecretOrConnection(found->kind)) continue;
    if (found->kind != RelationKind::kType) return freshet::OidOf(found->id);
    if (found->oids.type_class != 0) return found->oids.type_class;
  }
  for (const std::string_view schema : schemas) {
    if (const uint32_t oid = FindKeyIndex({schema, name.name})) return oid;
  }
  throw Missing(SqlState::kUndefinedTable, "relation", Spelling(name));
}

uint32_t CatalogNames::TypeOidOf(const ast::TypeName& type) {
  const std::string_view name = type.name.name;
  for (const std::string_view schema : SchemasFor(type.name)) {
    uint32_t oid = schema == "pg_catalog" ? FindBuiltinTypeOid(name, type.is_array) : 0;
    if (oid != 0) return oid;
    if (const RelationPtr found = catalog_->Find(schema, name)) {
      oid = TypeOidOfRelation(*found, type.is_array);
    } else if (name.starts_with('_')) {
      const RelationPtr element = catalog_->Find(schema, name.substr(1));
      oid = element != nullptr ? TypeOidOfRelation(*element, /*as_array=*/true) : 0;
    }
    if (oid != 0) return oid;
  }
  throw Missing(SqlState::kUndefinedObject, "type",
                Spelling(type.name) + (type.is_array ? "[]" : ""));
}

uint32_t CatalogNames::ProcedureOid(std::string_view text) {
  const size_t open = text.find('(');
  if (open == std::string_view::npos)
    throw SqlError(SqlState::kInvalidTextRepresentation, "expected a left parenthesis");
  const std::vector<ast::TypeName> types = ParseWhole(text.substr(open), [](TokenStream& in) {
    return in.Accept("( )") ? std::vector<ast::TypeName>()
                            : ParseParenthesizedList(in, ParseTypeName);
  });
  std::vector<uint32_t> parameters;
  parameters.reserve(types.size());
  for (const ast::TypeName& type : types) parameters.push_back(TypeOidOf(type));
  for (const Procedure* procedure : ProceduresNamed(SplitName(text.substr(0, open), *catalog_))) {
    if (procedure->parameters == parameters) return procedure->oid;
  }
  throw Missing(SqlState::kUndefinedFunction, "function", text);
}

uint32_t CatalogNames::OidOf(TypeId kind, std::string_view text) {
  if (kind == TypeId::kRegClass) return ClassOid(SplitName(text, *catalog_));
  if (kind == TypeId::kRegType) return TypeOidOf(ParseWhole(text, ParseTypeName));
  if (kind == TypeId::kRegProc) return OnlyProcedure(SplitName(text, *catalog_));
  if (kind == TypeId::kRegProcedure) return ProcedureOid(text);
  const std::string name = SingleName(text);
  const bool is_role = kind == TypeId::kRegRole;
  if (const RelationPtr found = is_role ? catalog_->FindRole(name) : catalog_->Find("", name))
    return freshet::OidOf(found->id);
  throw is_role ? Missing(SqlState::kUndefinedObject, "role", name)
                : Missing(SqlState::kInvalidSchemaName, "schema", name);
}

std::optional<std::string> CatalogNames::NameOf(TypeId kind, uint32_t oid) {
  if (kind == TypeId::kRegClass) {
    const std::optional<Place> place = PlaceOfClass(oid);
    if (!place) return std::nullopt;
    const auto [schema, name] = *place;
    if (freshet::IsVisible(schema, name, *catalog_)) return QuoteName(name);
    return fmt::format("{}.{}", QuoteName(schema), QuoteName(name));
  }
  if (kind == TypeId::kRegType) {
    if (!IsVisible(kind, oid).has_value()) return std::nullopt;
    return FormatType(oid, std::nullopt);
  }
  if (kind == TypeId::kRegProc || kind == TypeId::kRegProcedure) {
    const Procedure* procedure = FindProcedure(oid);
    if (procedure == nullptr) return std::nullopt;
    const std::string name = QuoteName(procedure->name);
    if (kind == TypeId::kRegProcedure)
      return fmt::format("{}({})", name, FormatParameters(*procedure, ","));
    return ProceduresNamed(procedure->name).size() > 1 ? "pg_catalog." + name : name;
  }
  const RelationPtr found = catalog_->Find(RelationId{oid});
  const RelationKind wanted =
      kind == TypeId::kRegRole ? RelationKind::kRole : RelationKind::kSchema;
  if (found == nullptr || found->kind != wanted || !catalog_->Shows(*found)) return std::nullopt;
  return QuoteName(found->name);
}

std::optional<bool> CatalogNames::IsVisible(TypeId kind, uint32_t oid) {
  if (kind == TypeId::kRegClass) {
    const std::optional<Place> place = PlaceOfClass(oid);
    if (!place) return std::nullopt;
    return freshet::IsVisible(place->first, place->second, *catalog_);
  }
  if (kind == TypeId::kRegType) {
    if (FindBuiltinType(oid) != nullptr) return true;
    const CatalogObject* type = FindType(oid);
    if (type == nullptr) return std::nullopt;
    return freshet::IsVisible(*type->relation, *catalog_);
  }
  if (FindProcedure(oid) == nullptr) return std::nullopt;
  return true;
}

std::string CatalogNames::FormatType(uint32_t oid, std::optional<int32_t> modifier) {
  if (oid == 0) return "-";
  if (const BuiltinType* type = FindBuiltinType(oid)) return FormatBuiltin(*type, modifier);
  const CatalogObject* type = FindType(oid);
  if (type == nullptr) return "???";
  return VisibleName(*type->relation, *catalog_) +
         (type->kind == ObjectKind::kArrayType ? "[]" : "");
}

std::string CatalogNames::FormatParameters(const Procedure& procedure, std::string_view separator) {
  return absl::StrJoin(procedure.parameters, std::string(separator),
                       [this](std::string* out, uint32_t type) { *out += FormatType(type, {}); });
}

}  // namespace freshet
