// The relational plan. The binder makes one, the optimizer rewrites it, and the dataflow or the
// one-shot executor runs it. A plan needs no catalog to run: a stored one is never planned again.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/expr/expr.h"
#include "sql/functions/aggregate.h"
#include "sql/plan/relation_id.h"
#include "sql/types/encoding.h"

namespace freshet {

// How a relation's rows are kept. The numbers are stored: add, never renumber.
enum class Arrangement : uint8_t {
  kKeyed = 0,   // The key of `key` columns -> a bag of rows, which holds one.
  kHashed = 1,  // A hash of the row -> a bag of rows. For views without a unique key.
  kChunks = 2,  // A sequence number -> a column chunk. For append-only views without one.
  kSource = 3,  // Not stored: read from a connector. Append-only.
  kSystem = 4,  // Not stored: computed by the server when read.
};

struct Layout {
  Arrangement arrangement = Arrangement::kHashed;
  std::vector<Type> types;    // Of every column, hidden ones too.
  std::vector<uint32_t> key;  // With kKeyed. No columns means at most one row.
  bool append_only = false;
};

struct Scan {
  RelationId relation;
  std::string name;  // For EXPLAIN and messages.
  Layout layout;
  std::vector<uint32_t> columns;  // Those of the relation that come out, without repeats.
  // One-shot only: values, which read no column, that the first key columns must equal. Each has
  // its column's type, or one to which that casts without making two values equal.
  std::vector<Expr> key_prefix;
  std::vector<std::string> column_names;  // Of every column of the relation, for EXPLAIN.
};

// Rows of expressions that read no column. A SELECT without FROM reads one row of no columns.
struct Values {
  std::vector<std::vector<Expr>> rows;
};

// generate_series over integers, numerics or timestamps. The bounds read no column.
struct Series {
  Expr start;
  Expr stop;
  Expr step;
};

struct Filter {
  Expr predicate;  // Keeps rows where this is true; NULL drops the row.
};

struct Project {
  std::vector<Expr> exprs;
};

// An inner join, which gives the left input's columns and then the right's. The key columns are
// pairwise of one layout and equality, and NULL matches nothing. No keys make a cross join.
// Other conditions are a Filter above it.
struct Join {
  std::vector<uint32_t> left_keys;
  std::vector<uint32_t> right_keys;
};

struct AggregateCall {
  AggregateKind kind;
  uint32_t argument = 0;  // An input column; count(*) has none.
};

inline bool HasArgument(const AggregateCall& call) {
  return call.kind != AggregateKind::kCountRows;
}

// Gives the key columns and then the calls. Without keys it gives exactly one row, and without
// calls it is DISTINCT.
struct Aggregate {
  std::vector<uint32_t> keys;
  std::vector<AggregateCall> calls;
};

struct UnionAll {};

struct SortKey {
  uint32_t column;
  SortOrder order;
};

// One-shot only.
struct Sort {
  std::vector<SortKey> keys;
};

// One-shot only. The expressions are bigint and read no column.
struct Limit {
  std::optional<Expr> count;
  std::optional<Expr> offset;
};

struct Plan {
  std::variant<Scan, Values, Series, Filter, Project, Join, Aggregate, UnionAll, Sort, Limit> node;
  std::vector<Plan> inputs;
  std::vector<Type> types;  // Of the columns that come out.

  // Set when a view is planned, and stored with it.
  OperatorId id{};
  bool append_only = false;  // No row that came out is ever taken back.
};

template <typename Node>
bool Is(const Plan& plan) {
  return std::holds_alternative<Node>(plan.node);
}

inline bool IsCrossJoin(const Plan& plan) {
  return Is<Join>(plan) && std::get<Join>(plan.node).left_keys.empty();
}

}  // namespace freshet
