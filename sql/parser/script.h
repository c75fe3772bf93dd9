// Cuts a script into statements, for a client that sends them one at a time.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "sql/ast/dialect.h"

namespace freshet {

struct ScriptStatement {
  size_t begin = 0;  // Of its first token.
  size_t end = 0;    // After its semicolon, if it has one.
  bool may_change_dialect = false;
  bool opens_statement_set = false;  // Flink's, which starts nothing until its END.
  bool is_end = false;
};

// The first statement from byte `start` on that is not empty. Flink's EXECUTE STATEMENT SET is one,
// up to its END. Throws, with a position, where the text cannot be split into tokens.
std::optional<ScriptStatement> NextStatement(std::string_view script, SqlDialect dialect,
                                             size_t start);

// Whether more must be typed before it can run: it ends within a statement, a string or a comment.
bool IsUnfinished(std::string_view script, SqlDialect dialect);

}  // namespace freshet
