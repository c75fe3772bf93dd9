// A statement whose names and types are resolved against one catalog. No plan here is optimized.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "sql/ast/command.h"
#include "sql/catalog/relation.h"
#include "sql/plan/plan.h"

namespace freshet {

struct BoundQuery {
  Plan plan;
  std::vector<std::string> column_names;  // One for each of plan.types, none of which is unknown.
};

// Whoever runs these three checks NOT NULL and keys, and gives out row ids.
struct BoundInsert {
  RelationPtr table;
  Plan plan;  // Every visible column in the table's order and type, with defaults filled in.
};

struct BoundUpdate {
  RelationPtr table;
  Plan plan;  // Every old column, hidden ones too, and then every new one, hidden ones too.
};

struct BoundDelete {
  RelationPtr table;
  Plan plan;  // Every old column, hidden ones too.
};

// The relation has no id yet, and its name may be taken. A materialized view has no layout yet.
struct BoundCreate {
  Relation relation;
  bool if_not_exists = false;
};

struct BoundDrop {
  RelationKind kind;
  std::vector<RelationPtr> relations;  // Those named, each once; not what depends on them.
  bool cascade = false;
  std::vector<std::string> skipped;  // Names that IF EXISTS let pass.
};

struct BoundExplain {
  // A query, a materialized view or sink that is not created, or one that exists.
  std::variant<BoundQuery, BoundCreate, RelationPtr> subject;
};

using BoundStatement = std::variant<BoundQuery, BoundInsert, BoundUpdate, BoundDelete, BoundCreate,
                                    BoundDrop, BoundExplain, ast::Command>;

}  // namespace freshet
