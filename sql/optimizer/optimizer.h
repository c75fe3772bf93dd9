// Rewrites a bound plan into one that gives the same columns and rows at less cost.
#pragma once

#include "sql/catalog/relation.h"
#include "sql/optimizer/estimates.h"
#include "sql/plan/plan.h"

namespace freshet {

class Catalog;

// For a one-shot query. It looks at neither parameters nor the time, so the result can be cached.
// It may read the indexes of `catalog`.
Plan OptimizeQuery(Plan plan, const Catalog* catalog = nullptr);

// For a materialized view or sink, whose `plan` is as bound. Optimizes that, numbers its nodes from
// 1, marks those that are append-only, and chooses `layout`. Sizes only guide the order of joins.
// A sink's layout has the key of its feed if that is unique.
void PlanView(Relation& relation, const StoredBytes& stored_bytes = {});

}  // namespace freshet
