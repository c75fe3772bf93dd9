// Runs INSERT, UPDATE and DELETE, whose plans are optimized.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "server/statement/statement_context.h"
#include "server/statement/statement_result.h"
#include "sql/binder/bound_statement.h"
#include "sql/types/batch.h"

namespace freshet {

struct Written {
  size_t count = 0;
  std::unique_ptr<BatchStream> returned;  // The rows of RETURNING. The statement must outlive it.
};

// Nothing if the table's definition, or a row to be changed, is no longer as the statement saw it.
// Then nothing was written: bind it again and run it on the newest version.
std::optional<Written> RunInsert(const BoundInsert& insert, const StatementContext& context);
std::optional<Written> RunUpdate(const BoundUpdate& update, const StatementContext& context);
std::optional<Written> RunDelete(const BoundDelete& deletion, const StatementContext& context);

// For COPY FROM, whose rows come later. Null if it must be bound again.
std::unique_ptr<RowSink> OpenInsert(std::shared_ptr<const BoundInsert> insert,
                                    const StatementContext& context);

}  // namespace freshet
