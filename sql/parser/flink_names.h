// What names mean in Flink's dialect, beyond keeping their case.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/ast/name.h"

namespace freshet::flink {

inline constexpr std::string_view kDefaultCatalog = "default_catalog";
inline constexpr std::string_view kDefaultDatabase = "default_database";

// Whether a word that PostgreSQL reserves is an ordinary name.
bool IsFreeWord(std::string_view word);

// The default catalog and database stand for the search path.
void DropDefaults(ast::QualifiedName& name);
void DropDefaults(std::vector<std::string>& qualifier);

}  // namespace freshet::flink
