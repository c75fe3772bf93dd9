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
//   a @> b, a -> b and so on     the symbol
//   (SELECT ...) as a value      single_row(count of its rows), which is true or raises 21000
//
// These are internal, and sql/expr/build.h makes calls to them:
//
//   a op ANY (b), a op ALL (b)   "= any", "~~ all" and so on, for each operator that gives a
//   boolean ARRAY[...], ROW(...), (a).f  "array", "array_of_arrays", "row", "field" a[i], a[i:j]
//   "subscript", "slice"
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

// Says more of a function that has just been added, in the same statement:
//
//   registry.Add<Shift>("shift").Names({"value", "places"}).Defaults({"1"});
class Registration {
 public:
  explicit Registration(ScalarFunction& function) : function_(function) {}

  Registration& Names(std::initializer_list<std::string_view> parameter_names);
  Registration& Defaults(std::initializer_list<std::string_view> of_last_parameters);
  Registration& Variadic();
  Registration& Internal();
  Registration& ReturnsSet(std::string_view column_name = {});
  Registration& ResultOf(Type (*result_of)(std::span<const Type> args));
  Registration& WithVolatility(Volatility volatility);

  // These two describe a hand-written kernel. Those of plain functions are deduced.
  Registration& NeverFails();
  Registration& NotStrict();

 private:
  ScalarFunction& function_;
};

class FunctionRegistry {
 public:
  // In ascending order.
  std::vector<std::string_view> Names() const;

  // Every overload of `name`; none if there is no such function.
  std::span<const ScalarFunction> Overloads(std::string_view name) const;

  // The overload with these ParameterIds, or null. Stored plans name functions this way.
  const ScalarFunction* Find(std::string_view name, std::span<const TypeId> parameters) const;

  // The overload that takes these arguments without a cast, or null. One that names their types
  // goes before one with pseudo-types.
  const ScalarFunction* FindFor(std::string_view name, std::span<const Type> args) const;

  // Registers a plain C++ function, as kernel.h explains. That header defines these two.
  template <auto kFunction>
  Registration Add(std::string_view name, Volatility volatility = Volatility::kImmutable);

  // Likewise, for SQL types that share a layout with those of the C++ function, and pseudo-types.
  template <auto kFunction>
  Registration AddAs(std::string_view name, std::initializer_list<Type> parameters, Type result);

  // Registers a hand-written kernel, which sees NULL arguments and reports its rows' errors.
  Registration AddKernel(std::string_view name, std::initializer_list<Type> parameters, Type result,
                         Kernel kernel);

  // A type as kernel.h deduces it: `id`, inside so many arrays. kUnknown is no SQL argument.
  struct DeducedType {
    constexpr DeducedType(TypeId type_id,
                          int array_depth = 0)  // NOLINT(google-explicit-constructor)
        : id(type_id), arrays(array_depth) {}

    TypeId id;
    int arrays;
  };

  struct Signature {
    std::span<const DeducedType> parameters;
    DeducedType result;
    bool can_fail;
    bool is_strict;
    bool is_variadic;
    bool returns_set;
    Kernel kernel;
  };

 private:
  Registration Add(std::string_view name, const Signature& signature, Volatility volatility);
  Registration Add(std::string_view name, const Signature& signature,
                   std::span<const Type> parameters, Type result);

  std::map<std::string, std::vector<ScalarFunction>, std::less<>> overloads_;
};

// Built on first use, and never changed after that.
const FunctionRegistry& BuiltinFunctions();

// The id of each parameter. That of an array is followed by that of its element.
std::vector<TypeId> ParameterIds(const ScalarFunction& function);

// The type of a call whose arguments have been cast to suit the parameters. A pseudo-type takes the
// type that it has in the arguments, without a modifier.
Type ResultType(const ScalarFunction& function, std::span<const Type> args);

}  // namespace freshet
