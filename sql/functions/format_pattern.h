// What the patterns of to_char share, whether for times or for numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace freshet {

inline constexpr size_t kMaxFormatPatternBytes = size_t{1} << 20;

// Throws 54000 past the limit.
void CheckFormatPatternSize(std::string_view pattern);

// Removes a keyword, which is given in upper case, if the pattern starts with it in either case.
bool TakeKeyword(std::string_view& pattern, std::string_view keyword);

// Removes one character or a text in double quotes, and gives what it stands for.
std::string TakeLiteral(std::string_view& pattern);

// "st", "nd", "rd" or "th", for a number that ends with these digits.
std::string_view OrdinalSuffix(std::string_view digits, bool in_upper_case);

// From 1 to 3999.
std::string RomanNumeral(int32_t number, bool in_upper_case);

}  // namespace freshet
