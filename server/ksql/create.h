// CREATE STREAM and CREATE TABLE, and INSERT INTO ... SELECT.
#pragma once

#include <optional>
#include <string>

#include "server/ksql/commands.h"
#include "server/ksql/topics.h"

namespace freshet {

// These give nothing if the statement, whose `text` they store, must run again.
std::optional<KsqlStatus> RunKsqlCreate(const ast::KsqlCreate& create, const std::string& text,
                                        TopicProvider& topics, const StatementContext& context);
std::optional<KsqlStatus> RunKsqlInsertQuery(const ast::KsqlInsertQuery& insert,
                                             const std::string& text,
                                             const StatementContext& context);

}  // namespace freshet
