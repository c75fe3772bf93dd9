// Flink's lists of options. A value may be a password, so no error here quotes the text.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet::flink {

// ('key' = 'value', ...). As in Flink, the last value of a repeated key stands.
std::vector<ast::Option> ParseOptions(TokenStream& in);

// /*+ OPTIONS(...) */, or nothing. Other hints beside it are passed over.
std::vector<ast::Option> ParseOptionsHint(TokenStream& in);
std::vector<std::pair<ast::Name, std::string>> ParseTableHint(TokenStream& in);

}  // namespace freshet::flink
