// The definition of a table, source, view or sink.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/plan/plan.h"

namespace freshet {

// The numbers are stored: add, never renumber.
enum class RelationKind : uint8_t {
  kTable = 0,
  kSource = 1,
  kView = 2,
  kMaterializedView = 3,
  kSink = 4,
  kSystem = 5
};

struct ColumnDefinition {
  std::string name;
  Type type;
  bool not_null = false;
  std::optional<Expr> default_value;
  bool hidden = false;  // The last column of a table without a primary key: a bigint row id.
};

// The next offset to read, by partition. A partition that is not listed is read from its start.
using Offsets = std::map<int32_t, int64_t>;

struct Relation {
  RelationId id{};
  RelationKind kind = RelationKind::kTable;
  std::string schema = "public";
  std::string name;
  std::vector<ColumnDefinition> columns;
  Layout layout;  // Unused by views and sinks. A table is kKeyed, by its primary key or row id.

  std::string sql;           // The defining query of a view or sink, as written.
  std::optional<Plan> plan;  // As bound for a view; as optimized for a materialized view or sink.
  std::vector<RelationId> depends_on;  // What the definition names.

  std::map<std::string, std::string> options;  // The WITH clause of a source or sink.
  Offsets start;  // Where a source begins, resolved when it was created.
};
using RelationPtr = std::shared_ptr<const Relation>;

// Reads every column, hidden ones too, of a relation that has a layout: not a view or a sink.
Plan MakeScan(const Relation& relation);

// The stored form. Reading throws XX001 if the bytes are damaged or of an unknown format.
std::string SerializeRelation(const Relation& relation);
Relation DeserializeRelation(std::string_view bytes);

std::string_view KindName(RelationKind kind);  // "materialized view"

}  // namespace freshet
