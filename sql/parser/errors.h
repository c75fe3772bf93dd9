// The refusals that the parser and the binder share.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "sql/types/sql_error.h"

namespace freshet {

// 0A000: "<feature> is not supported".
SqlError NotSupported(std::string_view feature, size_t position);

// 42601: "<problem> at or near "<text>"", of which a long text gives only its beginning.
SqlError SyntaxErrorNear(std::string_view problem, std::string_view text, size_t position);

// 54001. `unit` is what `limit` counts, such as "levels of nesting".
SqlError TooComplex(size_t limit, std::string_view unit);

inline SqlError Redundant(size_t position) {
  return SqlError(SqlState::kSyntaxError, "conflicting or redundant options").At(position);
}

template <typename T>
void SetOnce(std::optional<T>& option, T value, size_t position) {
  if (option) throw Redundant(position);
  option.emplace(std::move(value));
}

}  // namespace freshet
