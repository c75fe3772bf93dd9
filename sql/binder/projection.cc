#include "sql/binder/projection.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "sql/binder/tree_limits.h"
#include "sql/plan/build.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

std::optional<size_t> FindByName(const std::string& name, size_t position,
                                 const Projection& projection, std::string_view clause) {
  std::optional<size_t> found;
  for (size_t i = 0; i < projection.names.size(); ++i) {
    if (projection.names[i] != name) continue;
    if (found && projection.outputs[*found].expr != projection.outputs[i].expr) {
      throw SqlError(SqlState::kAmbiguousColumn,
                     fmt::format("{} \"{}\" is ambiguous", clause, name))
          .At(position);
    }
    found = found.value_or(i);
  }
  return found;
}

size_t FindByNumber(const ast::Literal& literal, size_t position, const Projection& projection,
                    std::string_view clause) {
  const std::string& digits = literal.text;
  int32_t number = 0;
  if (literal.kind != ast::Literal::Kind::kInteger ||
      std::from_chars(digits.data(), digits.data() + digits.size(), number).ec != std::errc()) {
    throw SqlError(SqlState::kSyntaxError, fmt::format("non-integer constant in {}", clause))
        .At(position);
  }
  if (number < 1 || number > std::ssize(projection.names)) {
    throw SqlError(SqlState::kInvalidColumnReference,
                   fmt::format("{} position {} is not in select list", clause, number))
        .At(position);
  }
  return static_cast<size_t>(number) - 1;
}

}  // namespace

Projection ProjectAll(Plan input, std::vector<std::string> names, size_t position) {
  Projection projection{.input = std::move(input), .names = std::move(names)};
  for (Expr& column : ColumnsOf(projection.input)) {
    projection.outputs.push_back({std::move(column), position});
  }
  return projection;
}

std::vector<Expr*> OutputExpressions(Projection& projection) {
  std::vector<Expr*> exprs;
  exprs.reserve(projection.outputs.size());
  for (Located& output : projection.outputs) exprs.push_back(&output.expr);
  return exprs;
}

BoundQuery Close(Projection projection, Parameters& parameters) {
  std::vector<Expr> exprs;
  exprs.reserve(projection.outputs.size());
  for (Located& output : projection.outputs) {
    exprs.push_back(CoerceUnknownToText(std::move(output), parameters));
  }
  if (exprs != ColumnsOf(projection.input)) {
    projection.input = MakeProject(std::move(projection.input), std::move(exprs));
  }
  return {std::move(projection.input), std::move(projection.names), std::move(projection.origins)};
}

std::optional<size_t> FindOutput(const ast::Expr& item, const Projection& projection,
                                 std::string_view clause) {
  if (const auto* literal = std::get_if<ast::Literal>(&item.node)) {
    return FindByNumber(*literal, item.position, projection, clause);
  }
  const auto* column = std::get_if<ast::ColumnName>(&item.node);
  if (column == nullptr || !column->qualifier.empty()) return std::nullopt;
  return FindByName(column->name, item.position, projection, clause);
}

void CheckOutputCount(size_t count) {
  if (count <= kMaxColumns) return;
  throw SqlError(SqlState::kTooManyColumns,
                 fmt::format("target lists can have at most {} entries", kMaxColumns));
}

}  // namespace freshet
