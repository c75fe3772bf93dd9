// The grammar of a connector's options, and of the secrets and connections that hold some of them.
// A value may be a password, so no error here quotes the text that it points at.
#pragma once

#include <optional>
#include <vector>

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet {

std::vector<ast::ConnectorOption> ParseConnectorOptions(TokenStream& in);  // (name = value, ...)

// These begin after the kind of object.
ast::CreateSecret ParseCreateSecret(TokenStream& in);
ast::CreateConnection ParseCreateConnection(TokenStream& in);

// These begin after the name.
ast::AlterSecret ParseSecretChange(TokenStream& in);
ast::AlterConnection ParseConnectionChange(TokenStream& in);

}  // namespace freshet
