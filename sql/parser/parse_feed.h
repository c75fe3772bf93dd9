// The grammar of sources, and of tables that a connector fills.
#pragma once

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet {

// [FORMAT f ENCODE e [(...)] [KEY ENCODE e [(...)]]]
void ParseFormatClause(TokenStream& in, ast::FeedDefinition& feed);

// After the name of a new table: whether a connector or a captured database is to fill it.
bool AtFeed(const TokenStream& in);

// Begins after the name.
ast::FeedPtr ParseFeed(TokenStream& in, std::string_view name);

}  // namespace freshet
