// The grammar of Flink's CREATE TABLE.
#pragma once

#include "sql/ast/flink.h"
#include "sql/parser/token_stream.h"

namespace freshet::flink {

ast::FlinkCreateTable ParseTableDefinition(TokenStream& in);  // Begins after TABLE.

}  // namespace freshet::flink
