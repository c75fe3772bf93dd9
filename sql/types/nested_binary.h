// Arrays and records in the protocol's binary format.
#pragma once

#include <string>
#include <string_view>

#include "sql/types/type.h"

namespace freshet {

void SendArray(Type type, std::string_view value, std::string& out);
void SendRecord(Type type, std::string_view value, std::string& out);

// These consume the front of `bytes`, and the result points into `arena`.
std::string_view ReceiveArray(std::string_view& bytes, Type type, Arena& arena);
std::string_view ReceiveRecord(std::string_view& bytes, Type type, Arena& arena);

}  // namespace freshet
