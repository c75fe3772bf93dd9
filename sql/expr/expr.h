// A typed scalar expression over the columns of one batch.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "sql/types/value.h"

namespace freshet {

struct ScalarFunction;

struct ColumnRef {
  uint32_t index;
  bool operator==(const ColumnRef&) const = default;
};

// A column of an enclosing query. It exists only in the binder, until a subquery is decorrelated.
struct OuterColumn {
  uint32_t level;  // Of that query; the outermost is 0.
  uint32_t index;
  bool operator==(const OuterColumn&) const = default;
};

struct Constant {
  Value value;
  bool operator==(const Constant&) const = default;
};

struct Parameter {
  uint32_t index;  // $1 is 0.
  bool operator==(const Parameter&) const = default;
};

// A function or operator, whose arguments have exactly its parameters' types.
struct Call {
  const ScalarFunction* function;
  bool operator==(const Call&) const = default;
};

// Converts its argument to the expression's type, modifier included.
struct Cast {
  bool is_explicit = false;  // An explicit cast cuts a string that is too long; others fail.
  bool operator==(const Cast&) const = default;
};

// What is not a function, because it runs some arguments on only some rows or has any type.
// The numbers are stored: add, never renumber.
enum class Form : uint8_t {
  kAnd = 0,   // Two or more, left to right; a later one runs only where none was false.
  kOr = 1,    // Likewise, where none was true.
  kCase = 2,  // condition, result, condition, result, ..., otherwise
  kCoalesce = 3,
  kIsNull = 4,
  kIn = 5,           // value, candidate, candidate, ..., all of one type
  kNullIf = 6,       // Two of one type.
  kNotDistinct = 7,  // Two of one type.

  // Its argument, or NULL for a row for which that fails. See EvalContext::forgiven.
  kOrNull = 8,

  // The last argument of these is a lambda, which runs for each element of the first, an array.
  // A NULL array gives NULL.
  kTransform = 9,  // array, new element
  kFilter = 10,    // array, condition
  kReduce = 11,    // array, start, next state

  // A parameter of an enclosing lambda. Its argument is a constant integer that counts outwards,
  // from 0: a lambda's element, its state if it has one, and then those of the lambda around it.
  kVariable = 12,
};

struct Expr {
  std::variant<ColumnRef, Constant, Parameter, Call, Cast, Form, OuterColumn> node;
  Type type;
  std::vector<Expr> args;

  bool operator==(const Expr&) const = default;
};

inline bool IsForm(const Expr& expr, Form form) {
  const Form* own = std::get_if<Form>(&expr.node);
  return own != nullptr && *own == form;
}

// The value of a Constant, and null for any other node.
inline const Value* ConstantValueOf(const Expr& expr) {
  const Constant* constant = std::get_if<Constant>(&expr.node);
  return constant != nullptr ? &constant->value : nullptr;
}

}  // namespace freshet
