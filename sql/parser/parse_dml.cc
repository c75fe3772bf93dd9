#include "sql/parser/parse_dml.h"

#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_from.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"
#include "sql/parser/parse_table.h"

namespace freshet {
namespace {

ast::Target ParseTarget(TokenStream& in) {
  ast::Target target{ParseTableName(in)};
  if (in.Accept("as") || (AtName(in) && !in.At("set"))) target.alias = ParseName(in);
  return target;
}

ast::Name ParseTargetColumn(TokenStream& in) {
  ast::Name column = ParseName(in);
  if (in.AtAny({".", "["})) {
    throw NotSupported("assignment to a part of a column", column.position)
        .WithHint("A target column cannot be qualified with the relation name.");
  }
  return column;
}

// (a, b) = (1, 2)
void ParseRowAssignment(TokenStream& in, std::vector<ast::Assignment>& assignments) {
  std::vector<ast::Name> columns = ParseParenthesizedList(in, ParseTargetColumn);
  in.Expect("=");
  const size_t position = in.position();
  if (AtParenthesizedQuery(in)) {
    assignments.push_back({columns.front(), ParseExpr(in), {columns.begin() + 1, columns.end()}});
    return;
  }
  in.Accept("row");
  std::vector<ast::Expr> values = ParseParenthesizedList(in, ParseExpr);
  if (values.size() != columns.size()) {
    throw SqlError(SqlState::kSyntaxError, "number of columns does not match number of values")
        .At(position);
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    assignments.push_back({std::move(columns[i]), std::move(values[i])});
  }
}

std::vector<ast::Assignment> ParseAssignments(TokenStream& in) {
  std::vector<ast::Assignment> assignments;
  do {
    if (in.At("(")) {
      ParseRowAssignment(in, assignments);
    } else {
      ast::Name column = ParseTargetColumn(in);
      in.Expect("=");
      assignments.push_back({std::move(column), ParseExpr(in)});
    }
  } while (in.Accept(","));
  return assignments;
}

std::vector<ast::SelectItem> ParseReturning(TokenStream& in) {
  if (!in.Accept("returning")) return {};
  return ParseSelectList(in);
}

ast::OnConflict ParseOnConflict(TokenStream& in) {
  ast::OnConflict conflict{.position = in.position()};
  in.Expect("on conflict");
  if (in.Accept("on constraint")) {
    conflict.constraint = ParseName(in);
  } else if (in.At("(")) {
    conflict.keys = ParseIndexKeys(in);
    conflict.key_predicate = ParseWhere(in);
  }
  in.Expect("do");
  if (in.Accept("nothing")) return conflict;
  in.Expect("update set");
  conflict.assignments = ParseAssignments(in);
  conflict.where = ParseWhere(in);
  return conflict;
}

}  // namespace

ast::Insert ParseInsert(TokenStream& in, ast::With with) {
  in.Expect("insert into");
  ast::Insert insert{.with = std::move(with), .target = {ParseQualifiedName(in)}};
  if (in.Accept("as")) insert.target.alias = ParseName(in);
  if (!in.Accept("default values")) {
    if (in.At("(") && !AtParenthesizedQuery(in)) {
      insert.columns = ParseParenthesizedList(in, ParseTargetColumn);
    }
    if (in.Accept("overriding system value")) {
      insert.overriding = ast::Overriding::kSystemValue;
    } else if (in.Accept("overriding user value")) {
      insert.overriding = ast::Overriding::kUserValue;
    }
    insert.source = ParseQuery(in);
  }
  if (in.At("on")) insert.on_conflict = ParseOnConflict(in);
  insert.returning = ParseReturning(in);
  return insert;
}

ast::Update ParseUpdate(TokenStream& in, ast::With with) {
  in.Expect("update");
  ast::Update update{.with = std::move(with), .target = ParseTarget(in)};
  in.Expect("set");
  update.assignments = ParseAssignments(in);
  if (in.Accept("from")) update.from = ParseFromList(in);
  update.where = ParseWhere(in);
  update.returning = ParseReturning(in);
  return update;
}

ast::Delete ParseDelete(TokenStream& in, ast::With with) {
  in.Expect("delete from");
  ast::Delete deletion{.with = std::move(with), .target = ParseTarget(in)};
  if (in.Accept("using")) deletion.from = ParseFromList(in);
  deletion.where = ParseWhere(in);
  deletion.returning = ParseReturning(in);
  return deletion;
}

ast::Truncate ParseTruncate(TokenStream& in) {
  in.Expect("truncate");
  in.Accept("table");
  ast::Truncate truncate{ParseList(in, ParseTableName)};
  truncate.restart_identity = !in.Accept("continue identity") && in.Accept("restart identity");
  truncate.cascade = ParseCascade(in);
  return truncate;
}

}  // namespace freshet
