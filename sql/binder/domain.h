// Decorrelates any subquery by running it once for all of its arguments (Neumann and Kemper,
// "Unnesting Arbitrary Queries"). The domain is the set of those. It is joined in wherever the
// subquery reads them, and each node above treats the rows of each of its members apart.
#pragma once

#include <vector>

#include "sql/binder/correlation.h"

namespace freshet {

struct Domain {
  SharedId id{};  // Of shared rows, without duplicates.
  std::vector<Type> types;
  std::vector<Expr> arguments;   // Over those rows, by the index of the OuterColumn.
  bool guards_failures = false;  // What can fail is to run only if the domain has a row.
};

// Each row that `plan` gives for a member of the domain, followed by that member.
Plan RunForDomain(Plan plan, const Domain& domain, EmptyGroup empty_group,
                  ExpansionBudget& expansion);

}  // namespace freshet
