// The comments of a definition and of its parts, which change nothing about how it behaves.
#pragma once

#include <string_view>

#include "sql/catalog/relation.h"

namespace freshet {

// Empty for none. That of a UNIQUE constraint is kept by its index.
std::string_view ConstraintComment(const Relation& holder, const std::string& constraint);

// Makes the comments on constraints follow those that were renamed, and go with those that are
// gone.
void CarryConstraintComments(const Relation& before, Relation& after);

bool DifferOnlyInComments(const Relation& first, const Relation& second);

}  // namespace freshet
