// The grammar of type names.
#pragma once

#include "sql/ast/query.h"
#include "sql/parser/token_stream.h"

namespace freshet {

ast::TypeName ParseTypeName(TokenStream& in);

// The type before a string, as in CHAR 'abc'. It is no array, and CHAR alone has no length.
ast::TypeName ParseLiteralTypeName(TokenStream& in);

// name type: a field of a record.
ast::TypedName ParseTypedName(TokenStream& in);

// The (10, 2) after a name; nothing if no parenthesis follows.
std::vector<int32_t> ParseTypeModifiers(TokenStream& in);

// Whether an expression begins with a type that is spelt in keywords, as TIMESTAMP '...' does. Such
// a keyword may also name a column.
bool AtKeywordTypedLiteral(const TokenStream& in);

// Reads the DAY TO SECOND that may follow INTERVAL or an interval literal.
void ParseIntervalRange(TokenStream& in, ast::TypeName& type);

}  // namespace freshet
