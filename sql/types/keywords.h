// Where a word may serve as a name. Most keywords may anywhere.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace freshet {

enum class WordUse : uint8_t {
  kNone,
  kColumnName,    // Names a column or a relation, but not a function or a type.
  kFunctionName,  // The other way round.
  kReserved,      // Only after AS or a dot.
};

// `word` is in lower case.
WordUse UseOfWord(std::string_view word);

// As pg_get_keywords() lists them, in order.
std::vector<std::string_view> AllKeywords();

// Whether it may name an output column without AS.
bool IsBareLabel(std::string_view word);

}  // namespace freshet
