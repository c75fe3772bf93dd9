// ksqlDB's SELECT.
#pragma once

#include <cstdint>

#include "sql/ast/ksql.h"
#include "sql/parser/token_stream.h"

namespace freshet::ksql {

ast::KsqlSelect ParseSelect(TokenStream& in);

int64_t ParseCount(TokenStream& in);  // Digits.

}  // namespace freshet::ksql
