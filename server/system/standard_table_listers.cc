// information_schema: schemas, tables, columns, types and routines.

#include <fmt/core.h>

#include "server/system/listers.h"
#include "server/system/procedures.h"
#include "server/system/standard_columns.h"
#include "sql/catalog/deparse.h"
#include "sql/catalog/flink_tables.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

void ListCatalogName(SystemRows& rows, const Listing& listing) {
  rows.Add().Set("catalog_name", listing.database_name());
}

void ListSchemas(SystemRows& rows, const Listing& listing) {
  for (const Relation* schema : listing.OfKind(RelationKind::kSchema)) {
    if (!IsListedFor(listing, *schema)) continue;
    rows.Add()
        .Set("catalog_name", listing.database_name())
        .Set("schema_name", schema->name)
        .Set("schema_owner", RoleName(listing.catalog(), schema->owner));
  }
}

// A materialized view is a VIEW, since tools pass over kinds that the standard does not name.
std::string_view TableTypeOf(const ListedClass& listed) {
  if (listed.relation.temporary) return "LOCAL TEMPORARY";
  return listed.kind == 'r' ? "BASE TABLE" : "VIEW";
}

bool IsWritable(const Relation& relation) {
  return relation.kind == RelationKind::kTable && relation.feed.kind == FeedKind::kNone;
}

void ListStandardTables(SystemRows& rows, const Listing& listing) {
  for (const ListedClass& listed : ListedTables(listing)) {
    SetFullName(rows.Add(), "table", listed.relation, listing);
    rows.Set("table_type", TableTypeOf(listed))
        .Set("is_insertable_into", YesOrNo(IsWritable(listed.relation)))
        .Set("is_typed", "NO");
  }
}

void SetIdentity(SystemRows& rows, const ColumnDefinition& column, const Listing& listing) {
  if (!column.sequence || column.sequence->kind == SequenceKind::kSerial) {
    rows.Set("is_identity", "NO").Set("identity_cycle", "NO");
    return;
  }
  const bool is_always = column.sequence->kind == SequenceKind::kIdentityAlways;
  rows.Set("is_identity", "YES").Set("identity_generation", is_always ? "ALWAYS" : "BY DEFAULT");
  const RelationPtr relation = listing.catalog().Find(column.sequence->id);
  if (relation == nullptr) return;
  const SequenceDefinition& sequence = relation->sequence;
  rows.Set("identity_start", sequence.start)
      .Set("identity_increment", sequence.increment)
      .Set("identity_maximum", sequence.max)
      .Set("identity_minimum", sequence.min)
      .Set("identity_cycle", YesOrNo(sequence.cycles));
}

void AddColumn(SystemRows& rows, const ListedClass& listed, const ListedColumn& column,
               const Listing& listing) {
  const Relation& table = listed.relation;
  const ColumnDefinition& definition = *column.definition;
  SetFullName(rows.Add(), "table", table, listing);
  rows.Set("column_name", column.name)
      .Set("ordinal_position", column.number)
      .Set("is_nullable", YesOrNo(listed.kind != 'r' || !definition.not_null));
  SetDataType(rows, column.type, "udt", listing);
  rows.Set("dtd_identifier", column.number).Set("is_self_referencing", "NO");
  SetIdentity(rows, definition, listing);
  rows.Set("is_generated", definition.generated ? "ALWAYS" : "NEVER")
      .Set("is_updatable", YesOrNo(IsWritable(table)));
  const std::string_view target = definition.generated ? "generation_expression" : "column_default";
  if (definition.default_oid != 0 && rows.Wants(target))
    rows.Set(target, DeparseDefault(table, column.place, listing.catalog()));
}

void ListColumns(SystemRows& rows, const Listing& listing) {
  for (const ListedClass& listed : ListedTables(listing)) {
    for (const ListedColumn& column : ColumnsOf(listed)) {
      if (!column.is_dropped()) AddColumn(rows, listed, column, listing);
    }
  }
}

bool IsOwn(const Listing& listing, const Relation& object) {
  return Owns(listing.catalog(), listing.catalog().viewpoint().role, object);
}

void ListStandardViews(SystemRows& rows, const Listing& listing) {
  for (const auto& [oid, kind, view] : ListedTables(listing)) {
    if (kind == 'r') continue;
    SetFullName(rows.Add(), "table", view, listing);
    if (view.kind != RelationKind::kSystem && rows.Wants("view_definition") && IsOwn(listing, view))
      rows.Set("view_definition", DeparseView(view, listing.catalog()));
    rows.Set("check_option", "NONE")
        .Set("is_updatable", "NO")
        .Set("is_insertable_into", "NO")
        .Set("is_trigger_updatable", "NO")
        .Set("is_trigger_deletable", "NO")
        .Set("is_trigger_insertable_into", "NO");
  }
}

void ListViewInputs(SystemRows& rows, const Listing& listing) {
  for (const Relation* view : listing.definitions()) {
    if (view->oids.rule == 0) continue;
    for (const RelationId id : view->depends_on) {
      const Relation& input = listing.Get(id);
      if (input.oids.row_type == 0 || !IsOwn(listing, input) || IsPartOfJob(input)) continue;
      SetFullName(rows.Add(), "view", *view, listing);
      SetFullName(rows, "table", input, listing);
    }
  }
}

