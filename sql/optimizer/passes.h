// The optimizer's passes. Each keeps the columns and rows of the plan that it is given.
#pragma once

#include "sql/plan/plan.h"

namespace freshet {

// Also removes a Filter that keeps every row, and the input of one that keeps none.
Plan FoldPlanConstants(Plan plan);

// Moves a Project above filters, cross joins and limits. Its expressions then run only on rows that
// survive, as in PostgreSQL, and the joins of a subquery are ordered with those around it.
Plan LiftProjections(Plan plan);

// Moves each condition as near to its scan as it may go. Where it meets cross joins it orders them,
// and turns equalities into their keys.
Plan PushDownFilters(Plan plan);

// Turns equalities on the first columns of a stored key into Scan::key_prefix. One-shot only.
Plan UseKeyPrefixes(Plan plan);

// Leaves each node only the columns that are read above it.
Plan PruneColumns(Plan plan);

// Joins neighbouring Projects, and removes those that do nothing.
Plan MergeProjections(Plan plan);

}  // namespace freshet
