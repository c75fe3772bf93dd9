#include "sql/parser/flink_names.h"

#include <algorithm>

namespace freshet::flink {

bool IsFreeWord(std::string_view word) {
  // clang-format off
  static constexpr std::string_view kFreeWords[] = {
      "analyse", "analyze", "asc", "authorization", "binary", "collation", "concurrently",
      "deferrable", "desc", "do", "freeze", "ilike", "initially", "isnull", "notnull", "placing",
      "returning", "user", "variadic", "verbose"};
  // clang-format on
  return std::ranges::binary_search(kFreeWords, word);
}

void DropDefaults(ast::QualifiedName& name) {
  if (name.database == kDefaultCatalog) name.database.clear();
  if (name.database.empty() && name.schema == kDefaultDatabase) name.schema.clear();
}

void DropDefaults(std::vector<std::string>& qualifier) {
  if (qualifier.size() > 2 && qualifier[0] == kDefaultCatalog) qualifier.erase(qualifier.begin());
  if (qualifier.size() > 1 && qualifier[0] == kDefaultDatabase) qualifier.erase(qualifier.begin());
}

}  // namespace freshet::flink
