// A scalar expression as written. Each node says what its arguments are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "sql/ast/name.h"

namespace freshet::ast {

struct Literal {
  enum class Kind : uint8_t { kNull, kBoolean, kInteger, kDecimal, kString };
  Kind kind;
  std::string text;  // A number's includes its sign; a string's has its escapes resolved.
};

struct Parameter {
  uint32_t number;  // As written: $1 is 1.
};

// column, relation.column or schema.relation.column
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
  bool has_filter = false;  // The last argument is the condition of FILTER (WHERE ...).
};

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

struct Expr {
  using Node = std::variant<Literal, Parameter, ColumnName, Star, Default, Operator, Logical,
                            FunctionCall, Cast, Case, Between, InList, IsTest, Conditional>;
  Node node;
  std::vector<Expr> args;
  size_t position = 0;  // Of the operator, if it has one.
  uint32_t height = 1;  // Of this subtree. The parser bounds it, so a walk may recurse.
};

// Where the expression's text begins, which is where PostgreSQL points when it means all of it.
size_t StartOf(const Expr& expr);

}  // namespace freshet::ast
