// FOR UPDATE and its like, which become the row locks of a Limit.
#pragma once

#include <string_view>
#include <vector>

#include "sql/ast/query.h"
#include "sql/binder/context.h"
#include "sql/binder/projection.h"
#include "sql/binder/scope.h"
#include "sql/binder/select_calls.h"

namespace freshet {

std::string_view LockingClauseName(LockMode mode);  // "FOR NO KEY UPDATE"

// Throws if the query has a locking clause, and is not a SELECT.
void CheckBodyIsLockable(const ast::Query& query);

// Adds the keys of the tables to lock to the outputs. The keys of the result are those outputs.
std::vector<RowLocking> BindLocking(const ast::Query& query, const Scope& scope,
                                    const SelectCalls& calls, Projection& projection,
                                    BindContext& context);

// For a plan that is to be stored.
void RefuseRowLocks(const Plan& plan, RelationKind kind);

}  // namespace freshet
