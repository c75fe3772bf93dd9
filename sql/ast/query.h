// A query as written: SELECT, VALUES and UNION, and what may stand in FROM.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/ast/expr.h"

namespace freshet::ast {

struct Query;
struct FromItem;

struct Alias {
  Name name;
  std::vector<Name> columns;
};

// A relation, or a query of an enclosing WITH.
struct NamedTable {
  QualifiedName name;
};

struct DerivedTable {
  std::unique_ptr<Query> query;
};

struct TableFunction {
  Expr call;  // A FunctionCall.
};

// An inner join. With no condition of any of the three kinds, it is a cross join.
struct Join {
  std::unique_ptr<FromItem> left;
  std::unique_ptr<FromItem> right;
  std::optional<Expr> on;
  std::vector<Name> using_columns;
  bool natural = false;
};

struct FromItem {
  std::variant<NamedTable, DerivedTable, TableFunction, Join> node;
  std::optional<Alias> alias;
  size_t position = 0;
};

struct SelectItem {
  Expr expr;
  std::optional<std::string> alias;
};

struct Select {
  bool distinct = false;
  std::vector<SelectItem> items;
  std::vector<FromItem> from;
  std::optional<Expr> where;
  std::optional<std::vector<Expr>> group_by;  // Empty for GROUP BY ().
  std::optional<Expr> having;
};

struct Values {
  std::vector<std::vector<Expr>> rows;
};

// A whole chain, which associates to the left, so that a long one is not a deep tree.
struct Union {
  std::vector<Query> operands;
  size_t distinct_operands = 0;  // How many leading operands the last UNION without ALL covers.
};

struct CommonTable {
  Alias alias;
  std::unique_ptr<Query> query;
};

struct OrderItem {
  Expr expr;
  bool descending = false;
  std::optional<bool> nulls_first;
};

struct Query {
  std::vector<CommonTable> with;
  std::variant<Select, Values, Union> body;
  std::vector<OrderItem> order_by;
  std::optional<Expr> limit;  // LIMIT ALL is a NULL.
  std::optional<Expr> offset;
  size_t position = 0;
};

}  // namespace freshet::ast
