// Makes plan nodes from expressions that may hold subqueries, by joining those to the input. A
// subquery that can fail runs only for the rows that AND, OR, CASE and COALESCE let reach it.
#pragma once

#include <span>
#include <vector>

#include "sql/binder/context.h"

namespace freshet {

// Gives the rows of `input` with more columns, and makes `exprs` read those in place of subqueries.
Plan AttachSubqueries(Plan input, std::span<Expr* const> exprs, BindContext& context);

// As MakeProject, MakeFilter, MakeValues and MakeJoin, with the same columns.
Plan PlanProject(Plan input, std::vector<Expr> exprs, BindContext& context);
Plan PlanFilter(Plan input, Expr predicate, BindContext& context);
Plan PlanValues(std::vector<Type> types, std::vector<std::vector<Expr>> rows, BindContext& context);
Plan PlanJoin(JoinKind kind, Plan left, Plan right, Expr condition, BindContext& context);

}  // namespace freshet
