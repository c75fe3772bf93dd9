// The simple types that are held as bytes, and their text. The parsers throw PostgreSQL's errors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sql/types/arena.h"

namespace freshet {

// char(n): text with the spaces that pad it, which comparisons and a cast to text ignore.
struct Char {
  std::string_view trimmed() const { return bytes.substr(0, bytes.find_last_not_of(' ') + 1); }

  std::string_view bytes;
};

struct Bytea {
  std::string_view bytes;
};

inline constexpr size_t kUuidBytes = 16;

struct Uuid {
  std::string_view bytes;  // kUuidBytes of them, but none in a NULL row.
};

// The text of an SQL/JSON path, as it was written. The functions that take one parse it.
struct JsonPath {
  std::string_view bytes;
};

// Pads to the modifier's length; -1 changes nothing. Text that is too long by more than spaces is
// cut by an explicit cast, and otherwise throws 22001. The result may point into `text`.
Char FitChar(std::string_view text, int32_t modifier, bool is_explicit, Arena& arena);

Bytea ParseBytea(std::string_view text, Arena& arena);  // \x and hex digits, or the escape form.
void AppendBytea(Bytea value, std::string& out);

// As encode() and decode() have them. Decoding skips white space.
void AppendHex(std::string_view bytes, std::string& out);
Bytea DecodeHex(std::string_view text, Arena& arena);
Bytea DecodeEscapes(std::string_view text, Arena& arena);
Bytea DecodeBase64(std::string_view text, Arena& arena);

Uuid ParseUuid(std::string_view text, Arena& arena);
void AppendUuid(Uuid value, std::string& out);

}  // namespace freshet
