// Materialize's connections, sources and sinks. Each is read into the tree of the statement of ours
// that means the same.
#pragma once

#include <vector>

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet::materialize {

// Begins after CREATE CONNECTION name TO.
std::vector<ast::ConnectorOption> ParseConnection(TokenStream& in);

// These are asked, and begin, after the name of the new source or table.
bool AtSource(const TokenStream& in);
void ParseSource(TokenStream& in, ast::CreateSource& source);

bool AtTableOfSource(const TokenStream& in);
ast::FeedPtr ParseTableOfSource(TokenStream& in);

// Begins after CREATE SINK name FROM relation INTO.
void ParseSinkTarget(TokenStream& in, ast::FeedDefinition& feed);

}  // namespace freshet::materialize
