// Materialize's FORMAT, INCLUDE and ENVELOPE, as our columns, format and encodings.
#pragma once

#include <span>

#include "sql/ast/feed.h"
#include "sql/parser/token_stream.h"

namespace freshet::materialize {

// `names` are for the first columns, in place of the usual ones. No FORMAT reads bytes.
void ParseSourceFormat(TokenStream& in, std::span<const ast::Name> names,
                       ast::FeedDefinition& feed);

void ParseSinkFormat(TokenStream& in, ast::FeedDefinition& feed);

}  // namespace freshet::materialize
