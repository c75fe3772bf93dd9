// Indexes and constraints.

#include "server/system/listers.h"
#include "sql/catalog/deparse.h"

namespace freshet {
namespace {

// The bits of indoption.
constexpr int64_t kDescending = 1;
constexpr int64_t kNullsFirst = 2;

void SetIndexColumns(SystemRows& rows, const ListedIndex& listed) {
  std::span<const std::string> class_names;
  if (listed.index != nullptr) class_names = listed.index->index.operator_classes;
  std::vector<int64_t> numbers;
  std::vector<int64_t> collations;
  std::vector<int64_t> classes;
  std::vector<int64_t> options;
  for (const IndexColumn& column : ColumnsOf(listed)) {
    numbers.push_back(column.table_column);
    if (!column.is_key) continue;
    std::string_view class_name;
    if (classes.size() < class_names.size()) class_name = class_names[classes.size()];
    collations.push_back(FactsOfType(column.type).collation);
    classes.push_back(OperatorClassOid(class_name, column.type));
    options.push_back((column.order.descending ? kDescending : 0) |
                      (column.order.nulls_first ? kNullsFirst : 0));
  }
  rows.Set("indnatts", numbers.size())
      .Set("indnkeyatts", options.size())
      .Set("indkey", numbers)
      .Set("indcollation", collations)
      .Set("indclass", classes)
      .Set("indoption", options);
}

void SetIndexExpressions(SystemRows& rows, const IndexDefinition& index, const Relation& table,
                         const Catalog& catalog) {
  std::vector<Expr> computed;
  for (const Expr& column : std::span(index.columns).first(index.declared)) {
    if (!std::holds_alternative<ColumnRef>(column.node)) computed.push_back(column);
  }
  if (!computed.empty() && rows.Wants("indexprs"))
    rows.Set("indexprs", NodeTreeOf(computed, table, catalog));
  if (index.predicate && rows.Wants("indpred"))
    rows.Set("indpred", NodeTreeOf({&*index.predicate, 1}, table, catalog));
}

void ListIndexes(SystemRows& rows, const Listing& listing) {
  for (const ListedIndex& listed : listing.Indexes()) {
    const bool is_primary = listed.index == nullptr;
    rows.Add()
        .Set("indexrelid", listed.oid)
        .Set("indrelid", listed.table.id)
        .Set("indisunique", listed.is_unique())
        .Set("indnullsnotdistinct", !is_primary && !listed.index->index.nulls_distinct)
        .Set("indisprimary", is_primary)
        .Set("indimmediate", true)
        .Set("indisvalid", true)
        .Set("indisready", true)
        .Set("indislive", true);
    SetIndexColumns(rows, listed);
    if (!is_primary)
      SetIndexExpressions(rows, listed.index->index, listed.table, listing.catalog());
  }
}

char LetterOf(ReferentialAction action) {
  constexpr std::string_view kLetters = "arcnd";
  return kLetters[static_cast<size_t>(action)];
}

void SetForeignKey(SystemRows& rows, const ForeignKey& key, const Relation& table,
                   const Listing& listing) {
  rows.Set("condeferrable", key.deferral != Deferral::kNotDeferrable)
      .Set("condeferred", key.deferral == Deferral::kInitiallyDeferred)
      .Set("convalidated", key.validated)
      .Set("confrelid", key.parent)
      .Set("confupdtype", LetterOf(key.on_update))
      .Set("confdeltype", LetterOf(key.on_delete))
      .Set("confmatchtype", key.match_full ? 'f' : 's')
      .Set("confkey", AttributeNumbers(listing.Get(key.parent), key.parent_columns));
  if (!key.cleared.empty()) rows.Set("confdelsetcols", AttributeNumbers(table, key.cleared));
}

void ListConstraints(SystemRows& rows, const Listing& listing) {
  for (const ListedConstraint& listed : listing.Constraints()) {
    rows.Add()
        .Set("oid", listed.oid)
        .Set("conname", listed.name)
        .Set("connamespace", listing.SchemaOid(listed.table.schema))
        .Set("contype", listed.kind)
        .Set("convalidated", listed.check == nullptr || listed.check->validated)
        .Set("conrelid", listed.table.id)
        .Set("conindid", listed.index_oid)
        .Set("confupdtype", ' ')
        .Set("confdeltype", ' ')
        .Set("confmatchtype", ' ')
        .Set("conislocal", true)
        .Set("connoinherit", listed.check == nullptr);
    if (!listed.columns.empty()) rows.Set("conkey", AttributeNumbers(listed.table, listed.columns));
    if (listed.foreign_key != nullptr)
      SetForeignKey(rows, *listed.foreign_key, listed.table, listing);
    if (listed.check != nullptr && rows.Wants("conbin")) {
      rows.Set("conbin",
               NodeTreeOf({&listed.check->condition, 1}, listed.table, listing.catalog()));
    }
  }
}

constexpr Lister kConstraintListers[] = {{"pg_constraint", ListConstraints},
                                         {"pg_index", ListIndexes}};

}  // namespace

std::span<const Lister> ConstraintListers() { return kConstraintListers; }

}  // namespace freshet
