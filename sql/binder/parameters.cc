#include "sql/binder/parameters.h"

#include <fmt/core.h>

#include "sql/expr/build.h"
#include "sql/expr/reg_casts.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

// A reg value arrives as a name or as an OID, and needs both.
Expr ValueOf(uint32_t index, Type type) {
  Expr parameter = MakeParameter(index, type);
  if (!HoldsRegValues(type)) return parameter;
  return MakeRegCast(std::move(parameter), type);
}

}  // namespace

Expr Parameters::Use(uint32_t number, size_t position) {
  if (usage_ == Usage::kForbidden) {
    throw NotSupported("a parameter in a definition", position)
        .WithHint("Write the value into the statement.");
  }
  if (usage_ == Usage::kNone) {
    throw SqlError(SqlState::kUndefinedParameter, fmt::format("there is no parameter ${}", number))
        .At(position);
  }
  if (types_.size() < number) types_.resize(number);
  return ValueOf(number - 1, types_[number - 1]);
}

Expr Parameters::Settle(Parameter parameter, Type type, size_t position) {
  Type& known = types_[parameter.index];
  if (known.id == TypeId::kUnknown) known = type;
  if (WithoutModifier(known) != type) {
    throw SqlError(SqlState::kAmbiguousParameter,
                   fmt::format("inconsistent types deduced for parameter ${}", parameter.index + 1))
        .WithDetail(fmt::format("{} versus {}", TypeName(known), TypeName(type)))
        .At(position);
  }
  return ValueOf(parameter.index, known);
}

std::vector<Type> Parameters::FinalTypes() const {
  for (size_t i = 0; i < types_.size(); ++i) {
    if (types_[i].id != TypeId::kUnknown) continue;
    throw SqlError(SqlState::kIndeterminateDatatype,
                   fmt::format("could not determine data type of parameter ${}", i + 1));
  }
  return types_;
}

}  // namespace freshet
