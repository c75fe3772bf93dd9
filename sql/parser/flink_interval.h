// Flink's intervals, which count either months or a fixed time: a day is always 24 hours.
#pragma once

#include <string>

#include "sql/ast/expr.h"
#include "sql/parser/token_stream.h"

namespace freshet::flink {

// INTERVAL is next. The type's range is YEAR TO MONTH or DAY TO SECOND.
ast::TypeName ParseIntervalType(TokenStream& in);

// INTERVAL '1 02:03' DAY TO MINUTE is a cast of '93780 seconds' to that type, and
// INTERVAL '1' YEAR one of '12 months'. INTERVAL n DAY is n times INTERVAL '1' DAY.
bool AtInterval(const TokenStream& in);
ast::Expr ParseIntervalValue(TokenStream& in);

// The unit of EXTRACT, FLOOR or TIMESTAMPADD, as a string in lower case and in the singular.
ast::Expr ParseTimeUnit(TokenStream& in);

}  // namespace freshet::flink
