// Decides when the expressions of a Project may be copied into those that read its columns.
#pragma once

#include <cstddef>
#include <span>

#include "sql/plan/plan.h"

namespace freshet {

// The expression nodes that moving a condition may add to a plan. Past that it stays where it is.
inline constexpr size_t kMaxCopiedNodes = 100'000;

size_t CountNodes(const Expr& expr);

// Whether `definitions` may stand for the columns that `readers` read. None that is read may be
// volatile, little work may be repeated, and the results must stay shallow.
bool CanInline(std::span<const Expr> readers, std::span<const Expr> definitions);

// If `plan` is a Project over a Project that it can inline, the one Project that does both.
Plan InlineInputProject(Plan plan);

}  // namespace freshet
