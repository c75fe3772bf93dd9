// Reads freshet.late_rows, and deletes from it.
#pragma once

#include <memory>
#include <optional>

#include "server/statement/dml.h"
#include "server/statement/statement_context.h"

namespace freshet {

// Gives those of the views whose errors the role may see, less what its transaction has deleted.
std::unique_ptr<BatchStream> OpenLateRows(const Scan& scan, const StatementContext& context);

// Throws 42501 if it matches a row of a view that the role does not own.
Written DeleteLateRows(const BoundDelete& deletion, const StatementContext& context);

}  // namespace freshet
