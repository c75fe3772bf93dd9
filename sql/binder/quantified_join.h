// Plans x op ANY (subquery), of which IN and ALL are forms. It is true if some row passes the test,
// and otherwise NULL if the test is NULL for some row.
#pragma once

#include <cstdint>

#include "sql/binder/dependent_join.h"

namespace freshet {

// What the reader of a condition takes NULL for.
enum class NullMeans : uint8_t { kNull, kFalse, kTrue };

// Widens `rows`, and gives the answer over them. `test` is over a row of the subquery's plan and
// its arguments.
Expr JoinAny(Plan& rows, Dependent dependent, Expr test, NullMeans null_means,
             ExpansionBudget& expansion);

}  // namespace freshet
