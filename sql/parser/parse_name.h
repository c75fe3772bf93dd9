// The grammar of names.
#pragma once

#include "sql/ast/name.h"
#include "sql/parser/token_stream.h"

namespace freshet {

// Whether the next token may name a column or a relation.
bool AtName(const TokenStream& in);
ast::Name ParseName(TokenStream& in);

// Whether it may name a function or a type.
bool AtFunctionName(const TokenStream& in);

// Any word, reserved or not, as after AS or a dot.
ast::Name ParseLabel(TokenStream& in);

// Likewise, where it is a keyword: in lower case even in a dialect whose names keep theirs.
ast::Name ParseFoldedLabel(TokenStream& in);

// name or schema.name
ast::QualifiedName ParseQualifiedName(TokenStream& in);

// Labels with dots between them, joined and in lower case: the name of a setting or an option.
ast::Name ParseDottedName(TokenStream& in);

// A string, a number with its sign, or a word: the value of a setting or an option.
bool AtPlainValue(const TokenStream& in);
std::string ParsePlainValue(TokenStream& in);

}  // namespace freshet
