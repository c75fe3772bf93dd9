// The grammar of FROM: relations, subqueries, functions and joins.
#pragma once

#include <vector>

#include "sql/ast/query.h"
#include "sql/parser/token_stream.h"

namespace freshet {

std::vector<ast::FromItem> ParseFromList(TokenStream& in);

// The name of a relation that is read or changed.
ast::QualifiedName ParseTableName(TokenStream& in);

}  // namespace freshet
