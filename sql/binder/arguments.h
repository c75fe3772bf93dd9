// Fits a call's arguments, by place or by name, to an overload in the registry.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "sql/binder/coercion.h"

namespace freshet {

// The last arguments go by `names`, and the others by place. Defaults fill in the rest. Throws
// unless exactly one overload suits them best.
Expr ApplyFunction(std::string_view name, std::vector<Located> args,
                   std::span<const std::string_view> names, size_t position,
                   Parameters& parameters);

}  // namespace freshet
