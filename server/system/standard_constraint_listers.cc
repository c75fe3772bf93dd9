// information_schema: constraints. PostgreSQL hides them from a role that may only read their
// table, though pg_constraint shows them to all. Here any privilege will do, so that a BI tool's
// reader finds the keys.

#include <fmt/core.h>

#include <algorithm>

#include "server/system/listers.h"
#include "server/system/standard_columns.h"
#include "sql/catalog/deparse.h"
#include "sql/catalog/part_oids.h"

namespace freshet {
namespace {

std::vector<ListedConstraint> ListedConstraints(const Listing& listing) {
  std::vector<ListedConstraint> constraints;
  for (ListedConstraint& listed : listing.Constraints()) {
    if (IsListedFor(listing, listed.table)) constraints.push_back(std::move(listed));
  }
  return constraints;
}

// The standard counts NOT NULL as a check.
struct NotNull {
  std::string name;
  const Relation& table;
  std::string_view column;
};

std::vector<NotNull> ListedNotNulls(const Listing& listing) {
  std::vector<NotNull> found;
  for (const ListedClass& listed : ListedTables(listing)) {
    if (listed.kind != 'r') continue;
    const uint32_t schema = listing.SchemaOid(listed.relation.schema);
    for (const ListedColumn& column : ColumnsOf(listed)) {
      if (column.is_dropped() || !column.definition->not_null) continue;
      found.push_back({fmt::format("{}_{}_{}_not_null", schema, listed.oid, column.number),
                       listed.relation, column.name});
    }
  }
  return found;
}

void SetName(SystemRows& rows, const ListedConstraint& listed, const Listing& listing) {
  SetFullName(rows, "constraint", listed.table.schema, listed.name, listing);
}

std::string_view TypeOf(const ListedConstraint& listed) {
  if (listed.check != nullptr) return "CHECK";
  if (listed.foreign_key != nullptr) return "FOREIGN KEY";
  return listed.unique != nullptr ? "UNIQUE" : "PRIMARY KEY";
}

void SetKind(SystemRows& rows, std::string_view type, Deferral deferral) {
  rows.Set("constraint_type", type)
      .Set("is_deferrable", YesOrNo(deferral != Deferral::kNotDeferrable))
      .Set("initially_deferred", YesOrNo(deferral == Deferral::kInitiallyDeferred))
      .Set("enforced", "YES");
}

void ListTableConstraints(SystemRows& rows, const Listing& listing) {
  for (const ListedConstraint& listed : ListedConstraints(listing)) {
    SetName(rows.Add(), listed, listing);
    SetFullName(rows, "table", listed.table, listing);
    const ForeignKey* key = listed.foreign_key;
    SetKind(rows, TypeOf(listed), key != nullptr ? key->deferral : Deferral::kNotDeferrable);
    if (listed.unique != nullptr)
      rows.Set("nulls_distinct", YesOrNo(listed.unique->index.nulls_distinct));
  }
  for (const NotNull& listed : ListedNotNulls(listing)) {
    SetFullName(rows.Add(), "constraint", listed.table.schema, listed.name, listing);
    SetFullName(rows, "table", listed.table, listing);
    SetKind(rows, "CHECK", Deferral::kNotDeferrable);
  }
}

void ListChecks(SystemRows& rows, const Listing& listing) {
  for (const ListedConstraint& listed : ListedConstraints(listing)) {
    if (listed.check == nullptr) continue;
    SetName(rows.Add(), listed, listing);
    const std::string text = DeparseExpr(listed.check->condition, listed.table, listing.catalog());
    rows.Set("check_clause", '(' + text + ')');
  }
  for (const NotNull& listed : ListedNotNulls(listing)) {
    SetFullName(rows.Add(), "constraint", listed.table.schema, listed.name, listing);
    rows.Set("check_clause", fmt::format("{} IS NOT NULL", listed.column));
  }
}

// Where a column that a foreign key refers to stands in the parent's key, from 1.
size_t PositionInParentKey(const ForeignKey& key, uint32_t parent_column, const Listing& listing) {
  const Relation& parent = listing.Get(key.parent);
  const Relation* index = key.parent_key == key.parent ? nullptr : &listing.Get(key.parent_key);
  const std::vector<IndexColumn> columns = ColumnsOf(ListedIndex{0, "", parent, index});
  const int16_t number = AttributeNumber(parent, parent_column);
  return std::ranges::find(columns, number, &IndexColumn::table_column) - columns.begin() + 1;
}

void ListKeyColumns(SystemRows& rows, const Listing& listing) {
  for (const ListedConstraint& listed : ListedConstraints(listing)) {
    if (listed.check != nullptr) continue;
    for (size_t i = 0; i < listed.columns.size(); ++i) {
      SetName(rows.Add(), listed, listing);
      SetFullName(rows, "table", listed.table, listing);
      rows.Set("column_name", listed.table.columns[listed.columns[i]].name)
          .Set("ordinal_position", i + 1);
      if (const ForeignKey* key = listed.foreign_key) {
        rows.Set("position_in_unique_constraint",
                 PositionInParentKey(*key, key->parent_columns[i], listing));
      }
    }
  }
}

// A foreign key uses the table that it refers to.
const Relation& TableUsedBy(const ListedConstraint& listed, const Listing& listing) {
  return listed.foreign_key != nullptr ? listing.Get(listed.foreign_key->parent) : listed.table;
}

void ListUsedColumns(SystemRows& rows, const Listing& listing) {
  for (const ListedConstraint& listed : listing.Constraints()) {
    const Relation& table = TableUsedBy(listed, listing);
    if (!IsListedFor(listing, table)) continue;
    const ForeignKey* key = listed.foreign_key;
    for (const uint32_t column : key != nullptr ? key->parent_columns : listed.columns) {
      SetFullName(rows.Add(), "table", table, listing);
      SetName(rows.Set("column_name", table.columns[column].name), listed, listing);
    }
  }
}

void ListUsedTables(SystemRows& rows, const Listing& listing) {
  for (const ListedConstraint& listed : listing.Constraints()) {
    const Relation& table = TableUsedBy(listed, listing);
    if (listed.check != nullptr || !IsListedFor(listing, table)) continue;
    SetFullName(rows.Add(), "table", table, listing);
    SetName(rows, listed, listing);
  }
}

std::string_view RuleOf(ReferentialAction action) {
  constexpr std::string_view kRules[] = {"NO ACTION", "RESTRICT", "CASCADE", "SET NULL",
                                         "SET DEFAULT"};
  return kRules[static_cast<size_t>(action)];
}

void ListForeignKeys(SystemRows& rows, const Listing& listing) {
  for (const ListedConstraint& listed : ListedConstraints(listing)) {
    const ForeignKey* key = listed.foreign_key;
    if (key == nullptr) continue;
    SetName(rows.Add(), listed, listing);
    const Relation& target = listing.Get(key->parent_key);
    if (key->parent_key == key->parent) {
      SetFullName(rows, "unique_constraint", target.schema, target.key_name, listing);
    } else if (target.index.is_constraint) {
      SetFullName(rows, "unique_constraint", target, listing);
    }
    rows.Set("match_option", key->match_full ? "FULL" : "NONE")
        .Set("update_rule", RuleOf(key->on_update))
        .Set("delete_rule", RuleOf(key->on_delete));
  }
}

constexpr Lister kStandardConstraintListers[] = {
    {"check_constraints", ListChecks},
    {"constraint_column_usage", ListUsedColumns},
    {"constraint_table_usage", ListUsedTables},
    {"key_column_usage", ListKeyColumns},
    {"referential_constraints", ListForeignKeys},
    {"table_constraints", ListTableConstraints},
};

}  // namespace

std::span<const Lister> StandardConstraintListers() { return kStandardConstraintListers; }

}  // namespace freshet
