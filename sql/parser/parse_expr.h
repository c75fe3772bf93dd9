// The grammar of operators, by precedence climbing.
#pragma once

#include <cstdint>

#include "sql/ast/expr.h"
#include "sql/parser/token_stream.h"

namespace freshet {

// PostgreSQL's, from the loosest to the tightest.
enum class Precedence : uint8_t {
  kNone,
  kOr,
  kAnd,
  kNot,
  kIs,
  kComparison,
  kMembership,  // BETWEEN, IN, LIKE
  kOtherOperator,
  kAddition,
  kMultiplication,
  kExponent,
  kTimeZone,
  kCollate,
  kSign,
  kCast,
};

ast::Expr ParseExpr(TokenStream& in);

// Stops before an operator that binds no tighter than `floor`.
ast::Expr ParseExprAbove(TokenStream& in, Precedence floor);

ast::Expr ParseCollate(TokenStream& in, ast::Expr value);  // COLLATE is next.

}  // namespace freshet
