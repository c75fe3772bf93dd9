// The grammar of CREATE SINK.
#pragma once

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet {

// Begins after SINK.
ast::CreateSink ParseCreateSink(TokenStream& in);

}  // namespace freshet
