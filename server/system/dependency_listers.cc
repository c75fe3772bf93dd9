// What points at objects of any catalog: dependencies and comments.

#include "server/system/listers.h"
#include "sql/catalog/comments.h"
#include "sql/catalog/flink_tables.h"
#include "sql/catalog/part_oids.h"
#include "sql/catalog/postgres_catalogs.h"
#include "sql/catalog/sequences.h"

namespace freshet {
namespace {

struct Address {
  uint32_t catalog;
  uint32_t oid;
  int32_t column = 0;
};

// The values of deptype.
constexpr char kNormal = 'n';
constexpr char kAutomatic = 'a';
constexpr char kInternal = 'i';

Address AddressOf(const Relation& relation) {
  if (relation.kind == RelationKind::kSchema) return {kPgNamespaceOid, OidOf(relation.id)};
  if (relation.kind == RelationKind::kType) return {kPgTypeOid, OidOf(relation.id)};
  return {kPgClassOid, OidOf(relation.id)};
}

Address AddressOf(const Relation& table, uint32_t column) {
  return {kPgClassOid, OidOf(table.id), AttributeNumber(table, column)};
}

void Depend(SystemRows& rows, Address object, Address on, char kind) {
  rows.Add()
      .Set("classid", object.catalog)
      .Set("objid", object.oid)
      .Set("objsubid", object.column)
      .Set("refclassid", on.catalog)
      .Set("refobjid", on.oid)
      .Set("refobjsubid", on.column)
      .Set("deptype", kind);
}

void AddColumnDependencies(SystemRows& rows, const Relation& table) {
  for (uint32_t place = 0; place < table.columns.size(); ++place) {
    const ColumnDefinition& column = table.columns[place];
    if (column.hidden || column.default_oid == 0) continue;
    if (column.sequence && column.sequence->kind != SequenceKind::kSerial) continue;
    const Address default_value{kPgAttrDefOid, column.default_oid};
    Depend(rows, default_value, AddressOf(table, place), kAutomatic);
    for (const RelationId sequence : SequencesUsedBy(column))
      Depend(rows, default_value, {kPgClassOid, OidOf(sequence)}, kNormal);
  }
}

void AddSequenceOwner(SystemRows& rows, const Relation& sequence, const Listing& listing) {
  const RelationPtr table = listing.catalog().Find(sequence.sequence.table);
  if (table == nullptr) return;
  const uint32_t place = sequence.sequence.column;
  const std::optional<Sequence>& use = table->columns[place].sequence;
  const bool is_identity = use && use->id == sequence.id && use->kind != SequenceKind::kSerial;
  Depend(rows, AddressOf(sequence), AddressOf(*table, place), is_identity ? kInternal : kAutomatic);
}

// What a view reads is needed by its rule, and not by the view itself.
void AddRelationDependencies(SystemRows& rows, const Relation& relation, const Listing& listing) {
  const Address self = AddressOf(relation);
  const Address rule{kPgRewriteOid, relation.oids.rule};
  Depend(rows, self, {kPgNamespaceOid, listing.SchemaOid(relation.schema)}, kNormal);
  if (rule.oid != 0) Depend(rows, rule, self, kInternal);
  for (const RelationId id : relation.depends_on) {
    const Relation& input = listing.Get(id);
    if (IsPartOfJob(input)) continue;
    if (rule.oid != 0 && input.kind != RelationKind::kSchema) {
      Depend(rows, rule, AddressOf(input), kNormal);
    } else if (input.kind == RelationKind::kType) {
      Depend(rows, self, AddressOf(input), kNormal);
    }
  }
  if (relation.oids.row_type != 0) {
    const Address row_type{kPgTypeOid, relation.oids.row_type};
    Depend(rows, row_type, self, kInternal);
    Depend(rows, {kPgTypeOid, relation.oids.array_type}, row_type, kInternal);
  }
  if (relation.kind == RelationKind::kSequence) AddSequenceOwner(rows, relation, listing);
  AddColumnDependencies(rows, relation);
}

void AddConstraintDependencies(SystemRows& rows, const ListedConstraint& listed,
                               const Listing& listing) {
  const Address self{kPgConstraintOid, listed.oid};
  const Address index{kPgClassOid, listed.index_oid};
  for (const uint32_t column : listed.columns)
    Depend(rows, self, AddressOf(listed.table, column), kAutomatic);
  if (const ForeignKey* key = listed.foreign_key) {
    Depend(rows, self, index, kNormal);
    for (const uint32_t column : key->parent_columns)
      Depend(rows, self, AddressOf(listing.Get(key->parent), column), kNormal);
  } else if (index.oid != 0) {
    Depend(rows, index, self, kInternal);
  }
}

void ListDependencies(SystemRows& rows, const Listing& listing) {
  for (const ListedClass& listed : listing.Classes()) {
    if (listed.relation.kind != RelationKind::kSystem && listed.kind != 'c')
      AddRelationDependencies(rows, listed.relation, listing);
  }
  for (const Relation* type : listing.OfKind(RelationKind::kType)) {
    AddRelationDependencies(rows, *type, listing);
    Depend(rows, {kPgTypeOid, DeclarationOf(type->type).array_oid}, AddressOf(*type), kInternal);
  }
  for (const ListedConstraint& listed : listing.Constraints())
    AddConstraintDependencies(rows, listed, listing);
  for (const ListedIndex& listed : listing.Indexes()) {
    if (listed.index == nullptr || listed.index->index.is_constraint) continue;
    for (const IndexColumn& column : ColumnsOf(listed)) {
      const Address indexed{kPgClassOid, OidOf(listed.table.id), column.table_column};
      Depend(rows, AddressOf(*listed.index), indexed, kAutomatic);
    }
  }
}

void Comment(SystemRows& rows, Address object, std::string_view text) {
  if (text.empty()) return;
  rows.Add()
      .Set("objoid", object.oid)
      .Set("classoid", object.catalog)
      .Set("objsubid", object.column)
      .Set("description", text);
}

bool IsShared(const Relation& relation) {
  return relation.kind == RelationKind::kRole || relation.kind == RelationKind::kDatabase;
}

void ListComments(SystemRows& rows, const Listing& listing) {
  for (const Relation* relation : listing.definitions()) {
    if (IsShared(*relation) || relation->kind == RelationKind::kSink) continue;
    Comment(rows, AddressOf(*relation), relation->comment);
    if (HasPrimaryKey(*relation))
      Comment(rows, {kPgClassOid, relation->oids.key_index}, relation->key_index_comment);
    for (uint32_t place = 0; place < relation->columns.size(); ++place) {
      const ColumnDefinition& column = relation->columns[place];
      if (!column.hidden && !column.comment.empty())
        Comment(rows, AddressOf(*relation, place), column.comment);
    }
  }
  for (const ListedConstraint& listed : listing.Constraints()) {
    const Relation& holder = listed.unique != nullptr ? *listed.unique : listed.table;
    Comment(rows, {kPgConstraintOid, listed.oid},
            ConstraintComment(holder, std::string(listed.name)));
  }
}

void ListSharedComments(SystemRows& rows, const Listing& listing) {
  for (const Relation* relation : listing.definitions()) {
    if (!IsShared(*relation) || relation->comment.empty()) continue;
    rows.Add()
        .Set("objoid", relation->id)
        .Set("classoid", relation->kind == RelationKind::kRole ? kPgAuthIdOid : kPgDatabaseOid)
        .Set("description", relation->comment);
  }
}

constexpr Lister kDependencyListers[] = {
    {"pg_depend", ListDependencies},
    {"pg_description", ListComments},
    {"pg_shdescription", ListSharedComments},
};

}  // namespace

std::span<const Lister> DependencyListers() { return kDependencyListers; }

}  // namespace freshet
