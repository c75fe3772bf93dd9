#include "server/settings/search_path.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "sql/catalog/deparse.h"
#include "sql/parser/spelling.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

void SkipSpaces(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(kSpaces), rest.size()));
}

std::optional<std::string> TakeQuotedName(std::string_view& rest) {
  std::string name;
  while (rest.starts_with('"')) {
    const size_t end = rest.find('"', 1);
    if (end == std::string_view::npos) return std::nullopt;
    name += rest.substr(1, end - 1);
    rest.remove_prefix(end + 1);
    if (rest.starts_with('"')) name += '"';
  }
  return name;
}

std::optional<std::string> TakeName(std::string_view& rest) {
  if (rest.starts_with('"')) return TakeQuotedName(rest);
  const std::string_view word =
      rest.substr(0, std::min(rest.find(','), rest.find_first_of(kSpaces)));
  rest.remove_prefix(word.size());
  if (word.empty()) return std::nullopt;
  return FoldToLower(word);
}

}  // namespace

std::vector<std::string> ParseSearchPath(std::string_view setting) {
  std::vector<std::string> schemas;
  std::string_view rest = setting;
  for (SkipSpaces(rest); !rest.empty(); SkipSpaces(rest)) {
    const bool is_separated = schemas.empty() || rest.starts_with(',');
    if (!schemas.empty()) rest.remove_prefix(1);
    SkipSpaces(rest);
    std::optional<std::string> name = TakeName(rest);
    if (!is_separated || !name) {
      throw SqlError(SqlState::kInvalidParameterValue,
                     fmt::format(R"(invalid value for parameter "search_path": "{}")", setting))
          .WithDetail("It is not a list of names with commas between them.");
    }
    schemas.push_back(std::move(*name));
  }
  return schemas;
}

std::string SpellSearchPath(const std::vector<std::string>& schemas) {
  std::string setting;
  for (const std::string& schema : schemas) {
    if (!setting.empty()) setting += ", ";
    setting += QuoteName(schema);
  }
  return setting;
}

}  // namespace freshet
