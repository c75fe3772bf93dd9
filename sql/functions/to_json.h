// Values of any type as JSON, the way to_json and to_jsonb give them.
#pragma once

#include <string>
#include <string_view>

#include "sql/types/jsonb.h"

namespace freshet {

// `separator` goes between the outermost elements or members.
void AppendAsJson(Type type, Cell value, std::string& out, std::string_view separator = ",");

// This overwrites `scratch`.
void AddAsJsonb(Type type, Cell value, JsonbBuilder& out, std::string& scratch);

// The text of a value as an object's key, which points into the value or overwrites `scratch`.
// Throws unless it is a scalar.
std::string_view AsJsonKey(Type type, std::string_view value, std::string& scratch);

}  // namespace freshet
