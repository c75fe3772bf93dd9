// The grammar of function calls, with those that the standard spells in keywords.
#pragma once

#include <memory>
#include <span>

#include "sql/ast/expr.h"
#include "sql/parser/token_stream.h"

namespace freshet {

bool AtCall(const TokenStream& in);
ast::Expr ParseCall(TokenStream& in);

// From the end of the arguments on, the closing parenthesis included. Null if there are none.
std::shared_ptr<const ast::CallClauses> ParseCallClauses(TokenStream& in,
                                                         const ast::FunctionCall& call,
                                                         std::span<const ast::Expr> args);

// NFC, NFD, NFKC or NFKD, as a string.
ast::Expr ParseNormalForm(TokenStream& in);

}  // namespace freshet
