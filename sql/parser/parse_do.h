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

// Begins after DO. It becomes an EXECUTE without a name, whose one argument is the code: as in
// PostgreSQL, that is read only when it runs.
ast::Execute ParseDo(TokenStream& in);
inline bool IsDo(const ast::Execute& execute) { return execute.name.empty(); }

// Throws 0A000 for the rest of PL/pgSQL. An error's position counts from the start of the code.
CodeBlock ParseCodeBlock(const ast::Execute& execute);

}  // namespace freshet
