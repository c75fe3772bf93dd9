// The relational plan. The binder makes one, the optimizer rewrites it, and the dataflow or the
// one-shot executor runs it. A plan needs no catalog to run: a stored one is never planned again.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/ast/lock_mode.h"
#include "sql/expr/expr.h"
#include "sql/plan/aggregate_call.h"
#include "sql/plan/relation_id.h"
#include "sql/plan/time_column.h"
#include "sql/plan/window.h"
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
  std::vector<SortOrder> key_orders;  // Of an index, one for each key column. None is ascending.

  // ALTER TABLE added the last so many columns. These constants are what the older rows hold there.
  std::vector<Expr> added;

  TimeColumns times;  // Their frontiers are the relation's own.
};

// An index through which a Scan finds the keys of its rows.
struct IndexPath {
  RelationId relation;
  std::string name;
  Layout layout;
  std::vector<uint32_t> parent_key;  // Its columns that hold the scanned relation's key.
};

enum class SharedId : uint32_t;

// Narrows a Scan by the key column that follows its prefix. Other rows may come out too, so the
// conditions that this was drawn from stay in the plan. No expression here reads a column.
struct KeySearch {
  std::vector<Expr> choices;             // If there are any, the column equals one of them.
  std::optional<SharedId> choices_from;  // Or it equals a value of these shared rows,
  uint32_t choices_column = 0;           // in this column.
  std::optional<Expr> least;
  std::optional<Expr> greatest;
  bool ordered = false;   // The plan counts on the order of the keys, and may want only the first.
  bool backward = false;  // That order is from the last key to the first.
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

  // One-shot only. With an index, `key_prefix` and `search` are about the index's key.
  KeySearch search;
  std::optional<IndexPath> index;

  std::vector<uint32_t> hidden;  // The relation's columns that users do not see.

  // Of an OPTIONS hint on a table of Flink's, until a source is made for this use of it.
  std::map<std::string, std::string> hinted_options;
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

// The numbers are stored: add, never renumber.
enum class JoinKind : uint8_t {
  kInner = 0,  // Each pair that matches: the left input's columns and then the right's.
  kLeft = 1,   // Those, and each left row without a match, padded with NULLs.
  kFull = 2,   // Those, and each right row without a match.
  kSemi = 3,   // Each left row that has a match.
  kAnti = 4,   // Each left row that has none.
  kMark = 5,   // Each left row, and then a boolean that says whether it has one.
};

inline bool GivesPairs(JoinKind kind) { return kind <= JoinKind::kFull; }

// Rows match if their keys are equal and the condition is true. The key columns are pairwise of
// one layout and equality. The binder gives only conditions, and the optimizer finds the keys.
struct Join {
  bool NullsMatch(size_t key) const {
    return std::ranges::find(null_safe_keys, key) != null_safe_keys.end();
  }

  std::vector<uint32_t> left_keys;
  std::vector<uint32_t> right_keys;
  JoinKind kind = JoinKind::kInner;
  std::vector<uint32_t> null_safe_keys;  // The places among the keys where NULL matches NULL.

  // Over both inputs' columns. An inner join has a Filter above it instead, and in a view's plan
  // no join has one.
  std::optional<Expr> condition;
};

// Gives the key columns and then the calls. Without keys it gives exactly one row, and without
// calls it is DISTINCT.
struct Aggregate {
  std::vector<uint32_t> keys;
  std::vector<AggregateCall> calls;
};

struct UnionAll {};

// Gives each input row once for each element of its longest array: the input's columns, then an
// element of each array, or NULL past its end, and then the element's number from 1 if asked for.
struct Unnest {
  std::vector<uint32_t> arrays;
  bool ordinality = false;
};

// Names rows that several Gets read. A Get means the innermost Let or Fixpoint around it that has
// its id.
enum class SharedId : uint32_t {};

// The inputs are one plan for each id, which may read the earlier ones, and last the result.
struct Let {
  std::vector<SharedId> ids;
};

struct Get {
  SharedId id;
  std::vector<uint32_t> columns;  // Those of the shared rows that come out, without repeats.
};

// WITH RECURSIVE. It gives the first input's rows, and then the second's, again and again, whose
// Get reads what the last round gave. With `distinct`, no round gives a row that came before.
// In a view, the second input must give for a sum of rows the sum of what it gives for each.
struct Fixpoint {
  SharedId id;
  bool distinct = false;
};

// In a view's plan, the optimizer turns these two into TopN.
struct Sort {
  std::vector<SortKey> keys;
};

// Locks the row of a table that each row was made from.
struct RowLocking {
  RelationId table;
  std::vector<uint32_t> key;  // The columns that hold the table's key.
  LockMode mode = LockMode::kForUpdate;
  LockWait wait = LockWait::kWait;
};

// The expressions are bigint and read no column.
struct Limit {
  std::optional<Expr> count;
  std::optional<Expr> offset;

  // One-shot only. Rows are locked in their order, and no more than it takes to reach the limit.
  // One that is skipped does not count.
  std::vector<RowLocking> locking;
};

struct TimeNode;

// Owns one of the nodes of time_nodes.h, which most readers of plans need not see.
class Timed {
 public:
  Timed();
  explicit Timed(TimeNode node);
  Timed(const Timed& other);
  Timed(Timed&& other) noexcept;
  Timed& operator=(const Timed& other);
  Timed& operator=(Timed&& other) noexcept;
  ~Timed();

  TimeNode& operator*() { return *node_; }
  const TimeNode& operator*() const { return *node_; }
  TimeNode* operator->() { return node_.get(); }
  const TimeNode* operator->() const { return node_.get(); }

 private:
  std::unique_ptr<TimeNode> node_;
};

struct Plan {
  std::variant<Scan, Values, Series, Filter, Project, Join, Aggregate, UnionAll, Sort, Limit,
               Window, TopN, Unnest, Let, Get, Fixpoint, Timed>
      node;
  std::vector<Plan> inputs;
  std::vector<Type> types;  // Of the columns that come out.

  // Set when a view is planned, and stored with it.
  OperatorId id{};
  bool append_only = false;  // No row that came out is ever taken back.

  // Of an Aggregate, Join, TopN or Window: no change will come whose first key is before this.
  std::optional<FrontierId> expiry;
  bool forgets_idle_keys = false;  // By the state_ttl of its view.
};

template <typename Node>
bool Is(const Plan& plan) {
  return std::holds_alternative<Node>(plan.node);
}

inline bool IsCrossJoin(const Plan& plan) {
  const auto* join = std::get_if<Join>(&plan.node);
  return join != nullptr && join->kind == JoinKind::kInner && join->left_keys.empty();
}

}  // namespace freshet
