// ksqlDB's expressions and types.
#pragma once

#include <string_view>

#include "sql/ast/expr.h"
#include "sql/parser/token_stream.h"

namespace freshet::ksql {

// Operators for what the tree has no node of its own.
inline constexpr std::string_view kLikeSymbol = "~~";    // value, pattern [, escape]
inline constexpr std::string_view kMapSymbol = ":=";     // key, value, key, value, ...
inline constexpr std::string_view kLambdaSymbol = "=>";  // NamedArguments, and then the body

// A column is a ColumnName with at most one qualifier, and a function's name is in upper case.
// s->f is a Field, and s->* an AllFields. * and a.* are a Star. STRUCT(...) is a Row of
// NamedArguments, and the unit of DATEADD and its like a NamedArgument without a value.
ast::Expr ParseAnyExpr(TokenStream& in);

// One without AND, OR, NOT or a comparison outside parentheses.
ast::Expr ParseValueExpr(TokenStream& in);

// ARRAY<t> is the name ARRAY with one member.
ast::TypeName ParseType(TokenStream& in);

}  // namespace freshet::ksql
