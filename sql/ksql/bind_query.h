// Turns ksqlDB's queries into plans.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/ast/ksql.h"
#include "sql/catalog/ksql.h"
#include "sql/ksql/properties.h"

namespace freshet {

// Throws 42P01. It checks no privilege, and nor does anything else here.
KsqlObject ResolveKsqlObject(const ast::Name& name, const Catalog& catalog);

struct PersistentQuery {
  // Gives the columns of a sink (sql/catalog/ksql.h) for `columns` and `window`, one record a row.
  Plan plan;
  std::vector<KsqlColumn> columns;  // Keys first.
  bool is_table = false;
  KsqlWindowing window;
  std::vector<KsqlObject> sources;  // In the order of FROM.
};

// A stream that `may_drop_key` need not select its key.
PersistentQuery BindPersistentQuery(const ast::KsqlSelect& select, bool may_drop_key,
                                    const KsqlProperties& properties, const Catalog& catalog);

// For a TIMESTAMP option: gives each record the time of that column of the result.
void UseTimestampColumn(const std::string& column, const std::string& format,
                        PersistentQuery& query);

// A push or a pull query.
struct ClientQuery {
  // Its first columns are `columns`. That of a pull query runs once. That of a push query is a
  // materialized view's, and so is yet to go through PlanView. Of a stream it then gives each
  // record in order. Of a table it gives the changes of its rows, by `key`, and its columns after
  // `columns` are the key's unselected ones and ROWTIME. A push query's LIMIT is left to the
  // caller.
  Plan plan;
  std::vector<KsqlColumn> columns;  // In the order of SELECT.
  bool is_table = false;
  std::vector<uint32_t> key;
  std::vector<KsqlObject> sources;
};
ClientQuery BindPushQuery(const ast::KsqlSelect& select, const KsqlProperties& properties,
                          const Catalog& catalog);
ClientQuery BindPullQuery(const ast::KsqlSelect& select, const Catalog& catalog);

// The records of a sink for `table` that delete its present rows for which `where` is true. It
// runs once. Their times are NULL.
Plan BindTombstones(const KsqlObject& table, const std::optional<ast::Expr>& where,
                    const Catalog& catalog);

// Gives a source that has been through StoreDefinition its layout, generated columns and watermark.
void CompleteRecordSource(Relation& source);

// The plan of the materialized view of the table that has this source.
Plan BindTableView(const Relation& records);

// Calls StartAtEndOf as auto.offset.reset says.
void ChooseStarts(std::span<const KsqlObject> sources, const KsqlProperties& properties,
                  Relation& job);

std::vector<std::string> KsqlAggregateNames();      // Sorted, in upper case.
std::vector<std::string> KsqlTableFunctionNames();  // Likewise.

}  // namespace freshet
