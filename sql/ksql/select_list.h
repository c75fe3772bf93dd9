// Expands, binds and names the items of a SELECT.
#pragma once

#include <string>
#include <vector>

#include "sql/ksql/query_columns.h"

namespace freshet {

struct SelectedColumn {
  std::string name;
  Spelled spelled;
  size_t position = 0;
  std::optional<size_t> key;  // The column of the result's key that it is.
};

// `partition_key` has the bound expressions of the query's PARTITION BY.
std::vector<SelectedColumn> BindSelectList(const ast::KsqlSelect& select, bool is_persistent,
                                           std::span<const KeyColumn> partition_key,
                                           const QueryColumns& columns, KsqlScope& scope);

// Sets `key` of the item that selects each of its columns, if any does. Unless `may_repeat`, throws
// if several do.
void FindSelectedKeys(std::span<const KeyColumn> key, bool may_repeat,
                      std::span<SelectedColumn> items);

}  // namespace freshet
