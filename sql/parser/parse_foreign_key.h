// The syntax of foreign keys.
#pragma once

#include <optional>
#include <string>

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet {

// At REFERENCES for one that is written on `column`, and otherwise at FOREIGN KEY.
ast::ForeignKey ParseForeignKey(TokenStream& in, std::optional<std::string> name,
                                const ast::Name* column);

// Any of DEFERRABLE, NOT DEFERRABLE and INITIALLY ..., in any order.
Deferral ParseDeferral(TokenStream& in);

ast::SetConstraints ParseSetConstraints(TokenStream& in);

}  // namespace freshet
