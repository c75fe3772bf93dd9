// A query as written: SELECT, VALUES and set operations, and what may stand in FROM.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "sql/ast/expr.h"
#include "sql/ast/lock_mode.h"

namespace freshet::ast {

struct FromItem;

struct Alias {
  Name name;
  std::vector<Name> columns;
};

// A relation, or a query of an enclosing WITH.
struct NamedTable {
  QualifiedName name;
  std::vector<std::pair<Name, std::string>> options;  // Of Flink's OPTIONS hint.
};

struct DerivedTable {
  std::unique_ptr<Query> query;
  bool lateral = false;
};

// A column of a function that returns records: json_to_record(j) AS r(a int).
struct TypedName {
  Name name;
  TypeName type;
};

struct TableCall {
  Expr call;  // A FunctionCall, or what is written like one, such as COALESCE or CAST.
  std::vector<TypedName> columns;  // Its column definition list, if it has one.
};

// A call, or those of ROWS FROM (...). Several arguments of unnest arrive as one call each. It is
// lateral whether or not it says so.
struct TableFunction {
  std::vector<TableCall> calls;
  bool with_ordinality = false;
};

// With no condition of any of the three kinds, it is a cross join.
struct Join {
  enum class Kind : uint8_t { kInner, kLeft, kRight, kFull };

  std::unique_ptr<FromItem> left;
  std::unique_ptr<FromItem> right;
  std::optional<Expr> on;
  std::vector<Name> using_columns;
  bool natural = false;
  Kind kind = Kind::kInner;
  std::optional<Name> using_alias;  // USING (id) AS name
  bool asof = false;
};

struct TimeWindows;  // In time_windows.h.
using TimeWindowsPtr = std::shared_ptr<const TimeWindows>;

struct MatchRecognize;  // In match_recognize.h.
using MatchRecognizePtr = std::shared_ptr<const MatchRecognize>;

struct FromItem {
  std::variant<NamedTable, DerivedTable, TableFunction, Join, TimeWindowsPtr, MatchRecognizePtr>
      node;
  std::optional<Alias> alias;
  size_t position = 0;
  std::optional<Expr> system_time;  // FOR SYSTEM_TIME AS OF
};

struct SelectItem {
  Expr expr;
  std::optional<std::string> alias;
};

// An element of GROUP BY.
struct GroupItem {
  enum class Kind : uint8_t {
    kKeys,    // One expression, a list in parentheses, or (). Nested lists are flattened.
    kRollup,  // These two hold items of kKeys.
    kCube,
    kSets,  // GROUPING SETS, which holds items of any kind.
  };
  Kind kind = Kind::kKeys;
  std::vector<Expr> keys;
  std::vector<GroupItem> items;
  size_t position = 0;
};

struct NamedWindow {
  Name name;
  Window window;
};

// TABLE t arrives as SELECT * FROM t.
struct Select {
  bool distinct = false;  // False with DISTINCT ON.
  std::vector<Expr> distinct_on;
  std::vector<SelectItem> items;
  std::vector<FromItem> from;
  std::optional<Expr> where;
  std::vector<GroupItem> group_by;  // Empty only if there is no GROUP BY.
  bool group_by_distinct = false;
  std::optional<Expr> having;
  std::vector<NamedWindow> windows;
  std::optional<Expr> qualify;  // Filters by the results of window functions.
};

struct Values {
  std::vector<std::vector<Expr>> rows;
};

struct SetOperator {
  enum class Kind : uint8_t { kUnion, kIntersect, kExcept };
  Kind kind = Kind::kUnion;
  bool all = false;
};

// A whole chain, which associates to the left, so that a long one is not a deep tree. INTERSECT
// binds tighter, so a chain has either only that or only the other two.
struct SetOperation {
  std::vector<Query> operands;
  std::vector<SetOperator> operators;  // Number i stands between operands i and i + 1.
};

struct CommonTable {
  Alias alias;
  std::unique_ptr<Query> query;
  std::optional<bool> materialized;  // If it says [NOT] MATERIALIZED.
};

// FOR UPDATE and its like.
struct LockingClause {
  LockMode mode = LockMode::kForUpdate;
  LockWait wait = LockWait::kWait;
  std::vector<Name> tables;  // Those after OF.
};

struct Query {
  std::vector<CommonTable> with;
  bool recursive = false;  // WITH RECURSIVE
  std::variant<Select, Values, SetOperation> body;
  std::vector<OrderItem> order_by;
  std::optional<Expr> limit;  // LIMIT ALL is a NULL.
  std::optional<Expr> offset;
  bool with_ties = false;  // The parser sees that it has ORDER BY.
  size_t position = 0;
  std::vector<LockingClause> locking;
};

}  // namespace freshet::ast
