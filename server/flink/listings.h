// SHOW, DESCRIBE and the bare SET of Flink's dialect. server/statement/flink_fields.h has their
// columns.
#pragma once

#include "server/statement/statement_context.h"
#include "server/statement/statement_result.h"
#include "sql/ast/flink.h"

namespace freshet {

StatementResult ShowFlinkObjects(const ast::FlinkShow& show, const StatementContext& context);
StatementResult DescribeFlinkObject(const ast::FlinkDescribe& describe, const Catalog& catalog);
StatementResult ShowFlinkSettings(const Settings& settings);

}  // namespace freshet
