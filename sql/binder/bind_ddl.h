// Turns CREATE into the definition of a relation, and finds what DROP names.
#pragma once

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

BoundCreate BindCreate(const ast::CreateTable& create, BindContext& context);
BoundCreateAs BindCreate(const ast::CreateTableAs& create, BindContext& context);
BoundCreate BindCreate(const ast::CreateType& create, BindContext& context);
BoundCreate BindCreate(const ast::CreateSchema& create, const Catalog& catalog);
BoundCreate BindCreate(const ast::CreateSequence& create, BindContext& context);
BoundCreate BindCreate(const ast::CreateView& create, BindContext& context);
BoundCreate BindCreate(const ast::CreateSink& create, BindContext& context);

BoundDrop BindDrop(const ast::Drop& drop, const Catalog& catalog);

// A relation with only its kind, schema and name.
Relation BeginDefinition(const ast::QualifiedName& name, RelationKind kind, BindContext& context);

RelationKind KindOf(ast::ObjectKind kind);
SqlError WrongKind(const Relation& relation, RelationKind wanted);
void RefuseIfSystem(const Relation& relation);
void CheckSchemaName(const std::string& name);

// Throws 42809 if the relation is of another kind.
RelationPtr ResolveRelationOfKind(const ast::QualifiedName& name, ast::ObjectKind kind,
                                  const Catalog& catalog);

}  // namespace freshet
