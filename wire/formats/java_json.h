// JSON's text as Jackson, the library behind Flink's formats, writes and tolerates it.
#pragma once

#include <string>
#include <string_view>

#include "sql/types/json.h"

namespace freshet {

// In quotes. Escapes are in upper case, and a character past U+FFFF is a pair of them.
void AppendJavaJsonString(std::string_view text, std::string& out);

// Without white space or needless escapes, and with fractions as stripped decimals. Throws SqlError
// for a string that is no text.
void AppendCompactJson(Json value, std::string& out);

// Whether a string in `message` holds a bare control character. If so, `out` is the message with
// escapes for them.
bool EscapeControlCharacters(std::string_view message, std::string& out);

}  // namespace freshet
