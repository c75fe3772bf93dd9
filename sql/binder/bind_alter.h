// Works out a relation's definition after ALTER, and what must be done to get there.
#pragma once

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

BoundAlter BindAlter(const ast::Alter& alter, BindContext& context);

}  // namespace freshet
