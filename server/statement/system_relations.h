// Finds the rows of a kSystem relation. Most come from server/system. Those that need the session
// or the server come from a RowSource, which system_relations.cc lists under the relation's name.
#pragma once

#include <memory>

#include "server/statement/statement_context.h"
#include "server/system/system_rows.h"
#include "sql/plan/plan.h"
#include "sql/types/batch.h"

namespace freshet {

// Adds all rows of rows.relation(). It is called anew for every scan.
using RowSource = void (*)(SystemRows& rows, const StatementContext& context);

std::unique_ptr<BatchStream> OpenSystemRelation(const Scan& scan, const StatementContext& context);

}  // namespace freshet
