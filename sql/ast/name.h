// Names as a statement spells them, after case folding and truncation. Here and in the rest of the
// tree, a position counts bytes from the start of the SQL text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sql/types/datetime.h"

namespace freshet::ast {

struct Name {
  std::string text;
  size_t position = 0;
};

struct QualifiedName {
  std::string schema;  // Empty if none was written.
  std::string name;
  size_t position = 0;
  std::string database = {};  // Empty if none was written.
};

// DAY TO MINUTE. A single field is both the first and the last.
struct IntervalRange {
  IntervalField first;
  IntervalField last;
};

// The standard's spellings arrive under their names in pg_type: DOUBLE PRECISION is "float8".
struct TypeName {
  enum class Kind : uint8_t { kNamed, kStruct, kMap };

  QualifiedName name;  // "struct" and "map" for those kinds.
  std::vector<int32_t> modifiers;
  std::optional<IntervalRange> interval_range;
  bool is_array = false;  // Of what the rest describes. Bounds mean nothing, as in PostgreSQL.
  Kind kind = Kind::kNamed;
  std::vector<TypeName> members;  // STRUCT<a int, b text>: the fields'. MAP(text, int): those two.
  std::vector<Name> field_names;
};

}  // namespace freshet::ast
