// Finds the built-in functions and operators.
//
// Names and signatures are PostgreSQL's, less those that an implicit cast makes unnecessary: no
// operator takes varchar, and no operator mixes two kinds of number, or compares a date with a
// timestamp. What has special syntax goes by these names:
//
//   NOT a, -a, a <> b            "not", "-", "<>"
//   a [NOT] LIKE b, ILIKE        "~~", "!~~", "~~*", "!~~*"; ESCAPE c wraps b in like_escape(b, c)
//   a || b                       "||", of two texts
//   EXTRACT(f FROM a)            extract('f', a)
//   POSITION(a IN b)             position(b, a)
//   SUBSTRING, TRIM              substring(a, from [, for]); btrim, ltrim, rtrim(a [, characters])
//   GREATEST, LEAST              greatest(a, b), least(a, b), of one type; they skip NULL
//   CURRENT_DATE and the like    the keyword, without arguments
#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/functions/function.h"

namespace freshet {

class FunctionRegistry {
 public:
  // Every overload of `name`; none if there is no such function.
  std::span<const ScalarFunction> Overloads(std::string_view name) const;

  // The overload that takes exactly these types, or null. Stored plans name functions this way.
  const ScalarFunction* Find(std::string_view name, std::span<const TypeId> parameters) const;

  // Registers a plain C++ function, as kernel.h explains. That header defines these two.
  template <auto kFunction>
  void Add(std::string_view name, Volatility volatility = Volatility::kImmutable);

  // Likewise, for SQL types that share a layout with those of the C++ function.
  template <auto kFunction>
  void AddAs(std::string_view name, std::initializer_list<TypeId> parameters, TypeId result);

  // What kernel.h deduces. A parameter that is no SQL argument is kUnknown.
  struct Signature {
    std::span<const TypeId> parameters;
    TypeId result;
    bool can_fail;
    bool is_strict;
    Kernel kernel;
  };

 private:
  void Add(std::string_view name, const Signature& signature, Volatility volatility);

  std::map<std::string, std::vector<ScalarFunction>, std::less<>> overloads_;
};

// Built on first use, and never changed after that.
const FunctionRegistry& BuiltinFunctions();

}  // namespace freshet
