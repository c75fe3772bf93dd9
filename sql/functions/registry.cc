#include "sql/functions/registry.h"

#include <algorithm>
#include <utility>

#include "sql/functions/families.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

FunctionRegistry RegisterBuiltins() {
  FunctionRegistry registry;
  RegisterArithmetic(registry);
  RegisterComparisons(registry);
  RegisterDateFields(registry);
  RegisterDateOperators(registry);
  RegisterLike(registry);
  RegisterMathFunctions(registry);
  RegisterSessionFunctions(registry);
  RegisterStringFunctions(registry);
  return registry;
}

}  // namespace

std::span<const ScalarFunction> FunctionRegistry::Overloads(std::string_view name) const {
  const auto found = overloads_.find(name);
  if (found == overloads_.end()) return {};
  return found->second;
}

const ScalarFunction* FunctionRegistry::Find(std::string_view name,
                                             std::span<const TypeId> parameters) const {
  for (const ScalarFunction& function : Overloads(name)) {
    if (std::ranges::equal(function.parameters, parameters)) return &function;
  }
  return nullptr;
}

void FunctionRegistry::Add(std::string_view name, const Signature& signature,
                           Volatility volatility) {
  ScalarFunction function{
      .name = std::string(name),
      .parameters = {signature.parameters.begin(), signature.parameters.end()},
      .result = signature.result,
      .volatility = volatility,
      .can_fail = signature.can_fail,
      .is_strict = signature.is_strict,
      .kernel = signature.kernel,
  };
  std::erase(function.parameters, TypeId::kUnknown);
  FRESHET_CHECK(Find(name, function.parameters) == nullptr, "{} is registered twice", name);
  overloads_[std::string(name)].push_back(std::move(function));
}

const FunctionRegistry& BuiltinFunctions() {
  static const FunctionRegistry registry = RegisterBuiltins();
  return registry;
}

}  // namespace freshet
