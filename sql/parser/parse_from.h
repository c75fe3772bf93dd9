// The grammar of FROM: relations, subqueries, functions and joins.
#pragma once

#include <vector>

#include "sql/ast/query.h"
#include "sql/parser/token_stream.h"

namespace freshet {

std::vector<ast::FromItem> ParseFromList(TokenStream& in);

// The name of a relation that is read or changed.
ast::QualifiedName ParseTableName(TokenStream& in);

// ASOF is no reserved word, but it is no alias before a join.
bool AtAsofJoin(const TokenStream& in);

std::optional<ast::Expr> ParseSystemTime(TokenStream& in);  // FOR SYSTEM_TIME AS OF, if it is next.

}  // namespace freshet
