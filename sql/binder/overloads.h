// Chooses among the overloads of a function or operator, by PostgreSQL's rules.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "sql/binder/coercion.h"
#include "sql/functions/function.h"
#include "sql/types/sql_error.h"

namespace freshet {

using Signature = std::vector<Type>;

Signature TypesOf(std::span<const Located> args);
Signature OpenTypesOf(std::span<const Located> args);  // See OpenTypeOf.

// The indexes of the candidates that suit `args` best: none, one, or several that tie.
std::vector<size_t> BestCandidates(std::span<const Signature> candidates, const Signature& args);

// Like BestCandidates, but throws unless there is exactly one.
size_t ChooseFunction(std::string_view name, std::span<const Signature> candidates,
                      const Signature& args, size_t position);

// What the pseudo-types of the chosen candidate stand for. Throws if only unknowns could tell.
Signature ConcreteSignature(const Signature& candidate, const Signature& args, size_t position);

struct ResolvedOperator {
  const ScalarFunction& function;
  Signature parameters;  // To which the operands are cast. None is a pseudo-type.
};

ResolvedOperator ResolveOperator(std::string_view symbol, const Signature& args, size_t position);

bool IsComparison(std::string_view symbol);

// Whether PostgreSQL has operators that take these two as they are, where we widen one first.
bool HaveMixedOperators(TypeId left, TypeId right);

SqlError NoSuchFunction(std::string_view name, const Signature& args, size_t position);

// Each argument, cast to its parameter's type.
std::vector<Expr> CoerceToSignature(std::vector<Located> args, const Signature& signature,
                                    Parameters& parameters);

}  // namespace freshet
