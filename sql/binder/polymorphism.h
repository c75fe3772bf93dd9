// Works out what the pseudo-types of a signature stand for in one call.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sql/types/type.h"

namespace freshet {

// The type to which each argument is cast; nothing if the parameters cannot take the arguments.
// Where only unknown arguments could tell, it is unknown.
std::optional<std::vector<Type>> Instantiate(std::span<const Type> parameters,
                                             std::span<const Type> args);

}  // namespace freshet
