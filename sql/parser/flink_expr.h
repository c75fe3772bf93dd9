// The expressions that only Flink spells. Each becomes a call in the schema pg_catalog, whose
// keywords are string literals in lower case. A NULL stands for a value that is not written.
//
//   try_cast(CAST(x AS t))
//   timestampadd(unit, n, t)    timestampdiff(unit, from, to)    extract(unit, t)
//   floor(t, unit)    ceil(t, unit)       With one argument they are ordinary calls.
//   map(k, v, ...)                        MAP[k, v, ...]
//   bytes_literal('0aff')                 x'0AFF'; the digits are checked.
//   json_value(s, path, CAST(NULL AS t), on_empty, value, on_error, value)
//       t is string unless RETURNING says otherwise; a behaviour is 'null', 'error' or 'default'.
//   json_query(s, path, CAST(NULL AS t), wrapper, on_empty, on_error)
//       wrapper: 'without', 'conditional' or 'unconditional'; a behaviour is 'null', 'error',
//       'empty array' or 'empty object'.
//   json_exists(s, path, on_error)        'false', 'true', 'unknown' or 'error'
//   json_object(on_null, k, v, ...)    json_array(on_null, v, ...)      'null' or 'absent'
//   json_objectagg(on_null, k, v)      json_arrayagg(on_null, v)        They may have clauses.
//   is_json(s, kind)                      'value', 'object', 'array' or 'scalar'; under a NOT for
//                                         IS NOT JSON.
//
// 1.5e0 is CAST('1.5e0' AS double), so a Literal of kDecimal has no exponent. DATE '...', TIME
// '...' and TIMESTAMP '...' are casts of the string, the last two with its digits as their
// precision. LIKE without ESCAPE has like_escape(pattern, ''). POSITION(a IN b FROM n) is locate(a,
// b, n). a.b.c is one ColumnName of any length. No Subscript is chained. flink_interval.h has
// intervals.
#pragma once

#include <optional>
#include <span>

#include "sql/ast/expr.h"
#include "sql/parser/token_stream.h"

namespace freshet::flink {

// Nothing if what comes next is spelt as in PostgreSQL.
std::optional<ast::Expr> ParseOwnPrimary(TokenStream& in);

// Reads RESPECT NULLS or IGNORE NULLS, if it follows a call's arguments. The second is a FILTER.
std::optional<ast::Expr> ParseNullTreatment(TokenStream& in, std::span<const ast::Expr> args);

}  // namespace freshet::flink
