// The grammar of type names.
#pragma once

#include "sql/ast/name.h"
#include "sql/parser/token_stream.h"

namespace freshet {

ast::TypeName ParseTypeName(TokenStream& in);

// The (10, 2) after a name; nothing if no parenthesis follows.
std::vector<int32_t> ParseTypeModifiers(TokenStream& in);

// Whether an expression begins with a type that is spelt in keywords, as TIMESTAMP '...' does. Such
// a keyword may also name a column.
bool AtKeywordTypedLiteral(const TokenStream& in);

// Reads the DAY TO SECOND that may follow INTERVAL or an interval literal.
void ParseIntervalRange(TokenStream& in, ast::TypeName& type);

}  // namespace freshet
