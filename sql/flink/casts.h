// Which casts Flink has, where it applies them unasked, and the calls that make them.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "sql/binder/bind_expr.h"
#include "sql/expr/expr_list.h"

namespace freshet {

enum class OnFailure : uint8_t { kError, kNull };

// CAST and TRY_CAST. Throws if there is no such cast.
Expr FlinkCast(Located value, Type to, OnFailure on_failure, size_t position, BindContext& context);

// As INSERT INTO converts a value. Throws unless Flink does so unasked.
Expr FlinkAssign(Located value, const ColumnDefinition& column, BindContext& context);

// By a cast that exists. NULL and an untyped parameter take the type.
Expr FlinkConvert(Located value, Type to, BindContext& context);

// Likewise, of a typed value. `zone` is as FlinkZone takes it.
Expr FlinkConvert(Expr value, Type to, std::string_view zone = {},
                  OnFailure on_failure = OnFailure::kError);

// The session's time zone, as FlinkZone takes it.
std::string_view LocalZone(const BindContext& context);

// A call whose result has a modifier or a type that its signature cannot give.
Expr MakeCallAs(Type type, std::string_view name, std::vector<Expr> args);

}  // namespace freshet
