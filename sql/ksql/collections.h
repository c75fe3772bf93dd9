// Makes ksqlDB's arrays, maps and structs of bound expressions, and takes them apart.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/expr/expr.h"

namespace freshet::ksql {

// A part that has only uncast NULLs gets the type kUnknown.
Expr BindArray(std::vector<Expr> items);
Expr BindMap(std::vector<Expr> keys_and_values);
Expr BindStruct(std::vector<std::string> names, std::vector<Expr> values);

// Throws if one of those has such a part.
Expr RequireTypedParts(Expr collection);

Expr BindSubscript(Expr collection, Expr index);
Expr BindField(Expr record, std::string_view name);

// An array of structs of K and V, in the order of the keys.
Expr EntriesOf(Expr map);

}  // namespace freshet::ksql
