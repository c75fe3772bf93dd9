// Creates the tables that a source of a database asks for with FOR ALL TABLES and its like.
#pragma once

#include "server/statement/statement_context.h"
#include "sql/binder/bound_statement.h"

namespace freshet {

// `source` has just been added to the transaction.
void CreateSubsources(const ast::FeedDefinition& written, const Relation& source,
                      const StatementContext& context);

}  // namespace freshet
