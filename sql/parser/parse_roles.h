// The grammar of CREATE, ALTER and DROP for roles and databases.
#pragma once

#include "sql/ast/access.h"
#include "sql/parser/token_stream.h"

namespace freshet {

ast::RoleSpec ParseRoleSpec(TokenStream& in);

// Both begin at the verb.
ast::AccessStatement ParseRoleStatement(TokenStream& in);
ast::AccessStatement ParseDatabaseStatement(TokenStream& in);

}  // namespace freshet
