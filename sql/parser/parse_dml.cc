#include "sql/parser/parse_dml.h"

#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_from.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"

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
  if (AtParenthesizedQuery(in)) throw NotSupported("a subquery in an expression", position);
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

}  // namespace

ast::Insert ParseInsert(TokenStream& in, std::vector<ast::CommonTable> with) {
  in.Expect("insert into");
  ast::Insert insert{.with = std::move(with), .target = {ParseQualifiedName(in)}};
  if (in.Accept("as")) insert.target.alias = ParseName(in);
  if (!in.Accept("default values")) {
    if (in.At("(") && !AtParenthesizedQuery(in)) {
      insert.columns = ParseParenthesizedList(in, ParseTargetColumn);
    }
    in.RefuseAny({"overriding"});
    insert.source = ParseQuery(in);
  }
  in.RefuseAny({"on conflict", "returning"});
  return insert;
}

ast::Update ParseUpdate(TokenStream& in) {
  in.Expect("update");
  ast::Update update{.target = ParseTarget(in)};
  in.Expect("set");
  update.assignments = ParseAssignments(in);
  in.Refuse("from", "UPDATE ... FROM");
  update.where = ParseWhere(in);
  in.RefuseAny({"returning"});
  return update;
}

ast::Delete ParseDelete(TokenStream& in) {
  in.Expect("delete from");
  ast::Delete deletion{.target = ParseTarget(in)};
  in.Refuse("using", "DELETE ... USING");
  deletion.where = ParseWhere(in);
  in.RefuseAny({"returning"});
  return deletion;
}

}  // namespace freshet
