// Types, the labels of enums, and casts.

#include <map>

#include "server/system/listers.h"
#include "server/system/procedures.h"
#include "sql/catalog/part_oids.h"
#include "sql/functions/casts.h"

namespace freshet {
namespace {

constexpr uint32_t kFirstCastOid = 15'500;

BuiltinType Prototype(int16_t length, char kind, char category, const std::string& family) {
  const bool is_fixed = length > 0;
  return {.length = length,
          .by_value = is_fixed,
          .kind = kind,
          .category = category,
          .alignment = category == 'C' ? 'd' : 'i',
          .storage = is_fixed ? 'p' : 'x',
          .input = family + "_in",
          .output = family + "_out",
          .receive = family + "_recv",
          .send = family + "_send"};
}

// `id` is kEnum, kRecord or kArray.
const BuiltinType& FactsOfDeclared(TypeId id) {
  static const BuiltinType kEnum = Prototype(4, 'e', 'E', "enum");
  static const BuiltinType kRecord = Prototype(-1, 'c', 'C', "record");
  static const BuiltinType kArray = Prototype(-1, 'b', 'A', "array");
  if (id == TypeId::kEnum) return kEnum;
  return id == TypeId::kRecord ? kRecord : kArray;
}

void SetProcedure(SystemRows& rows, std::string_view column, std::string_view name) {
  if (!name.empty() && rows.Wants(column)) rows.SetReg(column, SupportProcedureOid(name), name);
}

// What differs between types of the same facts.
struct TypeIdentity {
  uint32_t oid = 0;
  std::string_view name;
  uint32_t schema = kPgCatalogSchema;
  RelationId owner = kFirstRole;
  uint32_t class_oid = 0;
  uint32_t element = 0;
  uint32_t array = 0;
};

void AddType(SystemRows& rows, const TypeIdentity& type, const BuiltinType& facts) {
  rows.Add()
      .Set("oid", type.oid)
      .Set("typname", type.name)
      .Set("typnamespace", type.schema)
      .Set("typowner", type.owner)
      .Set("typlen", facts.length)
      .Set("typbyval", facts.by_value)
      .Set("typtype", facts.kind)
      .Set("typcategory", facts.category)
      .Set("typispreferred", facts.preferred)
      .Set("typisdefined", true)
      .Set("typdelim", ',')
      .Set("typrelid", type.class_oid);
  if (type.element != 0) {
    SetProcedure(rows, "typsubscript",
                 facts.length < 0 ? "array_subscript_handler" : "raw_array_subscript_handler");
  }
  rows.Set("typelem", type.element).Set("typarray", type.array);
  SetProcedure(rows, "typinput", facts.input);
  SetProcedure(rows, "typoutput", facts.output);
  SetProcedure(rows, "typreceive", facts.receive);
  SetProcedure(rows, "typsend", facts.send);
  rows.Set("typalign", facts.alignment)
      .Set("typstorage", facts.storage)
      .Set("typtypmod", -1)
      .Set("typcollation", facts.collation);
}

// A declared type or a row type, and its array.
void AddTypesOf(SystemRows& rows, const Relation& relation, const Listing& listing) {
  TypeIdentity type{.oid = relation.oids.row_type,
                    .name = relation.name,
                    .schema = listing.SchemaOid(relation.schema),
                    .owner = relation.owner,
                    .class_oid = OidOf(relation.id),
                    .array = relation.oids.array_type};
  const bool is_declared = relation.kind == RelationKind::kType;
  if (is_declared) {
    type.oid = OidOf(relation.id);
    type.class_oid = relation.oids.type_class;
    type.array = DeclarationOf(relation.type).array_oid;
  }
  if (type.oid == 0) return;
  AddType(rows, type, FactsOfDeclared(is_declared ? relation.type.id : TypeId::kRecord));
  if (is_declared) SetAcl(rows, "typacl", relation, listing.catalog());

  const std::string array_name = '_' + relation.name;
  AddType(rows, {type.array, array_name, type.schema, type.owner, 0, type.oid},
          FactsOfDeclared(TypeId::kArray));
}

void ListTypes(SystemRows& rows, const Listing& listing) {
  for (const BuiltinType& type : BuiltinTypes()) {
    AddType(rows,
            {.oid = type.oid, .name = type.name, .element = type.element, .array = type.array},
            type);
  }
  for (const Relation* relation : listing.definitions()) AddTypesOf(rows, *relation, listing);
}

void ListLabels(SystemRows& rows, const Listing& listing) {
  for (const Relation* type : listing.OfKind(RelationKind::kType)) {
    for (size_t i = 0; i < type->oids.labels.size(); ++i) {
      rows.Add()
          .Set("oid", type->oids.labels[i])
          .Set("enumtypid", type->id)
          .Set("enumsortorder", i + 1)
          .Set("enumlabel", EnumLabels(type->type)[i]);
    }
  }
}

// As in PostgreSQL, the conversions that every type has to and from text are not listed.
bool IsThroughText(const BuiltinType& from, const BuiltinType& to, CastContext context) {
  if ((from.category == 'S') == (to.category == 'S')) return false;
  return context == (to.category == 'S' ? CastContext::kAssignment : CastContext::kExplicit);
}

void ListCasts(SystemRows& rows, const Listing& /*listing*/) {
  constexpr std::string_view kContexts = "iae";
  std::map<const BuiltinType*, Type> scalars;
  for (const BuiltinType& listed : BuiltinTypes()) {
    const std::optional<Type> type = TypeFromOid(listed.oid);
    if (type && listed.kind == 'b' && listed.category != 'A') scalars.emplace(&listed, *type);
  }
  uint32_t oid = kFirstCastOid;
  for (const auto& [source, from] : scalars) {
    for (const auto& [target, to] : scalars) {
      const std::optional<CastContext> context = FindCast(from, to);
      if (source == target || !context || IsThroughText(*source, *target, *context)) continue;
      rows.Add()
          .Set("oid", oid++)
          .Set("castsource", source->oid)
          .Set("casttarget", target->oid)
          .Set("castcontext", kContexts[static_cast<size_t>(*context)])
          .Set("castmethod", 'f');
    }
  }
}

constexpr Lister kTypeListers[] = {
    {"pg_cast", ListCasts},
    {"pg_enum", ListLabels},
    {"pg_type", ListTypes},
};

}  // namespace

std::span<const Lister> TypeListers() { return kTypeListers; }

const BuiltinType& FactsOfType(Type type) {
  const BuiltinType* builtin = FindBuiltinType(TypeOid(type));
  return builtin != nullptr ? *builtin : FactsOfDeclared(type.id);
}

}  // namespace freshet
