// Turns CREATE into the definition of a relation, and finds what DROP names.
#pragma once

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

BoundCreate BindCreate(const ast::CreateTable& create, BindContext& context);
BoundCreate BindCreate(const ast::CreateSource& create, BindContext& context);
BoundCreate BindCreate(const ast::CreateView& create, BindContext& context);
BoundCreate BindCreate(const ast::CreateSink& create, BindContext& context);

BoundDrop BindDrop(const ast::Drop& drop, const Catalog& catalog);

// Throws 42809 if the relation is of another kind.
RelationPtr ResolveRelationOfKind(const ast::QualifiedName& name, ast::ObjectKind kind,
                                  const Catalog& catalog);

}  // namespace freshet
