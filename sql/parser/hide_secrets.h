// Makes the text of statements fit for others to read.
#pragma once

#include <string>
#include <string_view>

#include "sql/ast/dialect.h"
#include "sql/types/sql_error.h"

namespace freshet {

namespace ast {
struct Statement;
}

// Whether it is of a kind that can hold a password.
bool MayHoldSecret(const ast::Statement& statement);

// Cuts the text off where a password or a connector's options may begin. It works on tokens, since
// a statement that is mistyped or cut short has no tree, and holds its secrets all the same.
std::string HideSecrets(std::string_view sql);

// For an error from Tokenize. It no longer quotes the text, if that is of a statement about a role
// or a connector, where a misplaced quote puts a secret anywhere.
SqlError WithoutQuotedSecrets(const SqlError& error, std::string_view sql, SqlDialect dialect);

}  // namespace freshet
