#include "sql/ksql/overloads.h"

#include <utility>

#include "sql/expr/build.h"
#include "sql/functions/registry.h"
#include "sql/ksql/coercion.h"
#include "sql/ksql/types.h"
#include "sql/types/text_format.h"

namespace freshet::ksql {
namespace {

// How one overload takes the arguments of a call.
class Fit {
 public:
  explicit Fit(const ScalarFunction& function) : function_(&function) {}

  int cost() const { return cost_; }

  bool Takes(std::span<const Expr> args) {
    const size_t count = function_->parameters.size();
    if (args.size() + function_->defaults.size() < count) return false;
    if (args.size() > count && !function_->is_variadic) return false;
    for (size_t i = 0; i < args.size(); ++i) {
      if (args[i].type.id != TypeId::kUnknown && !Takes(function_->ParameterAt(i), args[i].type))
        return false;
    }
    return true;
  }

  Expr MakeCallWith(std::vector<Expr> args) const {
    const std::vector<Type>& parameters = function_->parameters;
    std::vector<Type> types;
    for (size_t i = 0; i < args.size(); ++i) {
      const Type parameter = function_->ParameterAt(i);
      const Type given = args[i].type;
      const bool is_kept = given.id != TypeId::kUnknown &&
                           (parameter.id == given.id || parameter.id == TypeId::kAny);
      types.push_back(is_kept ? given : Resolve(parameter));
      args[i] = Coerce(std::move(args[i]), types.back());
    }
    for (size_t i = args.size(); i < parameters.size(); ++i) {
      const std::string& text =
          function_->defaults[function_->defaults.size() + i - parameters.size()];
      args.push_back(MakeConstant(ParseText(text, parameters[i])));
    }
    const Type result =
        function_->result_of != nullptr ? function_->result_of(types) : Resolve(function_->result);
    return {Call{function_}, result, std::move(args)};
  }

 private:
  static bool Include(Type& bound, Type arg) {
    const std::optional<Type> wider = Widen(bound, arg);
    bound = wider.value_or(bound);
    return wider.has_value();
  }

  bool Takes(Type parameter, Type arg) {
    switch (parameter.id) {
      case TypeId::kAny:
        return true;
      case TypeId::kAnyElement:
        return Include(element_, arg);
      case TypeId::kAnyArray:
        return arg.id == TypeId::kArray && Include(element_, ElementType(arg));
      case TypeId::kAnyMap:
        return arg.id == TypeId::kMap && Include(key_, MapKeyType(arg)) &&
               Include(element_, MapValueType(arg));
      default:
        break;
    }
    if (parameter == WithoutModifier(arg)) return true;
    if (NumberRank(arg) > 0) {
      cost_ += NumberRank(parameter) - NumberRank(arg);
      return NumberRank(parameter) > NumberRank(arg);
    }
    ++cost_;
    return IsTimeType(parameter) && IsAssignable(arg, parameter);
  }

  // What only NULLs were given for is a string.
  Type Resolve(Type declared) const {
    const auto known = [](Type type) { return type.id == TypeId::kUnknown ? TypeId::kText : type; };
    switch (declared.id) {
      case TypeId::kAny:
        return TypeId::kText;
      case TypeId::kAnyElement:
        return known(element_);
      case TypeId::kAnyArray:
        return ArrayType(known(element_));
      case TypeId::kAnyMap:
        return MapType(known(key_), known(element_));
      default:
        return declared;
    }
  }

  const ScalarFunction* function_;
  int cost_ = 0;
  Type element_;  // Or a map's value.
  Type key_;
};

}  // namespace

std::optional<Expr> CallBestOverload(std::string_view name, std::vector<Expr> args) {
  std::optional<Fit> best;
  for (const ScalarFunction& function : BuiltinFunctions().Overloads(name)) {
    Fit fit(function);
    if (fit.Takes(args) && (!best || fit.cost() < best->cost())) best = fit;
  }
  if (!best) return std::nullopt;
  return best->MakeCallWith(std::move(args));
}

}  // namespace freshet::ksql
