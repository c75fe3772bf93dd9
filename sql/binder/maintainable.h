// What a query must be like for the dataflow to keep its result up to date.
#pragma once

#include <string_view>

#include "sql/plan/plan.h"

namespace freshet {

// Throws 0A000 if the result depends on anything but the rows of stored relations and sources.
// `kind` is what is being created, for the message.
void CheckMaintainable(const Plan& plan, std::string_view kind);

// Whether it depends only on its row, on when that was read, and on chance.
bool IsFixedOnceRead(const Expr& expr);

}  // namespace freshet
