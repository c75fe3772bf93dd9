// Conversions between types: which exist, where they may be applied unasked, and their kernels.
#pragma once

#include <cstdint>
#include <optional>

#include "sql/functions/function.h"

namespace freshet {

// The least that a cast needs, in rising order: one that is allowed in a context is allowed in
// every later one.
enum class CastContext : uint8_t { kImplicit, kAssignment, kExplicit };

// As in pg_cast, together with the conversions through text: to a string in an assignment, and from
// one explicitly. A type casts implicitly to itself, and `unknown` to every type. Arrays, maps and
// records cast as their parts do; the fields of records go by place. Modifiers play no part.
std::optional<CastContext> FindCast(Type from, Type to);

// Whether some value raises an error. The cast must exist.
bool CastCanFail(Type from, Type to, bool is_explicit);

// Converts `input` to `to`, modifier included. The cast must exist. An explicit cast cuts a string
// that is too long, where others fail.
Column CastColumn(const Column& input, Type to, bool is_explicit, RowErrors* errors = nullptr);

}  // namespace freshet
