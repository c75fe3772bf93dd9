// The grammar of COMMENT ON, DESCRIBE, and the forms of SHOW that read the catalog.
#pragma once

#include <optional>

#include "sql/ast/describing.h"
#include "sql/parser/token_stream.h"

namespace freshet {

ast::Comment ParseComment(TokenStream& in);

// Takes nothing if another statement is next, such as the SHOW of a setting.
std::optional<ast::ShowCatalog> ParseShowCatalog(TokenStream& in);

}  // namespace freshet
