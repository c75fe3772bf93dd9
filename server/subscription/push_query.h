// Runs ksqlDB's push queries, as subscriptions to jobs that last as long as they do.
#pragma once

#include <cstdint>
#include <optional>

#include "server/statement/statement_context.h"
#include "server/statement/statement_result.h"
#include "sql/ksql/bind_query.h"

namespace freshet {

// The result is `live`, and has the query's `columns`. A row of weight -1 is a table's tombstone,
// in which all but the key's columns are NULL. The caller has checked privileges.
StatementResult StartPushQuery(ClientQuery query, std::optional<int64_t> limit,
                               const KsqlProperties& properties, const StatementContext& context);

}  // namespace freshet
