// DO, for blocks that are plain SQL statements with handlers for their errors. Migration tools use
// those where PostgreSQL has no IF NOT EXISTS.
#pragma once

#include <memory>
#include <vector>

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet {

struct CodeBlock {
  using Statements = std::vector<std::shared_ptr<const ast::Statement>>;

  // WHEN condition [OR ...] THEN statements
  struct Handler {
    bool catches_others = false;
    std::vector<SqlState> states;
    Statements statements;
  };

  Statements statements;
  std::vector<Handler> handlers;
};

ast::Do ParseDo(TokenStream& in);  // Begins after DO.

// Throws 0A000 for the rest of PL/pgSQL. An error's position counts from the start of the code.
CodeBlock ParseCodeBlock(const ast::Do& written);

}  // namespace freshet
