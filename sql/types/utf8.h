// UTF-8, the only encoding of text. Lengths count code points.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace freshet {

// Whether `bytes` can be a text value: valid UTF-8 without NUL.
bool IsValidText(std::string_view bytes);

// Throws 22021, naming the first bad bytes, unless IsValidText.
void CheckValidText(std::string_view bytes);

size_t CountCharacters(std::string_view text);
std::string_view FirstCharacters(std::string_view text, size_t count);

// The longest prefix of at most `limit_bytes` that splits no character.
std::string_view TruncateToBytes(std::string_view text, size_t limit_bytes);

// Valid text from any bytes: NUL and whatever is not UTF-8 become \xNN.
std::string MakePrintable(std::string_view bytes);

// The prefix that varchar(n) keeps; a modifier of -1 keeps all. An assignment throws 22001 rather
// than drop anything but spaces, while an explicit cast just cuts.
std::string_view FitVarchar(std::string_view text, int32_t modifier);
std::string_view TruncateVarchar(std::string_view text, int32_t modifier);

}  // namespace freshet
