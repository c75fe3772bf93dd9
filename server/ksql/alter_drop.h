// ALTER and DROP of streams and tables.
#pragma once

#include <optional>
#include <string>

#include "server/ksql/commands.h"
#include "server/ksql/topics.h"

namespace freshet {

// These give nothing if the statement must run again. `text` is added to the statement that is
// stored.
std::optional<KsqlStatus> RunKsqlAlter(const ast::KsqlAlter& alter, const std::string& text,
                                       TopicProvider& topics, const StatementContext& context);
std::optional<KsqlStatus> RunKsqlDrop(const ast::KsqlDrop& drop, TopicProvider& topics,
                                      const StatementContext& context);

}  // namespace freshet
