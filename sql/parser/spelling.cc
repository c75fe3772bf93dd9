#include "sql/parser/spelling.h"

namespace freshet {

std::string FoldToLower(std::string_view word) {
  std::string folded(word);
  for (char& letter : folded) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return folded;
}

std::string FoldToUpper(std::string_view word) {
  std::string folded(word);
  for (char& letter : folded) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return folded;
}

}  // namespace freshet
