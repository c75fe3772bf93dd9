#include "sql/binder/bind_describing.h"
#include "sql/parser/errors.h"

namespace freshet {

BoundComment BindComment(const ast::Comment& comment, const Catalog& /*catalog*/) {
  throw NotSupported("COMMENT", comment.name.position);
}

BoundQuery BindShow(const ast::ShowCatalog& /*show*/, const Catalog& /*catalog*/) {
  throw NotSupported("this form of SHOW", 0);
}

}  // namespace freshet
