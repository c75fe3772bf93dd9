// Gets from a table in the catalog (sql/catalog/flink_tables.h) to its connector.
#pragma once

#include <map>
#include <span>
#include <string>

#include "server/connectors/options.h"
#include "server/flink/table_connector.h"
#include "server/statement/statement_context.h"
#include "sql/ast/statement.h"

namespace freshet {

// Throws unless its option 'connector' names one.
const TableConnector& ConnectorOf(const FlinkTable& table);

// Its secrets are in the open.
FlinkTable OpenDeclaration(const Relation& declared, const StatementContext& context);

// With a hint's options in place of its own, which are then checked again.
FlinkTable OpenDeclaration(const Relation& declared, const Options& hinted,
                           const StatementContext& context);

Options OptionsOf(std::span<const ast::Option> written);  // Of a repeated one, the last holds.

// With its columns, watermark, feed and options, but no schema or id. A connector that captures a
// database gives a table of FeedKind::kCaptured, with the options of its source.
Relation DefineSourceFor(const FlinkTable& table, const Relation& declared);

}  // namespace freshet
