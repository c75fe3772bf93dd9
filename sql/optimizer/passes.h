// The optimizer's passes. Each keeps the columns and rows of the plan that it is given.
#pragma once

#include "sql/optimizer/estimates.h"
#include "sql/plan/plan.h"

namespace freshet {

class Catalog;

// Leaves at most one Let, at the root, and one at the top of each recursive step.
Plan HoistLets(Plan plan);

// Also removes a Filter that keeps every row, and the input of one that keeps none.
Plan FoldPlanConstants(Plan plan);

// Moves a Project above filters, cross joins and limits. Its expressions then run only on rows that
// survive, as in PostgreSQL, and the joins of a subquery are ordered with those around it.
Plan LiftProjections(Plan plan);

// Moves each condition as near to its scan as it may go. Where it meets cross joins it orders them,
// and turns equalities into their keys.
Plan PushDownFilters(Plan plan, const StoredBytes& stored_bytes);

// Puts a TopN beneath a Window whose ranks are filtered, as in row_number() <= 3.
Plan FindTopN(Plan plan);

// For a view, whose rows have no order: turns each Limit into a TopN, and removes each Sort.
Plan LowerOrdering(Plan plan);

// For a view: turns each condition on now() into a ClockFilter, and throws 0A000 for any other use.
Plan FindClockFilters(Plan plan);

// For a view: rewrites each join that has a condition into joins that have none.
Plan LowerJoinConditions(Plan plan);

// For a view: throws 0A000 for a recursion that it cannot keep.
void CheckRecursion(Plan& plan);

// These two are for one-shot queries, and use the indexes of `catalog` unless that is null.
// The first has each Scan read only the keys that the Filter above it can keep, and in the order
// of the Sort above that. The second has it read only those that the small side of a join holds,
// and comes last, since no other pass knows of that link.
Plan UseKeys(Plan plan, const Catalog* catalog);
Plan UseKeysInJoins(Plan plan, const Catalog* catalog);

// Leaves each node only the columns that are read above it.
Plan PruneColumns(Plan plan);

// Joins neighbouring Projects, and removes those that do nothing.
Plan MergeProjections(Plan plan);

}  // namespace freshet
