// Finds where the text of a view names relations, for sql/catalog/deparse.h to follow renames.
#pragma once

#include <string_view>
#include <vector>

#include "sql/catalog/catalog.h"

namespace freshet {

// `query` has been bound against `catalog`.
std::vector<Mention> FindMentions(std::string_view query, SqlDialect dialect,
                                  const Catalog& catalog);

}  // namespace freshet
