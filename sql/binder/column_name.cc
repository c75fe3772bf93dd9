#include "sql/binder/column_name.h"

#include <optional>
#include <string_view>

namespace freshet {
namespace {

std::string_view KeywordOf(ast::Conditional kind) {
  switch (kind) {
    case ast::Conditional::kCoalesce:
      return "coalesce";
    case ast::Conditional::kNullIf:
      return "nullif";
    case ast::Conditional::kGreatest:
      return "greatest";
    case ast::Conditional::kLeast:
      break;
  }
  return "least";
}

// The name of a column or a function, which shows through casts and through a CASE's ELSE.
std::optional<std::string_view> OwnName(const ast::Expr& expr) {
  if (const auto* column = std::get_if<ast::ColumnName>(&expr.node)) return column->name;
  if (const auto* call = std::get_if<ast::FunctionCall>(&expr.node)) return call->name.name;
  if (const auto* kind = std::get_if<ast::Conditional>(&expr.node)) return KeywordOf(*kind);
  const auto* choice = std::get_if<ast::Case>(&expr.node);
  if (std::holds_alternative<ast::Cast>(expr.node) || (choice != nullptr && choice->has_else)) {
    return OwnName(expr.args.back());
  }
  return std::nullopt;
}

}  // namespace

std::string DefaultColumnName(const ast::Expr& expr) {
  if (const std::optional<std::string_view> name = OwnName(expr)) return std::string(*name);
  if (const auto* cast = std::get_if<ast::Cast>(&expr.node)) return cast->type->name.name;
  return std::holds_alternative<ast::Case>(expr.node) ? "case" : "?column?";
}

}  // namespace freshet
