// Binds COPY as the INSERT or the query that it amounts to, and the parts of PREPARE and EXECUTE.
#pragma once

#include <span>
#include <vector>

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

BoundInsert BindCopyFrom(const ast::Copy& copy, BindContext& context);
BoundQuery BindCopyOfTable(const ast::Copy& copy, BindContext& context);

// Throws unless the statement in a COPY's parentheses gives rows.
void CheckCopiedStatement(const BoundStatement& bound);

std::vector<Type> BindParameterTypes(const ast::Prepare& prepare, const Catalog& catalog,
                                     const Dialect* dialect);

// An expression over no columns for each of `types`.
std::vector<Expr> BindArguments(const ast::Execute& execute, std::span<const Type> types,
                                const Catalog& catalog, const Dialect* dialect);

}  // namespace freshet
