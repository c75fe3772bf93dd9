// The grammar of clauses that say how something is stored, not what it holds.
#pragma once

#include <optional>
#include <vector>

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet {

std::vector<ast::Option> ParseStorageParameters(TokenStream& in);  // An optional WITH (...).

// Nothing unless SET (...), RESET (...), SET LOGGED or SET UNLOGGED is next.
std::optional<ast::AlterStorage> ParseStorageChange(TokenStream& in);

// An optional COLLATE after a column's type. It may name only the order that all text has.
void ParseColumnCollation(TokenStream& in, const ast::TypeName& type);

}  // namespace freshet
