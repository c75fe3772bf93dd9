#include "server/session/do_block.h"

#include <algorithm>
#include <utility>

#include "sql/parser/parse_do.h"

namespace freshet {
namespace {

void RunAll(const CodeBlock::Statements& statements, Session& session) {
  for (const auto& syntax : statements) {
    PreparedStatement statement(syntax, std::nullopt);
    session.Execute(statement, {}, /*among_several=*/true);
    if (statement.returns_rows())
      throw SqlError(SqlState::kSyntaxError, "query has no destination for result data");
  }
}

// OTHERS leaves out what asks the session to stop, which is class 57.
bool Catches(const CodeBlock::Handler& handler, SqlState state) {
  return std::ranges::count(handler.states, state) > 0 ||
         (handler.catches_others && !SqlStateCode(state).starts_with("57"));
}

void RunBlock(const CodeBlock& block, Session& session) {
  if (block.handlers.empty()) return RunAll(block.statements, session);
  try {
    session.Attempt([&] { RunAll(block.statements, session); });
  } catch (const SqlError& error) {
    const auto handler = std::ranges::find_if(block.handlers, [&](const CodeBlock::Handler& each) {
      return Catches(each, error.state());
    });
    if (handler == block.handlers.end()) throw;
    RunAll(handler->statements, session);
  }
}

}  // namespace

StatementResult RunDo(const ast::Do& code, Session& session) {
  try {
    RunBlock(ParseCodeBlock(code), session);
  } catch (SqlError& error) {
    // A place in the code is none in the client's text, where quotes may be doubled.
    if (!error.position()) throw;
    throw std::move(error).At(code.position);
  }
  return {.tag = "DO"};
}

}  // namespace freshet
