// All that follows the name in CREATE SOURCE, or in a CREATE TABLE that is filled from outside, and
// where CREATE SINK sends its rows.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "sql/ast/statement.h"

namespace freshet::ast {

// INCLUDE part ['header'] [type] [AS name]
struct Included {
  Name part;
  std::optional<std::string> header;
  std::optional<TypeName> type;
  std::optional<Name> name;
};

struct Encoding {
  Name name;
  std::vector<ConnectorOption> options;
};

// FROM source TABLE 'name'
struct CapturedTable {
  QualifiedName source;
  std::string name;
};

// INTO table [(columns)]
struct SinkTable {
  QualifiedName name;
  std::vector<Name> columns;
};

struct FeedDefinition {
  std::vector<ColumnDefinition> columns;  // The type of "c AS expression" has an empty name.
  std::optional<size_t> star;             // How many columns are written before the *.
  std::vector<Key> primary_keys;
  std::vector<Included> included;
  std::vector<ConnectorOption> options;

  std::optional<Name> format;
  std::optional<Encoding> encoding;  // Present with `format`.
  std::optional<Encoding> key_encoding;
  std::optional<CapturedTable> captured;
  std::optional<SinkTable> into;

  size_t end_position = 0;
};

}  // namespace freshet::ast
