#include "sql/binder/column_name.h"

#include <optional>
#include <set>
#include <utility>

#include "sql/ast/query.h"
#include "sql/binder/lifted.h"

namespace freshet {
namespace {

std::string KeywordOf(ast::Conditional kind) {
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

template <typename Node>
bool Holds(const ast::Expr& expr) {
  return std::holds_alternative<Node>(expr.node);
}

std::string FirstColumnName(const ast::Query& query) {
  if (const auto* chain = std::get_if<ast::SetOperation>(&query.body)) {
    return FirstColumnName(chain->operands.front());
  }
  const auto* select = std::get_if<ast::Select>(&query.body);
  if (select == nullptr) return "column1";
  if (select->items.empty()) return "?column?";
  const ast::SelectItem& first = select->items.front();
  return first.alias ? *first.alias : DefaultColumnName(first.expr);
}

std::optional<std::string> NameOf(const ast::Subquery& subquery) {
  if (subquery.kind == ast::Subquery::Kind::kScalar) return FirstColumnName(*subquery.query);
  if (subquery.kind == ast::Subquery::Kind::kExists) return "exists";
  if (subquery.kind == ast::Subquery::Kind::kArray) return "array";
  return std::nullopt;
}

// The name of a column or a function, or of what is written like one. It shows through casts,
// subscripts and a CASE's ELSE.
std::optional<std::string> OwnName(const ast::Expr& expr) {
  if (const auto* column = std::get_if<ast::ColumnName>(&expr.node)) return column->name;
  if (const auto* field = std::get_if<ast::Field>(&expr.node)) return field->name;
  if (const auto* call = std::get_if<ast::FunctionCall>(&expr.node)) return call->name.name;
  if (const auto* kind = std::get_if<ast::Conditional>(&expr.node)) return KeywordOf(*kind);
  if (const auto* subquery = std::get_if<ast::Subquery>(&expr.node)) return NameOf(*subquery);
  if (Holds<ast::Array>(expr)) return "array";
  if (Holds<ast::Row>(expr)) return "row";
  if (Holds<ast::Grouping>(expr)) return "grouping";
  if (Holds<ast::Cast>(expr) || Holds<ast::Subscript>(expr) || Holds<ast::Collate>(expr)) {
    return OwnName(expr.args.front());
  }
  const auto* star = std::get_if<ast::Star>(&expr.node);
  if (star != nullptr && !star->qualifier.empty()) return star->qualifier.back();
  const auto* choice = std::get_if<ast::Case>(&expr.node);
  if (choice != nullptr && choice->has_else) return OwnName(expr.args.back());
  return std::nullopt;
}

}  // namespace

std::string DefaultColumnName(const ast::Expr& expr) {
  if (std::optional<std::string> name = OwnName(expr)) return std::move(*name);
  if (Holds<ast::Subscript>(expr) || Holds<ast::Collate>(expr)) {
    return DefaultColumnName(expr.args.front());
  }
  if (const auto* cast = std::get_if<ast::Cast>(&expr.node)) return cast->type->name.name;
  return Holds<ast::Case>(expr) ? "case" : "?column?";
}

std::string DefaultColumnName(const ast::Expr& expr, const Expr& bound,
                              const BindContext& context) {
  const auto* subquery = std::get_if<ast::Subquery>(&expr.node);
  const std::optional<uint32_t> number = LiftedNumber(bound, LiftedKind::kSubquery);
  if (subquery != nullptr && subquery->kind == ast::Subquery::Kind::kScalar && number) {
    return context.subqueries[*number].column_name;
  }
  return DefaultColumnName(expr);
}

std::string NumberedColumnName(size_t index) { return "EXPR$" + std::to_string(index); }

void NumberRepeatedNames(std::vector<std::string>& names) {
  std::set<std::string> used;
  for (std::string& name : names) {
    const std::string stem = name;
    for (size_t number = 0; !used.insert(name).second; ++number)
      name = stem + std::to_string(number);
  }
}

}  // namespace freshet
