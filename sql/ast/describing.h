// Statements that describe objects: COMMENT ON, and the SHOW and DESCRIBE that read the catalog.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sql/ast/name.h"

namespace freshet::ast {

enum class Described : uint8_t {
  kTable,
  kSource,
  kView,
  kMaterializedView,
  kSink,
  kIndex,
  kType,
  kSequence,
  kSchema,
  kRole,
  kDatabase,
  kSecret,
  kConnection,
  kColumn,
  kConstraint,
};

struct Comment {
  Described kind;
  QualifiedName name;  // For a column or a constraint, its relation's.
  Name part;           // The column or constraint.
  std::string text;    // Empty for NULL.
};

struct ShowCatalog {
  enum class Form : uint8_t {
    kList,     // SHOW TABLES [FROM schema]
    kColumns,  // SHOW COLUMNS FROM relation
    kCreate,   // SHOW CREATE TABLE name
    kDescribe,
  };

  Form form;
  Described kind = Described::kTable;     // Of kList and kCreate.
  std::optional<QualifiedName> relation;  // For a list of indexes, what follows ON.
  std::optional<QualifiedName> from;      // A schema; for indexes, a relation will do too.
  std::optional<std::string> like;
};

}  // namespace freshet::ast
