// A name may start with a database, which must be the session's own. These throw 0A000 otherwise.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "sql/ast/name.h"
#include "sql/catalog/catalog.h"

namespace freshet {

void CheckDatabase(const ast::QualifiedName& name, const Catalog& catalog);

// For a column, whose qualifier is [[database.]schema.]relation.
void CheckDatabase(std::span<const std::string> qualifier, std::string_view column, size_t position,
                   const Catalog& catalog);

}  // namespace freshet
