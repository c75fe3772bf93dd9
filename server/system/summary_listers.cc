// The views of pg_catalog that present its tables by name. In those of statistics, what Freshet
// does not count is NULL.

#include "server/system/listers.h"
#include "sql/catalog/deparse.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

void ListTables(SystemRows& rows, const Listing& listing) {
  for (const auto& [oid, kind, table] : listing.Classes()) {
    if (kind != 'r') continue;
    rows.Add()
        .Set("schemaname", table.schema)
        .Set("tablename", table.name)
        .Set("tableowner", RoleName(listing.catalog(), table.owner))
        .Set("hasindexes", listing.HasIndexes(table))
        .Set("hasrules", false)
        .Set("hastriggers", listing.HasTriggers(table))
        .Set("rowsecurity", false);
  }
}

void SetDefinition(SystemRows& rows, const Relation& view, const Listing& listing) {
  if (view.kind != RelationKind::kSystem && rows.Wants("definition"))
    rows.Set("definition", DeparseView(view, listing.catalog()));
}

void ListViews(SystemRows& rows, const Listing& listing) {
  for (const auto& [oid, kind, view] : listing.Classes()) {
    if (kind != 'v') continue;
    rows.Add()
        .Set("schemaname", view.schema)
        .Set("viewname", view.name)
        .Set("viewowner", RoleName(listing.catalog(), view.owner));
    SetDefinition(rows, view, listing);
  }
}

void ListMaterializedViews(SystemRows& rows, const Listing& listing) {
  for (const Relation* view : listing.OfKind(RelationKind::kMaterializedView)) {
    rows.Add()
        .Set("schemaname", view->schema)
        .Set("matviewname", view->name)
        .Set("matviewowner", RoleName(listing.catalog(), view->owner))
        .Set("hasindexes", listing.HasIndexes(*view))
        .Set("ispopulated", true);
    SetDefinition(rows, *view, listing);
  }
}

void ListIndexDefinitions(SystemRows& rows, const Listing& listing) {
  for (const ListedIndex& listed : listing.Indexes()) {
    rows.Add()
        .Set("schemaname", listed.table.schema)
        .Set("tablename", listed.table.name)
        .Set("indexname", listed.name);
    if (!rows.Wants("indexdef")) continue;
    rows.Set("indexdef", listed.index == nullptr ? DeparseKeyIndex(listed.table, listing.catalog())
                                                 : DeparseIndex(*listed.index, listing.catalog()));
  }
}

template <bool kWithCatalogs>
void ListTableStatistics(SystemRows& rows, const Listing& listing) {
  for (const auto& [oid, kind, table] : listing.Classes()) {
    if (kind != 'r' && kind != 'm') continue;
    if (!kWithCatalogs && table.kind == RelationKind::kSystem) continue;
    rows.Add().Set("relid", oid).Set("schemaname", table.schema).Set("relname", table.name);
  }
}

void ListIndexStatistics(SystemRows& rows, const Listing& listing) {
  for (const ListedIndex& listed : listing.Indexes()) {
    rows.Add()
        .Set("relid", listed.table.id)
        .Set("indexrelid", listed.oid)
        .Set("schemaname", listed.table.schema)
        .Set("relname", listed.table.name)
        .Set("indexrelname", listed.name);
  }
}

void ListDatabaseStatistics(SystemRows& rows, const Listing& listing) {
  for (const Relation* database : listing.OfKind(RelationKind::kDatabase))
    rows.Add().Set("datid", database->id).Set("datname", database->name);
}

constexpr Lister kSummaryListers[] = {
    {"pg_indexes", ListIndexDefinitions},
    {"pg_matviews", ListMaterializedViews},
    {"pg_stat_all_indexes", ListIndexStatistics},
    {"pg_stat_all_tables", ListTableStatistics<true>},
    {"pg_stat_database", ListDatabaseStatistics},
    {"pg_stat_user_indexes", ListIndexStatistics},
    {"pg_stat_user_tables", ListTableStatistics<false>},
    {"pg_statio_all_indexes", ListIndexStatistics},
    {"pg_statio_all_tables", ListTableStatistics<true>},
    {"pg_statio_user_indexes", ListIndexStatistics},
    {"pg_statio_user_tables", ListTableStatistics<false>},
    {"pg_tables", ListTables},
    {"pg_views", ListViews},
};

}  // namespace

std::span<const Lister> SummaryListers() { return kSummaryListers; }

}  // namespace freshet
