// Compares docs/functions.md with the registry. With REWRITE_GOLDEN=1, writes it anew.
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "sql/functions/registry.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

constexpr std::string_view kIntroduction = R"(# Functions and operators

These mean what they do in [PostgreSQL 15](https://www.postgresql.org/docs/15/functions.html).
[sql.md](sql.md) gives the differences, and has the aggregates and window functions. An argument in
brackets may be left out. A materialized view cannot call what is marked stable or volatile.

This page is made from the registry by
`REWRITE_GOLDEN=1 build/tests/sql_test --gtest_filter='FunctionList*'`.
)";

// The compiler was given this file's path from the build directory, which holds tests/sql_test.
std::filesystem::path PagePath() {
  const auto build = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  return (build / __FILE__).replace_filename("../../../docs/functions.md");
}

std::string Arguments(const ScalarFunction& function) {
  const size_t count = function.parameters.size();
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    std::string argument = TypeName(function.parameters[i]);
    if (!function.parameter_names.empty()) argument.insert(0, function.parameter_names[i] + " ");
    if (i > 0) text += ", ";
    text += i + function.defaults.size() >= count ? "[" + argument + "]" : argument;
  }
  return function.is_variadic ? text + ", ..." : text;
}

std::string Result(const ScalarFunction& function) {
  const bool has_rows = function.returns_set && function.result.id == TypeId::kArray;
  std::string text = TypeName(has_rows ? ElementType(function.result) : function.result);
  if (function.result_of != nullptr) text = "a type that follows from the arguments";
  if (function.returns_set) text.insert(0, "set of ");
  if (function.volatility == Volatility::kStable) text += ", stable";
  if (function.volatility == Volatility::kVolatile) text += ", volatile";
  return text;
}

// Empty if SQL can call no overload by this name.
std::string TableRow(std::string_view name) {
  std::string overloads;
  for (const ScalarFunction& function : BuiltinFunctions().Overloads(name)) {
    if (function.is_internal) continue;
    if (!overloads.empty()) overloads += "<br>";
    overloads += "`(" + Arguments(function) + ")` → " + Result(function);
  }
  if (overloads.empty()) return "";
  std::string row = "| `";
  for (const char character : name) row += character == '|' ? "\\|" : std::string(1, character);
  return row + "` | " + overloads + " |\n";
}

std::string Page() {
  const std::string header = "\n\n| Name | Arguments and result |\n|---|---|\n";
  std::string functions = "\n## Functions" + header;
  std::string operators = "\n## Operators" + header;
  for (const std::string_view name : BuiltinFunctions().Names())
    (IsLetter(name[0]) ? functions : operators) += TableRow(name);
  return std::string(kIntroduction) + functions + operators;
}

TEST(FunctionListTest, MatchesTheRegistry) {
  if (std::getenv("REWRITE_GOLDEN") != nullptr) std::ofstream(PagePath()) << Page();
  std::ostringstream written;
  written << std::ifstream(PagePath()).rdbuf();
  EXPECT_EQ(written.str(), Page());
}

}  // namespace
}  // namespace freshet
