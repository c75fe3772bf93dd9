// One database's definitions, regrouped into the objects that PostgreSQL's catalogs list. Every
// catalog that mentions a class, an index or a constraint reads it from here, so they agree.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/system/system_rows.h"
#include "sql/catalog/catalog.h"

namespace freshet {

inline constexpr uint32_t kPgCatalogSchema = 11;

// What has columns of its own: all of pg_class but the indexes.
struct ListedClass {
  uint32_t oid;
  char kind;  // As relkind. A source is a table, so that every tool lists it.
  const Relation& relation;
};

struct ListedColumn {
  std::string_view name;
  Type type;
  int16_t number = 0;
  const ColumnDefinition* definition = nullptr;  // Null but for a table, source or view.
  uint32_t place = 0;                            // Among the relation's columns.

  bool is_dropped() const { return definition != nullptr && definition->hidden; }
};

struct ListedIndex {
  uint32_t oid;
  std::string_view name;
  const Relation& table;
  const Relation* index;  // Null for that of a primary key, which is the table itself.

  bool is_unique() const { return index == nullptr || index->index.unique; }
};

struct IndexColumn {
  std::string_view name;
  Type type;
  int16_t table_column = 0;  // Its number there, or 0 for an expression.
  bool is_key = true;        // False after INCLUDE.
  SortOrder order;
};

struct ListedConstraint {
  uint32_t oid;
  std::string_view name;
  char kind;  // As contype.
  const Relation& table;
  std::vector<uint32_t> columns;  // Of the table.
  uint32_t index_oid = 0;         // What enforces it, or what a foreign key refers to.
  const Relation* unique = nullptr;
  const CheckConstraint* check = nullptr;
  const ForeignKey* foreign_key = nullptr;
};

// Borrows from `catalog`, whose viewpoint chooses the database.
class Listing {
 public:
  explicit Listing(const Catalog& catalog);

  const Catalog& catalog() const { return catalog_; }
  const std::string& database_name() const { return database_name_; }

  // Of every kind, roles and databases too.
  std::span<const Relation* const> definitions() const { return definitions_; }
  std::vector<const Relation*> OfKind(RelationKind kind) const;

  std::vector<ListedClass> Classes() const;
  std::vector<ListedIndex> Indexes() const;
  std::vector<ListedConstraint> Constraints() const;

  const Relation& Get(RelationId id) const;  // It must exist.
  uint32_t SchemaOid(std::string_view name) const;
  bool HasIndexes(const Relation& relation) const;
  bool HasTriggers(const Relation& relation) const;

 private:
  void AddForeignKeys(const Relation& table, std::vector<ListedConstraint>& constraints) const;

  const Catalog& catalog_;
  std::string database_name_;
  std::vector<const Relation*> definitions_;
  std::map<std::string_view, uint32_t> schemas_;
};

std::vector<ListedColumn> ColumnsOf(const ListedClass& listed);  // Dropped ones too.
std::vector<IndexColumn> ColumnsOf(const ListedIndex& listed);

std::vector<int64_t> AttributeNumbers(const Relation& table, std::span<const uint32_t> columns);

// Leaves the column NULL while the object has its initial grants.
void SetAcl(SystemRows& rows, std::string_view column, const Relation& object,
            const Catalog& catalog);

// Adds the rows of one relation of pg_catalog or information_schema.
struct Lister {
  std::string_view name;
  void (*add_rows)(SystemRows& rows, const Listing& listing);
};

}  // namespace freshet
