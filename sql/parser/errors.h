// The refusals that the parser and the binder share.
#pragma once

#include <cstddef>
#include <string_view>

#include "sql/types/sql_error.h"

namespace freshet {

// 0A000: "<feature> is not supported".
SqlError NotSupported(std::string_view feature, size_t position);

// 42601: "<problem> at or near "<text>"", of which a long text gives only its beginning.
SqlError SyntaxErrorNear(std::string_view problem, std::string_view text, size_t position);

// 54001. `unit` is what `limit` counts, such as "levels of nesting".
SqlError TooComplex(size_t limit, std::string_view unit);

}  // namespace freshet
