// What the parts of the binder share while they bind one statement.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sql/binder/bound_statement.h"
#include "sql/binder/parameters.h"
#include "sql/binder/tree_limits.h"
#include "sql/catalog/catalog.h"

namespace freshet {

class Dialect;
struct ExprSite;

// A query of a WITH clause. Each use is a Get.
struct CommonTable {
  std::string name;
  SharedId id{};
  std::vector<std::string> column_names;
  std::vector<Type> types;
  bool is_last_round = false;  // As a recursive query sees itself.
  std::vector<ColumnOrigin> origins;
};

// Where a subquery or a LATERAL item stands, while it is being bound. It is a function of
// `captured`, which are over the rows of that place: its OuterColumn i is captured[i].
struct OuterQuery {
  const ExprSite* site;
  std::vector<Expr> captured;
  size_t common_tables = 0;  // How many are in reach there.
  bool is_visible = true;    // The left side of a join is not, but to a LATERAL item.
};

// A subquery in an expression. The arguments of its lifted call are what it has captured, and then,
// for kAny, the values that it is compared with. `plan` and `test` read both as OuterColumns.
struct LiftedSubquery {
  enum class Kind : uint8_t { kScalar, kExists, kAny };

  Kind kind;
  Plan plan;
  std::optional<Expr> test;  // For kAny: over a row of the plan.
  size_t position = 0;
  std::string column_name;  // Of a scalar subquery.
};

struct BindContext {
  const Catalog& catalog;
  Parameters parameters;
  ExpansionBudget expansion;
  std::vector<CommonTable> common_tables;  // Those in reach, the innermost last.
  std::set<RelationId> relations_read;
  std::vector<OuterQuery> outer_queries;  // The innermost is last.
  std::vector<LiftedSubquery> subqueries;
  std::set<RelationId> columns_read_from;  // Tells whether a write also reads its table.
  const Dialect* dialect = nullptr;        // Null for PostgreSQL's.
  bool answers_once = false;  // The statement is a query, and not a view, a job or a subscription.
};

}  // namespace freshet
