// The grammar of sequences and of identity columns.
#pragma once

#include <optional>

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet {

bool AtSequenceOption(const TokenStream& in);
ast::SequenceOptions ParseSequenceOptions(TokenStream& in);  // Any number of them.

ast::CreateSequence ParseCreateSequence(TokenStream& in);  // What follows CREATE SEQUENCE.

// What follows AS IDENTITY.
ast::Identity ParseIdentityOptions(TokenStream& in, bool always);

// What follows ALTER COLUMN and its name. Takes nothing unless that concerns an identity.
std::optional<ast::AlterIdentity> ParseIdentityChange(TokenStream& in, const ast::Name& column);

}  // namespace freshet
