#include "sql/parser/parse_do.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/hide_secrets.h"
#include "sql/parser/nodes.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parser.h"
#include "sql/parser/spelling.h"

namespace freshet {
namespace {

struct Condition {
  std::string_view name;
  SqlState state;
};

constexpr Condition kConditions[] = {
    {"check_violation", SqlState::kCheckViolation},
    {"dependent_objects_still_exist", SqlState::kDependentObjectsStillExist},
    {"division_by_zero", SqlState::kDivisionByZero},
    {"duplicate_column", SqlState::kDuplicateColumn},
    {"duplicate_object", SqlState::kDuplicateObject},
    {"duplicate_schema", SqlState::kDuplicateSchema},
    {"duplicate_table", SqlState::kDuplicateTable},
    {"foreign_key_violation", SqlState::kForeignKeyViolation},
    {"insufficient_privilege", SqlState::kInsufficientPrivilege},
    {"invalid_table_definition", SqlState::kInvalidTableDefinition},
    {"not_null_violation", SqlState::kNotNullViolation},
    {"undefined_column", SqlState::kUndefinedColumn},
    {"undefined_object", SqlState::kUndefinedObject},
    {"undefined_table", SqlState::kUndefinedTable},
    {"unique_violation", SqlState::kUniqueViolation},
};

void ParseLanguage(TokenStream& in) {
  if (!in.Accept("language")) return;
  const size_t position = in.position();
  const std::string language = ParsePlainValue(in);
  if (language != "plpgsql") throw NotSupported(fmt::format("language \"{}\"", language), position);
}

SqlError NotInBlock(std::string_view what, size_t position) {
  return NotSupported(fmt::format("{} in a DO block", what), position)
      .WithHint("A block can define and change tables, and handle errors with EXCEPTION.");
}

// Up to its semicolon.
ast::Statement ParsePlainStatement(TokenStream& in) {
  const size_t start = in.position();
  if (!in.At(TokenKind::kWord)) throw in.SyntaxError();
  if (!in.AtAny({"alter", "comment", "create", "delete", "drop", "insert", "truncate", "update"}))
    throw NotInBlock(FoldToUpper(in.Peek().text), start);
  while (!in.At(";") && !in.At(TokenKind::kEnd)) in.Take();
  ast::Statement statement = std::move(Parse(in.TextSince(start)).front());
  // These may hold a password, which nothing could hide inside the block's string.
  if (MayHoldSecret(statement))
    throw NotInBlock("a statement on roles, privileges, databases, sources or secrets", start);
  return statement;
}

CodeBlock::Statements ParseStatements(TokenStream& in) {
  CodeBlock::Statements statements;
  while (!in.AtAny({"exception", "when", "end"})) {
    if (!in.Accept("null"))
      statements.push_back(std::make_shared<const ast::Statement>(ParsePlainStatement(in)));
    in.Expect(";");
  }
  return statements;
}

CodeBlock::Handler ParseHandler(TokenStream& in) {
  CodeBlock::Handler handler;
  in.Expect("when");
  do {
    const ast::Name name = ParseLabel(in);
    const auto* known = std::ranges::find(kConditions, name.text, &Condition::name);
    if (known != std::end(kConditions)) {
      handler.states.push_back(known->state);
    } else if (name.text == "others") {
      handler.catches_others = true;
    } else {
      throw NotInBlock(fmt::format("the condition \"{}\"", name.text), name.position);
    }
  } while (in.Accept("or"));
  in.Expect("then");
  handler.statements = ParseStatements(in);
  return handler;
}

}  // namespace

ast::Do ParseDo(TokenStream& in) {
  ParseLanguage(in);
  const Token& code = in.Expect(TokenKind::kString);
  ParseLanguage(in);
  return {code.text, code.position};
}

CodeBlock ParseCodeBlock(const ast::Do& written) {
  TokenStream in(written.code);
  if (in.At("declare")) throw NotInBlock("DECLARE", in.position());
  in.Expect("begin");
  CodeBlock block{ParseStatements(in)};
  if (in.Accept("exception")) {
    do {
      block.handlers.push_back(ParseHandler(in));
    } while (in.At("when"));
  }
  in.Expect("end");
  in.Accept(";");
  in.Expect(TokenKind::kEnd);
  return block;
}

}  // namespace freshet
