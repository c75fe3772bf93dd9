// CREATE TABLE and DROP in Flink's dialect. Neither contacts anything outside.
#pragma once

#include <optional>

#include "server/statement/statement_context.h"
#include "server/statement/statement_result.h"
#include "sql/ast/flink.h"

namespace freshet {

// As RunFlink. With AS SELECT, it starts the job too.
std::optional<StatementResult> CreateFlinkTable(const ast::FlinkCreateTable& create,
                                                const StatementContext& context);
std::optional<StatementResult> DropFlinkObject(const ast::FlinkDrop& drop,
                                               const StatementContext& context);

}  // namespace freshet
