#include "sql/parser/parse_storage.h"

#include <fmt/core.h>

#include "sql/parser/errors.h"
#include "sql/parser/parse_name.h"

namespace freshet {
namespace {

// Materialize's spelling of retain_history.
std::optional<ast::Name> ParseRetainHistory(TokenStream& in) {
  const size_t position = in.position();
  if (!in.Accept("retain history")) return std::nullopt;
  return ast::Name{"retain_history", position};
}

ast::Option ParseStorageParameter(TokenStream& in) {
  if (std::optional<ast::Name> name = ParseRetainHistory(in)) {
    in.Accept("=");
    in.Expect("for");
    return {std::move(*name), in.Expect(TokenKind::kString).text};
  }
  ast::Option option{ParseDottedName(in), "true"};
  if (in.Accept("=")) option.value = ParsePlainValue(in);
  return option;
}

ast::Option ParseParameterName(TokenStream& in) {
  if (std::optional<ast::Name> name = ParseRetainHistory(in)) return {std::move(*name)};
  ast::Option option{ParseDottedName(in)};
  if (in.At("="))
    throw SqlError(SqlState::kSyntaxError, "RESET must not include values for parameters");
  return option;
}

}  // namespace

std::vector<ast::Option> ParseStorageParameters(TokenStream& in) {
  if (!in.At("with (")) return {};
  in.Take();
  return ParseParenthesizedList(in, ParseStorageParameter);
}

std::optional<ast::AlterStorage> ParseStorageChange(TokenStream& in) {
  if (in.Accept("set logged")) return ast::AlterStorage{.unlogged = false};
  if (in.Accept("set unlogged")) return ast::AlterStorage{.unlogged = true};
  if (in.Accept("reset"))
    return ast::AlterStorage{.reset = ParseParenthesizedList(in, ParseParameterName)};
  if (!in.At("set (")) return std::nullopt;
  in.Take();
  return ast::AlterStorage{.set = ParseParenthesizedList(in, ParseStorageParameter)};
}

void ParseColumnCollation(TokenStream& in, const ast::TypeName& type) {
  const size_t position = in.position();
  if (!in.Accept("collate")) return;
  const ast::QualifiedName collation = ParseQualifiedName(in);
  const std::string& name = collation.name;
  const bool is_built_in = collation.schema.empty() || collation.schema == "pg_catalog";
  if (!is_built_in ||
      (name != "C" && name != "POSIX" && name != "default" && name != "ucs_basic")) {
    throw NotSupported(fmt::format("collation \"{}\"", name), position)
        .WithHint("Strings compare by their bytes, as with COLLATE \"C\".");
  }
  const std::string& of = type.name.name;
  if (of == "text" || of == "varchar" || of == "bpchar" || of == "name") return;
  throw SqlError(SqlState::kDatatypeMismatch,
                 fmt::format("collations are not supported by type {}", of))
      .At(position);
}

}  // namespace freshet
