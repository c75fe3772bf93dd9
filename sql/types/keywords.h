// Where a word may serve as a name. Most keywords may anywhere, and those are not listed.
#pragma once

#include <cstdint>
#include <string_view>

namespace freshet {

enum class Reservation : uint8_t {
  kNone,
  kColumnName,    // Names a column or a relation, but not a function or a type.
  kFunctionName,  // The other way round.
  kReserved,      // Only after AS or a dot.
};

// `word` is in lower case.
Reservation ReservationOf(std::string_view word);

// Whether it may name an output column without AS.
bool IsBareLabel(std::string_view word);

}  // namespace freshet