void ListStandardSequences(SystemRows& rows, const Listing& listing) {
  for (const Relation* relation : listing.OfKind(RelationKind::kSequence)) {
    const SequenceDefinition& sequence = relation->sequence;
    if (const RelationPtr table = listing.catalog().Find(sequence.table)) {
      const std::optional<Sequence>& use = table->columns[sequence.column].sequence;
      if (use && use->id == relation->id && use->kind != SequenceKind::kSerial) continue;
    }
    if (!IsListedFor(listing, *relation)) continue;
    SetFullName(rows.Add(), "sequence", *relation, listing);
    rows.Set("data_type", TypeName(sequence.type))
        .Set("numeric_precision", TypeLength(sequence.type) * 8)
        .Set("numeric_precision_radix", 2)
        .Set("numeric_scale", 0)
        .Set("start_value", sequence.start)
        .Set("minimum_value", sequence.min)
        .Set("maximum_value", sequence.max)
        .Set("increment", sequence.increment)
        .Set("cycle_option", YesOrNo(sequence.cycles));
  }
}

void ListCompositeTypes(SystemRows& rows, const Listing& listing) {
  for (const auto& [oid, kind, type] : listing.Classes()) {
    if (kind != 'c' || !IsListedFor(listing, type)) continue;
    SetFullName(rows.Add(), "user_defined_type", type, listing);
    rows.Set("user_defined_type_category", "STRUCTURED").Set("is_instantiable", "YES");
  }
}

void ListFields(SystemRows& rows, const Listing& listing) {
  for (const ListedClass& listed : listing.Classes()) {
    if (listed.kind != 'c' || !IsListedFor(listing, listed.relation)) continue;
    for (const ListedColumn& field : ColumnsOf(listed)) {
      SetFullName(rows.Add(), "udt", listed.relation, listing);
      rows.Set("attribute_name", field.name)
          .Set("ordinal_position", field.number)
          .Set("is_nullable", "YES");
      SetDataType(rows, field.type, "attribute_udt", listing);
      rows.Set("dtd_identifier", field.number).Set("is_derived_reference_attribute", "NO");
    }
  }
}

void SetSpecificName(SystemRows& rows, const Procedure& procedure, const Listing& listing) {
  const std::string name = fmt::format("{}_{}", procedure.name, procedure.oid);
  SetFullName(rows, "specific", "pg_catalog", name, listing);
}

void SetBuiltinType(SystemRows& rows, uint32_t oid, std::string_view name_prefix,
                    const Listing& listing) {
  const BuiltinType* type = FindBuiltinType(oid);
  if (type == nullptr) return;
  rows.Set("data_type", type->category == 'A' ? std::string_view("ARRAY") : type->sql_name);
  SetFullName(rows, name_prefix, "pg_catalog", type->name, listing);
}

void ListRoutines(SystemRows& rows, const Listing& listing) {
  for (const Procedure& procedure : Procedures()) {
    SetSpecificName(rows.Add(), procedure, listing);
    SetFullName(rows, "routine", "pg_catalog", procedure.name, listing);
    if (procedure.kind == 'f') rows.Set("routine_type", "FUNCTION");
    SetBuiltinType(rows, procedure.result, "type_udt", listing);
    rows.Set("dtd_identifier", 0)
        .Set("routine_body", "EXTERNAL")
        .Set("routine_definition", procedure.name)
        .Set("external_language", "INTERNAL")
        .Set("parameter_style", "GENERAL")
        .Set("is_deterministic", YesOrNo(procedure.volatility == 'i'))
        .Set("sql_data_access", "MODIFIES")
        .Set("is_null_call", YesOrNo(procedure.is_strict))
        .Set("schema_level_routine", "YES")
        .Set("max_dynamic_result_sets", 0)
        .Set("security_type", "INVOKER")
        .Set("as_locator", "NO")
        .Set("is_udt_dependent", "NO");
  }
}

void ListParameters(SystemRows& rows, const Listing& listing) {
  for (const Procedure& procedure : Procedures()) {
    for (size_t i = 0; i < procedure.parameters.size(); ++i) {
      SetSpecificName(rows.Add(), procedure, listing);
      rows.Set("ordinal_position", i + 1)
          .Set("parameter_mode", "IN")
          .Set("is_result", "NO")
          .Set("as_locator", "NO");
      SetBuiltinType(rows, procedure.parameters[i], "udt", listing);
      rows.Set("dtd_identifier", i + 1);
    }
  }
}

void ListCharacterSets(SystemRows& rows, const Listing& /*listing*/) {
  rows.Add()
      .Set("character_set_name", "UTF8")
      .Set("character_repertoire", "UCS")
      .Set("form_of_use", "UTF8");
}

void ListStandardCollations(SystemRows& rows, const Listing& listing) {
  for (const std::string_view name : {"default", "C", "POSIX"}) {
    SetFullName(rows.Add(), "collation", "pg_catalog", name, listing);
    rows.Set("pad_attribute", "NO PAD");
  }
}

constexpr Lister kStandardTableListers[] = {
    {"attributes", ListFields},
    {"character_sets", ListCharacterSets},
    {"collations", ListStandardCollations},
    {"columns", ListColumns},
    {"information_schema_catalog_name", ListCatalogName},
    {"parameters", ListParameters},
    {"routines", ListRoutines},
    {"schemata", ListSchemas},
    {"sequences", ListStandardSequences},
    {"tables", ListStandardTables},
    {"user_defined_types", ListCompositeTypes},
    {"view_table_usage", ListViewInputs},
    {"views", ListStandardViews},
};

}  // namespace

std::span<const Lister> StandardTableListers() { return kStandardTableListers; }

}  // namespace freshet
