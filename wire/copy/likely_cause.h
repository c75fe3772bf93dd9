// Says what is probably wrong with a file, from the line at which reading it failed. No value is
// ever read differently because of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "wire/copy/copy_format.h"
#include "wire/copy/record_reader.h"

namespace freshet {

struct Separator {
  char byte;
  std::string_view name;
  std::string_view literal;
};

inline constexpr Separator kSeparators[] = {{',', "commas", "','"},
                                            {';', "semicolons", "';'"},
                                            {'\t', "tabs", "E'\\t'"},
                                            {'|', "vertical bars", "'|'"}};

// "Order ID" and order_id are one name.
std::string FoldedName(std::string_view name);

struct FailedRecord {
  std::string_view text;
  std::span<const RecordValue> values;
  std::optional<size_t> column;  // Whose value could not be converted.
  bool is_first = false;         // No row was read before it.
};

// These give a hint, or nothing if no cause stands out.
std::string LikelyCause(const FailedRecord& record, const CopyFormat& format);
std::string LikelySpelling(std::string_view value, Type type);  // Of one that is not of that type.
std::string LikelyEncoding(std::string_view invalid_text,
                           std::string_view example = "ENCODING 'WIN1252'");

// A hint, if both lines have the right number of another separator and the header has no other.
// Decimal commas can make the rows of such a file seem to fit.
std::string SeparatorOfBoth(std::string_view header, std::string_view row,
                            const CopyFormat& format);

// Whether the values are the columns' names, in any order and however they are capitalised.
bool LooksLikeHeader(std::span<const RecordValue> values, const CopyFormat& format);

// Whether they are those names, but not in the columns' order.
bool IsReorderedHeader(std::span<const RecordValue> values, const CopyFormat& format);

}  // namespace freshet
