// CREATE TYPE and DROP TYPE. A type is only another spelling, so nothing depends on it.
#pragma once

#include <optional>
#include <string>

#include "server/ksql/commands.h"

namespace freshet {

// These give nothing if the statement must run again.
std::optional<KsqlStatus> RunKsqlCreateType(const ast::KsqlCreateType& create,
                                            const std::string& text,
                                            const StatementContext& context);
std::optional<KsqlStatus> RunKsqlDropType(const ast::KsqlDropType& drop,
                                          const StatementContext& context);

}  // namespace freshet
