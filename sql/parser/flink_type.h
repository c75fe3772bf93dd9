// Flink's types. Each arrives without a schema and under one name, whichever synonym was written:
//
//   boolean, tinyint, smallint, int, bigint, float, double, date, string
//   decimal, char, varchar, time, timestamp, timestamp_ltz    with the modifiers that are written
//   bytes, binary, varbinary     the last two with their modifier
//   interval                 with its interval_range
//   array, multiset          one member
//   map                      Kind::kMap, two members
//   row                      Kind::kStruct, members and field_names
//
// `is_array` is never set. Any other name arrives as PostgreSQL's grammar reads it.
#pragma once

#include <string>

#include "sql/ast/expr.h"
#include "sql/parser/token_stream.h"

namespace freshet::flink {

// With `not_null`, says whether NOT NULL ends it. Inside a type, that is read and not kept.
ast::TypeName ParseType(TokenStream& in, bool* not_null = nullptr);

ast::TypeName MakeTypeName(std::string name, size_t position);

}  // namespace freshet::flink
