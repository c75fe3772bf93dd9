// Looks into valid JSON that describes data, such as a schema. Too slow for the data itself.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/json.h"

namespace freshet {

// Null if there is no such member, or `object` is no object. `name` needs no escapes.
Json MemberOf(Json object, std::string_view name);

// None unless it is an array.
std::vector<Json> ItemsOf(Json array);

// Empty unless it is a string.
std::string StringOf(Json value);

// Of a whole number, with or without quotes.
std::optional<int32_t> Int32Of(Json value);

}  // namespace freshet
