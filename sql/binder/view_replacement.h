// The binder's part of CREATE OR REPLACE VIEW. A view's plan holds copies of the views that it
// reads, so replacing one means binding its readers again.
#pragma once

#include "sql/binder/bound_statement.h"
#include "sql/catalog/catalog.h"

namespace freshet {

class Dialect;

// If the view's name is taken, makes `create` the new definition of that view, which keeps its
// identity and comments. Throws unless the old columns are the first of the new ones.
void FindReplacedView(BoundCreate& create, const Catalog& catalog);

// The plan that the text of `view` has in the catalog `after`. Throws 0A000 if that text no longer
// meant the view's plan in the catalog `before`. `dialect` is the view's.
Plan RebindView(const Relation& view, const Dialect* dialect, const Catalog& before,
                const Catalog& after);

}  // namespace freshet
