// The setting search_path: a list of schemas, written as identifiers.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/catalog/catalog.h"

namespace freshet {

// Throws 22023 if it is no such list.
std::vector<std::string> ParseSearchPath(std::string_view setting);
std::string SpellSearchPath(const std::vector<std::string>& schemas);

// Gives a session's catalog the session's path. The result stays the same object while both do,
// so prepared statements keep their plans exactly as long as those are right.
class CatalogWithPath {
 public:
  // No `setting` is the default.
  CatalogPtr Get(CatalogPtr catalog, std::optional<std::string_view> setting);

 private:
  CatalogPtr base_;
  std::string setting_;
  CatalogPtr result_;
};

}  // namespace freshet
