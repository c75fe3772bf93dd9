#include "sql/binder/parameters.h"

#include <fmt/core.h>

#include "sql/expr/build.h"
#include "sql/parser/errors.h"

namespace freshet {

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
  return MakeParameter(number - 1, types_[number - 1]);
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
  return MakeParameter(parameter.index, known);
}

std::vector<Type> Parameters::FinalTypes() const {
  std::vector<Type> types = types_;
  for (Type& type : types) {
    if (type.id == TypeId::kUnknown) type = TypeId::kText;
  }
  return types;
}

}  // namespace freshet
