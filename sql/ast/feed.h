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
  bool leads = false;  // Its column comes before all others.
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

// In Materialize's TEXT COLUMNS (...) or EXCLUDE COLUMNS (...).
struct ColumnChoice {
  QualifiedName column;
  bool is_excluded = false;
};

// upstream [AS name]
struct Subsource {
  QualifiedName upstream;
  std::optional<QualifiedName> name;
};

// Materialize's FOR TABLES (...), FOR SCHEMAS (...) or, with neither, FOR ALL TABLES.
struct Subsources {
  std::vector<Subsource> tables;
  std::vector<Name> schemas;
};

// Materialize's FROM SOURCE source [(REFERENCE upstream)]
struct SourceReference {
  QualifiedName source;
  std::optional<QualifiedName> upstream;
  bool has_format = false;  // Otherwise the definition has that of bytes, which a topic may use.
};

struct FeedDefinition {
  std::vector<ColumnDefinition> columns;  // The type of "c AS expression" has an empty name.
  std::optional<size_t> star;             // How many columns are written before the *.
  std::vector<Key> primary_keys;
  std::optional<Watermark> watermark;
  bool append_only = false;
  std::vector<Included> included;
  std::vector<ConnectorOption> options;

  std::optional<Name> format;
  std::optional<Encoding> encoding;  // Present with `format`.
  std::optional<Encoding> key_encoding;
  std::optional<CapturedTable> captured;
  std::optional<SinkTable> into;

  std::optional<Subsources> subsources;
  std::optional<SourceReference> reference;
  std::vector<ColumnChoice> column_choices;
  std::vector<std::string> notices;  // Of the clauses that have no effect.

  size_t end_position = 0;
};

}  // namespace freshet::ast
