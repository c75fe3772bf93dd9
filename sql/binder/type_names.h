// Finds the type that a statement names: built in, declared, or made of others.
#pragma once

#include "sql/ast/name.h"
#include "sql/binder/context.h"

namespace freshet {

// The name of a table or view stands for a record of its columns.
Type ResolveType(const ast::TypeName& name, const BindContext& context);

}  // namespace freshet
