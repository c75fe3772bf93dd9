// Binds COMMENT ON, and the statements that show the catalog.
#pragma once

#include "sql/ast/describing.h"
#include "sql/binder/bound_statement.h"
#include "sql/catalog/catalog.h"

namespace freshet {

RelationKind KindOf(ast::Described kind);  // A column and a constraint are taken for their table.

// Throws unless there is one of that name and kind.
RelationPtr ResolveDescribed(const ast::QualifiedName& name, ast::Described kind,
                             const Catalog& catalog);

// The table whose primary key goes by this name as an index, or null.
RelationPtr FindTableOfKeyIndex(const ast::QualifiedName& name, const Catalog& catalog);

BoundComment BindComment(const ast::Comment& comment, const Catalog& catalog);

// Its rows are constants, since a statement is bound again whenever the catalog changes.
BoundQuery BindShow(const ast::ShowCatalog& show, const Catalog& catalog);

}  // namespace freshet
