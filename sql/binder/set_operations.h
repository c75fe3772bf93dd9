// Plans UNION, INTERSECT and EXCEPT.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sql/ast/query.h"
#include "sql/binder/context.h"
#include "sql/binder/projection.h"

namespace freshet {

// Of the first `operands` of the chain.
Projection BindSetOperation(const ast::SetOperation& chain, size_t operands, size_t position,
                            BindContext& context);

// The types at which two operands meet. Throws if there are none, or `op` cannot compare them.
std::vector<Type> CommonTypes(ast::SetOperator op, const Projection& left, const Projection& right,
                              size_t position, const BindContext& context);

Plan CastOperand(Projection operand, std::span<const Type> types, BindContext& context);

}  // namespace freshet
