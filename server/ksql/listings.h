// SHOW and LIST.
#pragma once

#include <string_view>

#include "server/statement/statement_context.h"
#include "server/statement/statement_result.h"
#include "sql/ast/ksql.h"

namespace freshet {

inline constexpr std::string_view kKsqlServiceId = "default_";

StatementResult ShowKsql(const ast::KsqlShow& show, const StatementContext& context);

// For what reads the cluster other than through a stream or a table. Throws 42501.
void RequireRightToBrowse(const Catalog& catalog);

}  // namespace freshet
