// SHOW and LIST.
#pragma once

#include <string_view>

#include "server/statement/statement_context.h"
#include "server/statement/statement_result.h"
#include "sql/ast/ksql.h"

namespace freshet {

inline constexpr std::string_view kKsqlServiceId = "default_";

StatementResult ShowKsql(const ast::KsqlShow& show, const StatementContext& context);

}  // namespace freshet
