// Names as ksqlDB reads them.
#pragma once

#include <cstddef>

#include "sql/ast/name.h"
#include "sql/parser/token_stream.h"

namespace freshet::ksql {

// A quoted name, or a word that is not reserved.
bool AtKsqlName(const TokenStream& in, size_t ahead = 0);

// In upper case, unless it is quoted.
ast::Name ParseKsqlName(TokenStream& in);

}  // namespace freshet::ksql
