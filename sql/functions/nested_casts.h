// Casts between arrays, between records and between maps, which are those of their parts. The
// functions are as in casts.h.
#pragma once

#include <functional>
#include <optional>

#include "sql/functions/casts.h"

namespace freshet {

std::optional<CastContext> FindNestedCast(Type from, Type to);
bool NestedCastCanFail(Type from, Type to, bool is_explicit);
Column CastNested(const Column& input, Type to, bool is_explicit, RowErrors* errors);

// The same with another meaning for the casts of the parts.
using PartCast = std::function<Column(const Column& parts, Type to, RowErrors* errors)>;
Column CastNestedBy(const PartCast& cast_parts, const Column& input, Type to, RowErrors* errors);

}  // namespace freshet
