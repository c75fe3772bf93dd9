// A scalar expression as written. Each node says what its arguments are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/ast/name.h"

namespace freshet::ast {

struct CallClauses;
struct Query;

struct Literal {
  enum class Kind : uint8_t { kNull, kBoolean, kInteger, kDecimal, kString };
  Kind kind;
  std::string text;  // A number's includes its sign; a string's has its escapes resolved.
};

struct Parameter {
  uint32_t number;  // As written: $1 is 1.
};

// column, relation.column or schema.relation.column. It may also name a relation's whole row.
struct ColumnName {
  std::vector<std::string> qualifier;
  std::string name;
};

// *, relation.* or schema.relation.*
struct Star {
  std::vector<std::string> qualifier;
};

struct Default {};

// Prefix with one argument, infix with two. LIKE and ILIKE are "~~" and "~~*", and "!=" is "<>".
struct Operator {
  std::string symbol;
};

// A chain of AND or of OR is one node.
enum class Logical : uint8_t { kAnd, kOr, kNot };

// Also what the standard spells with keywords, such as EXTRACT and CURRENT_DATE.
struct FunctionCall {
  QualifiedName name;
  bool star = false;
  bool distinct = false;
  bool variadic = false;                       // VARIADIC stands before the last argument.
  std::shared_ptr<const CallClauses> clauses;  // Null if it has none. See ClausesOf.
};

// name => value, as an argument of a call.
struct NamedArgument {
  std::string name;
};

// GROUPING(key, key, ...)
struct Grouping {};

struct Cast {
  std::unique_ptr<TypeName> type;  // Boxed to keep the nodes of a long VALUES list small.
};

// [operand,] when, then, when, then, ... [, else]
struct Case {
  bool has_operand = false;
  bool has_else = false;
};

// value, low, high
struct Between {
  bool negated = false;
  bool symmetric = false;
};

// value, candidate, candidate, ...
struct InList {
  bool negated = false;
};

// IS [NOT] ...; only kDistinctFrom has a second argument.
struct IsTest {
  enum class Kind : uint8_t { kNull, kTrue, kFalse, kUnknown, kDistinctFrom };
  Kind kind;
  bool negated = false;
};

// Written like a function, but takes arguments of any type.
enum class Conditional : uint8_t { kCoalesce, kNullIf, kGreatest, kLeast };

// value op ANY (array), which SOME also spells, or value op ALL (array)
struct Quantified {
  std::string symbol;
  bool all = false;
};

// Only kAny and kAll have an argument: the value or Row on the left. x IN (query) is x = ANY
// (query), and NOT IN is a Logical::kNot of that.
struct Subquery {
  enum class Kind : uint8_t { kScalar, kExists, kArray, kAny, kAll };
  Kind kind;
  std::string symbol;  // Of kAny and kAll.
  std::shared_ptr<const Query> query;
};

// ARRAY[element, element, ...]
struct Array {};

// ROW(field, field, ...) or (field, field, ...)
struct Row {
  bool has_keyword = false;
};

// container[index], container[lower:upper], or a slice without either bound. The arguments are the
// container and the bounds that are written.
struct Subscript {
  bool is_slice = false;
  bool has_lower = false;
  bool has_upper = true;  // An index is an upper bound.
  bool chained = false;   // It follows another subscript with no parenthesis between: a[1][2].
};

// (record).name
struct Field {
  std::string name;
};

// (record).*
struct AllFields {};

// value COLLATE name
struct Collate {
  std::string name;
};

struct Expr {
  using Node =
      std::variant<Literal, Parameter, ColumnName, Star, Default, Operator, Logical, FunctionCall,
                   NamedArgument, Grouping, Cast, Case, Between, InList, IsTest, Conditional,
                   Quantified, Subquery, Array, Row, Subscript, Field, AllFields, Collate>;
  Node node;
  std::vector<Expr> args;
  size_t position = 0;  // Of the operator, if it has one.

  // Of this subtree, clauses and subqueries included. The parser bounds it, so a walk may recurse.
  uint32_t height = 1;
};

struct OrderItem {
  Expr expr;
  bool descending = false;
  std::optional<bool> nulls_first;
};

struct FrameBound {
  enum class Kind : uint8_t {
    kUnboundedPreceding,
    kPreceding,
    kCurrentRow,
    kFollowing,
    kUnboundedFollowing
  };
  Kind kind = Kind::kCurrentRow;
  std::optional<Expr> offset;  // Of kPreceding and kFollowing.
};

// The parser refuses bounds whose kinds are in the wrong order.
struct Frame {
  enum class Unit : uint8_t { kRows, kRange, kGroups };
  enum class Exclusion : uint8_t { kNoOthers, kCurrentRow, kGroup, kTies };
  Unit unit = Unit::kRange;
  FrameBound start;
  FrameBound end;  // CURRENT ROW if only the start is written.
  Exclusion exclusion = Exclusion::kNoOthers;
};

// What follows OVER, or AS in a WINDOW clause.
struct Window {
  std::optional<Name> base;   // The named window that it starts from.
  bool is_reference = false;  // OVER w, which unlike OVER (w) takes w's frame too.
  std::vector<Expr> partition_by;
  std::vector<OrderItem> order_by;
  std::optional<Frame> frame;
  size_t position = 0;
};

// What only the call of an aggregate or a window function may have.
struct CallClauses {
  std::vector<OrderItem> order_by;
  bool within_group = false;  // `order_by` is that of WITHIN GROUP.
  std::optional<Expr> filter;
  std::optional<Window> over;
};

const CallClauses& ClausesOf(const FunctionCall& call);  // Empty ones if it has none.

// The arguments, and the expressions in a call's clauses. Nothing inside a subquery is among them.
std::vector<const Expr*> ChildrenOf(const Expr& expr);

// Where the expression's text begins, which is where PostgreSQL points when it means all of it.
size_t StartOf(const Expr& expr);

}  // namespace freshet::ast
