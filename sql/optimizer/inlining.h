// Decides when the expressions of a Project may be copied into those that read its columns.
#pragma once

#include <span>

#include "sql/plan/plan.h"

namespace freshet {

// Whether `definitions` may stand for the columns that `readers` read. None that is read may be
// volatile, little work may be repeated, and the results must stay shallow.
bool CanInline(std::span<const Expr> readers, std::span<const Expr> definitions);

// If `plan` is a Project over a Project that it can inline, the one Project that does both.
Plan InlineInputProject(Plan plan);

}  // namespace freshet
