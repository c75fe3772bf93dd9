#include "server/system/listing.h"

#include <algorithm>
#include <optional>

#include "sql/catalog/deparse.h"
#include "sql/catalog/flink_tables.h"
#include "sql/catalog/ksql_types.h"
#include "sql/catalog/part_oids.h"
#include "sql/catalog/postgres_catalogs.h"
#include "sql/catalog/privileges.h"
#include "sql/catalog/shown_types.h"
#include "sql/expr/analyze.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

std::optional<ListedClass> AsClass(const Relation& relation) {
  const uint32_t oid = OidOf(relation.id);
  switch (relation.kind) {
    case RelationKind::kTable:
    case RelationKind::kSource:
      if (relation.feed.kind == FeedKind::kDatabase) break;  // Tools would try to read it.
      return ListedClass{oid, 'r', relation};
    case RelationKind::kView:
      return ListedClass{oid, 'v', relation};
    case RelationKind::kMaterializedView:
      return ListedClass{oid, 'm', relation};
    case RelationKind::kSequence:
      return ListedClass{oid, 'S', relation};
    case RelationKind::kSystem:
      return ListedClass{oid, IsCatalogTable(relation) ? 'r' : 'v', relation};
    case RelationKind::kType:
      if (relation.oids.type_class == 0) break;
      return ListedClass{relation.oids.type_class, 'c', relation};
    case RelationKind::kSink:
    case RelationKind::kIndex:
    case RelationKind::kSchema:
    case RelationKind::kSecret:
    case RelationKind::kConnection:
    case RelationKind::kRole:
    case RelationKind::kDatabase:
      break;
  }
  return std::nullopt;
}

ListedConstraint UniqueConstraint(const Relation& index, const Relation& table) {
  ListedConstraint unique{index.oids.constraint, index.name, 'u', table};
  for (uint32_t i = 0; i < index.index.declared; ++i) {
    if (const auto* column = std::get_if<ColumnRef>(&index.index.columns[i].node))
      unique.columns.push_back(column->index);
  }
  unique.index_oid = OidOf(index.id);
  unique.unique = &index;
  return unique;
}

ListedConstraint Check(const CheckConstraint& check, const Relation& table) {
  const auto read = ColumnsRead(check.condition);
  ListedConstraint listed{check.oid, check.name, 'c', table, {read.begin(), read.end()}};
  listed.check = &check;
  return listed;
}

// An index's column goes by the text of its expression. PostgreSQL keeps only a function's name.
std::string_view NameOfExpression(std::string_view text) {
  const size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_");
  if (end == std::string_view::npos) return text;
  return end > 0 && text[end] == '(' ? text.substr(0, end) : "expr";
}

IndexColumn PlainColumn(const Relation& table, uint32_t place) {
  const ColumnDefinition& column = table.columns[place];
  return {column.name, column.type, AttributeNumber(table, place)};
}

}  // namespace

Listing::Listing(const Catalog& catalog) : catalog_(catalog) {
  if (const RelationPtr database = catalog.Find(catalog.viewpoint().database))
    database_name_ = database->name;
  for (const auto& [id, relation] : catalog.relations()) {
    if (!catalog.Shows(*relation) || IsPartOfJob(*relation) || IsKsqlType(*relation)) continue;
    definitions_.push_back(relation.get());
    if (relation->kind == RelationKind::kSchema) schemas_[relation->name] = OidOf(id);
  }
}

std::vector<const Relation*> Listing::OfKind(RelationKind kind) const {
  std::vector<const Relation*> found = definitions_;
  std::erase_if(found, [kind](const Relation* relation) { return relation->kind != kind; });
  return found;
}

std::vector<ListedClass> Listing::Classes() const {
  std::vector<ListedClass> classes;
  for (const Relation* relation : definitions_) {
    if (const std::optional<ListedClass> listed = AsClass(*relation)) classes.push_back(*listed);
  }
  return classes;
}

std::vector<ListedIndex> Listing::Indexes() const {
  std::vector<ListedIndex> indexes;
  for (const Relation* relation : definitions_) {
    if (relation->kind == RelationKind::kIndex) {
      indexes.push_back(
          {OidOf(relation->id), relation->name, Get(relation->index.parent), relation});
    } else if (HasPrimaryKey(*relation)) {
      indexes.push_back({relation->oids.key_index, relation->key_name, *relation, nullptr});
    }
  }
  return indexes;
}

