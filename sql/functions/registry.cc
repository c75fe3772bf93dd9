#include "sql/functions/registry.h"

#include <algorithm>
#include <utility>

#include "sql/functions/families.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

FunctionRegistry RegisterBuiltins() {
  FunctionRegistry registry;
  RegisterAdvisoryLocks(registry);
  RegisterArithmetic(registry);
  RegisterArrayContents(registry);
  RegisterArrayFunctions(registry);
  RegisterByteFunctions(registry);
  RegisterCatalogFunctions(registry);
  RegisterCollected(registry);
  RegisterComparisons(registry);
  RegisterDateFields(registry);
  RegisterDateFromChar(registry);
  RegisterDateFunctions(registry);
  RegisterDateOperators(registry);
  RegisterDateToChar(registry);
  RegisterEnumFunctions(registry);
  RegisterFlinkArithmetic(registry);
  RegisterFlinkCasts(registry);
  RegisterFlinkCollections(registry);
  RegisterFlinkEncodings(registry);
  RegisterFlinkJson(registry);
  RegisterFlinkMath(registry);
  RegisterFlinkPrintf(registry);
  RegisterFlinkRegexps(registry);
  RegisterFlinkStrings(registry);
  RegisterFlinkTimeText(registry);
  RegisterFlinkTimes(registry);
  RegisterFloatMath(registry);
  RegisterHashFunctions(registry);
  RegisterInetFunctions(registry);
  RegisterInformationSchemaFunctions(registry);
  RegisterJsonAccess(registry);
  RegisterJsonBuilding(registry);
  RegisterJsonEdits(registry);
  RegisterJsonPaths(registry);
  RegisterJsonRecords(registry);
  RegisterJsonbContainment(registry);
  RegisterKsqlBytes(registry);
  RegisterKsqlCasts(registry);
  RegisterKsqlCollections(registry);
  RegisterKsqlJson(registry);
  RegisterKsqlNumbers(registry);
  RegisterKsqlOperators(registry);
  RegisterKsqlRegexps(registry);
  RegisterKsqlStrings(registry);
  RegisterKsqlTimes(registry);
  RegisterKsqlUrls(registry);
  RegisterLike(registry);
  RegisterMathFunctions(registry);
  RegisterNumberToChar(registry);
  RegisterNumericMath(registry);
  RegisterObjectNames(registry);
  RegisterPrivilegeFunctions(registry);
  RegisterRecordsAndMaps(registry);
  RegisterRegexFunctions(registry);
  RegisterSeries(registry);
  RegisterSessionControl(registry);
  RegisterSessionFunctions(registry);
  RegisterSizeFunctions(registry);
  RegisterStatistics(registry);
  RegisterStringBuilding(registry);
  RegisterStringFunctions(registry);
  RegisterTextHash(registry);
  RegisterTimeWindows(registry);
  RegisterUnicodeFunctions(registry);

  RegisterQuantifiers(registry);
  return registry;
}

Type TypeFrom(FunctionRegistry::DeducedType deduced) {
  Type type = deduced.id;
  for (int i = 0; i < deduced.arrays; ++i) type = ArrayType(type);
  return type;
}

// The types that the pseudo-types of a signature stand for in one call.
class PseudoTypes {
 public:
  // Whether `arg` suits `parameter`, given the arguments before it.
  bool Bind(Type parameter, Type arg) {
    switch (parameter.id) {
      case TypeId::kAny:
        return true;
      case TypeId::kAnyElement:
        return Agree(element_, arg);
      case TypeId::kAnyNonArray:
        return arg.id != TypeId::kArray && Agree(element_, arg);
      case TypeId::kAnyEnum:
        return arg.id == TypeId::kEnum && Agree(element_, arg);
      case TypeId::kAnyArray:
        return arg.id == TypeId::kArray && Agree(element_, ElementType(arg));
      case TypeId::kAnyCompatible:
        return Agree(compatible_, arg);
      case TypeId::kAnyCompatibleArray:
        return arg.id == TypeId::kArray && Agree(compatible_, ElementType(arg));
      case TypeId::kAnyMap:
        return arg.id == TypeId::kMap && Agree(key_, MapKeyType(arg)) &&
               Agree(value_, MapValueType(arg));
      case TypeId::kMapKey:
        return Agree(key_, arg);
      case TypeId::kMapValue:
        return Agree(value_, arg);
      default:
        return parameter.id == arg.id &&
               (parameter.details == nullptr || parameter.details == arg.details);
    }
  }

  Type Resolve(Type declared) const {
    switch (declared.id) {
      case TypeId::kAnyElement:
      case TypeId::kAnyNonArray:
      case TypeId::kAnyEnum:
        return element_;
      case TypeId::kAnyArray:
        return ArrayType(element_);
      case TypeId::kAnyCompatible:
        return compatible_;
      case TypeId::kAnyCompatibleArray:
        return ArrayType(compatible_);
      case TypeId::kAnyMap:
        return MapType(key_, value_);
      case TypeId::kMapKey:
        return key_;
      case TypeId::kMapValue:
        return value_;
      default:
        return declared;
    }
  }

 private:
  static bool Agree(Type& bound, Type arg) {
    if (bound.id == TypeId::kUnknown) bound = WithoutModifier(arg);
    return bound == WithoutModifier(arg);
  }

  Type element_;
  Type compatible_;
  Type key_;
  Type value_;
};

