// The statements of any dialect that read Flink's tables: queries, subscriptions, writes, and the
// definitions of materialized views and sinks.
#pragma once

#include <utility>

#include "server/statement/prepared_statement.h"
#include "server/statement/statement_context.h"

namespace freshet {

// For one whose `reads_flink_tables` is set. Gives what to run in its place, and in which context.
// The sources that it reads last as long as that statement does.
std::pair<CompiledPtr, StatementContext> WithOwnSources(const CompiledStatement& compiled,
                                                        const StatementContext& context);

// As CreateRelation, after giving a materialized view or a sink its own sources, and the settings
// of Flink's dialect if it was written in that.
void CreateWithOwnSources(const BoundCreate& create, const StatementContext& context);

}  // namespace freshet