std::vector<ListedConstraint> Listing::Constraints() const {
  std::vector<ListedConstraint> constraints;
  for (const Relation* relation : definitions_) {
    if (relation->kind == RelationKind::kIndex && relation->index.is_constraint)
      constraints.push_back(UniqueConstraint(*relation, Get(relation->index.parent)));
    if (HasPrimaryKey(*relation)) {
      constraints.push_back({relation->oids.constraint, relation->key_name, 'p', *relation,
                             relation->layout.key, relation->oids.key_index});
    }
    for (const CheckConstraint& check : relation->checks)
      constraints.push_back(Check(check, *relation));
    AddForeignKeys(*relation, constraints);
  }
  return constraints;
}

void Listing::AddForeignKeys(const Relation& table,
                             std::vector<ListedConstraint>& constraints) const {
  for (const ForeignKey& key : table.foreign_keys) {
    const bool is_to_primary_key = key.parent_key == key.parent;
    const uint32_t index =
        is_to_primary_key ? Get(key.parent).oids.key_index : OidOf(key.parent_key);
    constraints.push_back({OidOf(key.id), key.name, 'f', table, key.columns, index});
    constraints.back().foreign_key = &key;
  }
}

const Relation& Listing::Get(RelationId id) const {
  const RelationPtr relation = catalog_.Find(id);
  if (relation == nullptr) FRESHET_FAIL("a definition names {}, which is gone", OidOf(id));
  return *relation;
}

uint32_t Listing::SchemaOid(std::string_view name) const {
  const auto found = schemas_.find(name);
  return found == schemas_.end() ? 0 : found->second;
}

bool Listing::HasIndexes(const Relation& relation) const {
  return HasPrimaryKey(relation) || !catalog_.IndexesOf(relation.id).empty();
}

// PostgreSQL enforces foreign keys with triggers, and psql looks for the keys only if it has some.
bool Listing::HasTriggers(const Relation& relation) const {
  if (relation.kind != RelationKind::kTable) return false;
  return !relation.foreign_keys.empty() || !catalog_.ReferrersOf(relation.id).empty();
}

std::vector<ListedColumn> ColumnsOf(const ListedClass& listed) {
  if (listed.kind == 'S') {
    return {{"last_value", TypeId::kInt64, 1},
            {"log_cnt", TypeId::kInt64, 2},
            {"is_called", TypeId::kBool, 3}};
  }
  const Relation& relation = listed.relation;
  std::vector<ListedColumn> columns;
  columns.reserve(relation.columns.size());
  int16_t number = 0;
  if (listed.kind == 'c') {
    for (const RecordField& field : RecordFields(relation.type))
      columns.push_back({field.name, field.type, ++number});
    return columns;
  }
  for (uint32_t place = 0; place < relation.columns.size(); ++place) {
    const ColumnDefinition& column = relation.columns[place];
    if (column.hidden && !IsDroppedColumn(relation, place)) continue;
    columns.push_back({column.name, ShownType(relation, column), ++number, &column, place});
  }
  return columns;
}

std::vector<IndexColumn> ColumnsOf(const ListedIndex& listed) {
  std::vector<IndexColumn> columns;
  if (listed.index == nullptr) {
    columns.reserve(listed.table.layout.key.size());
    for (const uint32_t place : listed.table.layout.key)
      columns.push_back(PlainColumn(listed.table, place));
    return columns;
  }
  const Relation& index = *listed.index;
  for (uint32_t i = 0; i < index.index.declared; ++i) {
    IndexColumn column{NameOfExpression(index.columns[i].name), index.columns[i].type};
    if (const auto* plain = std::get_if<ColumnRef>(&index.index.columns[i].node))
      column = PlainColumn(listed.table, plain->index);
    column.order = index.layout.key_orders[i];
    columns.push_back(column);
  }
  for (const uint32_t place : IncludedColumns(index, listed.table)) {
    columns.push_back(PlainColumn(listed.table, place));
    columns.back().is_key = false;
  }
  return columns;
}

std::vector<int64_t> AttributeNumbers(const Relation& table, std::span<const uint32_t> columns) {
  std::vector<int64_t> numbers;
  numbers.reserve(columns.size());
  for (const uint32_t column : columns) numbers.push_back(AttributeNumber(table, column));
  return numbers;
}

void SetAcl(SystemRows& rows, std::string_view column, const Relation& object,
            const Catalog& catalog) {
  if (!object.grants || !rows.Wants(column)) return;
  std::vector<std::string> items;
  items.reserve(object.grants->size());
  for (const Grant& grant : *object.grants) items.push_back(AclItemText(catalog, grant));
  rows.Set(column, items);
}

}  // namespace freshet