bool Accepts(const ScalarFunction& function, std::span<const Type> args) {
  const size_t count = function.parameters.size();
  if (function.is_variadic ? args.size() < count : args.size() != count) return false;
  PseudoTypes bound;
  for (size_t i = 0; i < args.size(); ++i) {
    if (!bound.Bind(function.ParameterAt(i), args[i])) return false;
  }
  return true;
}

auto CountPseudoTypes(const ScalarFunction& function) {
  return std::ranges::count_if(function.parameters, IsPseudoType, &Type::id);
}

}  // namespace

Registration& Registration::Names(std::initializer_list<std::string_view> parameter_names) {
  FRESHET_CHECK(parameter_names.size() == function_.parameters.size(),
                "{} needs a name for each parameter", function_.name);
  function_.parameter_names = {parameter_names.begin(), parameter_names.end()};
  return *this;
}

Registration& Registration::Defaults(std::initializer_list<std::string_view> of_last_parameters) {
  function_.defaults = {of_last_parameters.begin(), of_last_parameters.end()};
  return *this;
}

Registration& Registration::Variadic() {
  function_.is_variadic = true;
  return *this;
}

Registration& Registration::Internal() {
  function_.is_internal = true;
  return *this;
}

Registration& Registration::ReturnsSet(std::string_view column_name) {
  function_.returns_set = true;
  function_.column_name = column_name;
  return *this;
}

Registration& Registration::ResultOf(Type (*result_of)(std::span<const Type> args)) {
  function_.result_of = result_of;
  return *this;
}

Registration& Registration::WithVolatility(Volatility volatility) {
  function_.volatility = volatility;
  return *this;
}

Registration& Registration::NeverFails() {
  function_.can_fail = false;
  return *this;
}

Registration& Registration::NotStrict() {
  function_.is_strict = false;
  return *this;
}

std::vector<std::string_view> FunctionRegistry::Names() const {
  std::vector<std::string_view> names;
  names.reserve(overloads_.size());
  for (const auto& [name, overloads] : overloads_) names.push_back(name);
  return names;
}

std::span<const ScalarFunction> FunctionRegistry::Overloads(std::string_view name) const {
  const auto found = overloads_.find(name);
  if (found == overloads_.end()) return {};
  return found->second;
}

const ScalarFunction* FunctionRegistry::Find(std::string_view name,
                                             std::span<const TypeId> parameters) const {
  for (const ScalarFunction& function : Overloads(name)) {
    if (std::ranges::equal(ParameterIds(function), parameters)) return &function;
  }
  return nullptr;
}

const ScalarFunction* FunctionRegistry::FindFor(std::string_view name,
                                                std::span<const Type> args) const {
  const ScalarFunction* best = nullptr;
  for (const ScalarFunction& function : Overloads(name)) {
    if (!Accepts(function, args)) continue;
    if (best == nullptr || CountPseudoTypes(function) < CountPseudoTypes(*best)) best = &function;
  }
  return best;
}

Registration FunctionRegistry::AddKernel(std::string_view name,
                                         std::initializer_list<Type> parameters, Type result,
                                         Kernel kernel) {
  const Signature signature{
      .result = TypeId::kUnknown, .can_fail = true, .is_strict = true, .kernel = kernel};
  return Add(name, signature, {parameters.begin(), parameters.size()}, result);
}

Registration FunctionRegistry::Add(std::string_view name, const Signature& signature,
                                   Volatility volatility) {
  std::vector<Type> parameters;
  for (const DeducedType parameter : signature.parameters) {
    if (parameter.id != TypeId::kUnknown) parameters.push_back(TypeFrom(parameter));
  }
  return Add(name, signature, parameters, TypeFrom(signature.result)).WithVolatility(volatility);
}

Registration FunctionRegistry::Add(std::string_view name, const Signature& signature,
                                   std::span<const Type> parameters, Type result) {
  ScalarFunction function{
      .name = std::string(name),
      .parameters = {parameters.begin(), parameters.end()},
      .result = result,
      .can_fail = signature.can_fail,
      .is_strict = signature.is_strict,
      .kernel = signature.kernel,
      .is_variadic = signature.is_variadic,
      .returns_set = signature.returns_set,
  };
  FRESHET_CHECK(Find(name, ParameterIds(function)) == nullptr, "{} is registered twice", name);
  return Registration(overloads_[std::string(name)].emplace_back(std::move(function)));
}

const FunctionRegistry& BuiltinFunctions() {
  static const FunctionRegistry registry = RegisterBuiltins();
  return registry;
}

std::vector<TypeId> ParameterIds(const ScalarFunction& function) {
  std::vector<TypeId> ids;
  for (const Type parameter : function.parameters) {
    ids.push_back(parameter.id);
    if (parameter.id == TypeId::kArray) ids.push_back(ElementType(parameter).id);
  }
  return ids;
}

Type ResultType(const ScalarFunction& function, std::span<const Type> args) {
  if (function.result_of != nullptr) return function.result_of(args);
  if (!IsPseudoType(function.result.id)) return function.result;
  PseudoTypes bound;
  for (size_t i = 0; i < args.size(); ++i) {
    const bool suits = bound.Bind(function.ParameterAt(i), args[i]);
    FRESHET_CHECK(suits, "{} does not take {}", function.name, TypeName(args[i]));
  }
  return bound.Resolve(function.result);
}

}  // namespace freshet
