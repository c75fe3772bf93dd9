// Schemas, classes and their columns.

#include <fmt/core.h>

#include "server/system/listers.h"
#include "sql/catalog/deparse.h"
#include "sql/catalog/part_oids.h"
#include "sql/catalog/postgres_catalogs.h"
#include "sql/types/client_modifier.h"

namespace freshet {
namespace {

void ListNamespaces(SystemRows& rows, const Listing& listing) {
  for (const Relation* schema : listing.OfKind(RelationKind::kSchema)) {
    rows.Add().Set("oid", schema->id).Set("nspname", schema->name).Set("nspowner", schema->owner);
    SetAcl(rows, "nspacl", *schema, listing.catalog());
  }
}

// pg_dump writes the grants on pg_catalog that differ from these. Nothing can change them.
void ListInitialPrivileges(SystemRows& rows, const Listing& listing) {
  const RelationPtr schema = listing.catalog().Find("", "pg_catalog");
  rows.Add()
      .Set("objoid", schema->id)
      .Set("classoid", kPgNamespaceOid)
      .Set("objsubid", 0)
      .Set("privtype", 'i');
  SetAcl(rows, "initprivs", *schema, listing.catalog());
}

char PersistenceOf(const Relation& relation) {
  if (relation.temporary) return 't';
  return relation.unlogged ? 'u' : 'p';
}

void AddClass(SystemRows& rows, const ListedClass& listed, const Listing& listing) {
  const Relation& relation = listed.relation;
  const bool is_stored = listed.kind == 'r' || listed.kind == 'm';
  rows.Add()
      .Set("oid", listed.oid)
      .Set("relname", relation.name)
      .Set("relnamespace", listing.SchemaOid(relation.schema))
      .Set("reltype", listed.kind == 'c' ? OidOf(relation.id) : relation.oids.row_type)
      .Set("relowner", relation.owner)
      .Set("relam", is_stored ? kHeapMethod : 0)
      .Set("relfilenode", is_stored ? listed.oid : 0)
      .Set("relpages", listed.kind == 'S' ? 1 : 0)
      .Set("reltuples", listed.kind == 'S' ? 1 : -1);  // As before the first ANALYZE.
  if (rows.Wants("relhasindex")) rows.Set("relhasindex", listing.HasIndexes(relation));
  rows.Set("relpersistence", PersistenceOf(relation)).Set("relkind", listed.kind);
  if (rows.Wants("relnatts")) rows.Set("relnatts", ColumnsOf(listed).size());
  rows.Set("relchecks", relation.checks.size()).Set("relhasrules", relation.oids.rule != 0);
  if (rows.Wants("relhastriggers")) rows.Set("relhastriggers", listing.HasTriggers(relation));
  const bool has_identity = is_stored && relation.kind != RelationKind::kSystem;
  rows.Set("relispopulated", true).Set("relreplident", has_identity ? 'd' : 'n');
  if (listed.kind != 'c') SetAcl(rows, "relacl", relation, listing.catalog());
  if (!relation.storage_parameters.empty()) rows.Set("reloptions", relation.storage_parameters);
}

void AddIndexClass(SystemRows& rows, const ListedIndex& listed, const Listing& listing) {
  rows.Add()
      .Set("oid", listed.oid)
      .Set("relname", listed.name)
      .Set("relnamespace", listing.SchemaOid(listed.table.schema))
      .Set("relowner", listed.table.owner)
      .Set("relam", kBtreeMethod)
      .Set("relfilenode", listed.oid)
      .Set("relpages", 1)  // As for the index of a new table, before the first ANALYZE.
      .Set("relpersistence", PersistenceOf(listed.table))
      .Set("relkind", 'i');
  if (rows.Wants("relnatts")) rows.Set("relnatts", ColumnsOf(listed).size());
  rows.Set("relispopulated", true).Set("relreplident", 'n');
  if (listed.index != nullptr && !listed.index->storage_parameters.empty())
    rows.Set("reloptions", listed.index->storage_parameters);
}

void ListClasses(SystemRows& rows, const Listing& listing) {
  for (const ListedClass& listed : listing.Classes()) AddClass(rows, listed, listing);
  for (const ListedIndex& listed : listing.Indexes()) AddIndexClass(rows, listed, listing);
}

void AddAttribute(SystemRows& rows, uint32_t owner, const ListedColumn& column) {
  const BuiltinType& facts = FactsOfType(column.type);
  rows.Add()
      .Set("attrelid", owner)
      .Set("attname", column.name)
      .Set("atttypid", TypeOid(column.type))
      .Set("attstattarget", -1)
      .Set("attlen", facts.length)
      .Set("attnum", column.number)
      .Set("attndims", facts.category == 'A' ? 1 : 0)
      .Set("attcacheoff", -1)
      .Set("atttypmod", ClientModifier(column.type))
      .Set("attbyval", facts.by_value)
      .Set("attalign", facts.alignment)
      .Set("attstorage", facts.storage)
      .Set("attislocal", true)
      .Set("attcollation", facts.collation);
}

char IdentityOf(const ColumnDefinition& column) {
  if (!column.sequence || column.sequence->kind == SequenceKind::kSerial) return '\0';
  return column.sequence->kind == SequenceKind::kIdentityAlways ? 'a' : 'd';
}

bool HasDefault(const ColumnDefinition& column) {
  return !column.hidden && column.default_oid != 0 && IdentityOf(column) == '\0';
}

void SetDefinition(SystemRows& rows, const ListedClass& listed, const ListedColumn& column) {
  if (column.is_dropped()) {
    rows.Set("attname", fmt::format("........pg.dropped.{}........", column.number))
        .Set("atttypid", 0)
        .Set("attisdropped", true);
    return;
  }
  const ColumnDefinition& definition = *column.definition;
  if (listed.kind == 'r' && definition.not_null) rows.Set("attnotnull", true);
  if (definition.default_oid == 0) return;
  rows.Set("atthasdef", HasDefault(definition))
      .Set("attidentity", IdentityOf(definition))
      .Set("attgenerated", definition.generated ? 's' : '\0');
}

void ListAttributes(SystemRows& rows, const Listing& listing) {
  for (const ListedClass& listed : listing.Classes()) {
    for (const ListedColumn& column : ColumnsOf(listed)) {
      AddAttribute(rows, listed.oid, column);
      if (listed.kind == 'S') rows.Set("attnotnull", true);
      if (column.definition != nullptr) SetDefinition(rows, listed, column);
    }
  }
  for (const ListedIndex& listed : listing.Indexes()) {
    int16_t number = 0;
    for (const IndexColumn& column : ColumnsOf(listed))
      AddAttribute(rows, listed.oid, {column.name, column.type, ++number});
  }
}

void ListDefaults(SystemRows& rows, const Listing& listing) {
  for (const Relation* table : listing.definitions()) {
    for (uint32_t place = 0; place < table->columns.size(); ++place) {
      if (!HasDefault(table->columns[place])) continue;
      rows.Add()
          .Set("oid", table->columns[place].default_oid)
          .Set("adrelid", table->id)
          .Set("adnum", AttributeNumber(*table, place));
      if (rows.Wants("adbin"))
        rows.Set("adbin", NodeTreeOfDefault(*table, place, listing.catalog()));
    }
  }
}

void ListSequences(SystemRows& rows, const Listing& listing) {
  for (const Relation* relation : listing.OfKind(RelationKind::kSequence)) {
    const SequenceDefinition& sequence = relation->sequence;
    rows.Add()
        .Set("seqrelid", relation->id)
        .Set("seqtypid", TypeOid(sequence.type))
        .Set("seqstart", sequence.start)
        .Set("seqincrement", sequence.increment)
        .Set("seqmax", sequence.max)
        .Set("seqmin", sequence.min)
        .Set("seqcache", sequence.cache)
        .Set("seqcycle", sequence.cycles);
  }
}

void ListRules(SystemRows& rows, const Listing& listing) {
  for (const Relation* view : listing.definitions()) {
    if (view->oids.rule == 0) continue;
    rows.Add()
        .Set("oid", view->oids.rule)
        .Set("rulename", "_RETURN")
        .Set("ev_class", view->id)
        .Set("ev_type", '1')
        .Set("ev_enabled", 'O')
        .Set("is_instead", true)
        .Set("ev_qual", "<>");
    if (rows.Wants("ev_action")) rows.Set("ev_action", DeparseQuery(*view, listing.catalog()));
  }
}

constexpr Lister kClassListers[] = {
    {"pg_attrdef", ListDefaults},     {"pg_attribute", ListAttributes},
    {"pg_class", ListClasses},        {"pg_init_privs", ListInitialPrivileges},
    {"pg_namespace", ListNamespaces}, {"pg_rewrite", ListRules},
    {"pg_sequence", ListSequences},
};

}  // namespace

std::span<const Lister> ClassListers() { return kClassListers; }

}  // namespace freshet
