// Arrays, records and maps as text: {1,NULL}, (1,"a b") and {a=>1,b=>NULL}. The first two are
// PostgreSQL's forms, and a map's keys and values are quoted as an array's elements are.
#pragma once

#include <string>
#include <string_view>

#include "sql/types/type.h"

namespace freshet {

void AppendNestedText(Type type, std::string_view value, std::string& out);

// The result points into `arena`.
std::string_view ParseNestedText(std::string_view text, Type type, Arena& arena);

}  // namespace freshet
