#include "sql/binder/polymorphism.h"

#include "sql/binder/coercion.h"

namespace freshet {
namespace {

bool IsConcrete(Type parameter) {
  if (CategoryOf(parameter) == TypeCategory::kPseudo) return false;
  return parameter.id != TypeId::kArray || IsConcrete(ElementType(parameter));
}

// Types that are one in PostgreSQL's eyes: the same, or records that have a common type.
std::optional<Type> Unify(Type first, Type second) {
  first = WithoutModifier(first);
  second = WithoutModifier(second);
  const Type held = first.id == TypeId::kArray ? ElementType(first) : first;
  if (first == TypeId::kUnknown || first == second || held.id == TypeId::kRecord) {
    return CommonType(first, second);
  }
  return std::nullopt;
}

bool Narrow(Type& variable, const std::optional<Type>& narrowed) {
  if (narrowed) variable = *narrowed;
  return narrowed.has_value();
}

Type Settled(Type type) { return type.id == TypeId::kUnknown ? type : WithTextForUnknown(type); }
Type ArrayOf(Type element) { return element.id == TypeId::kUnknown ? element : ArrayType(element); }

// What the arguments seen so far say of each family of pseudo-types.
class TypeVariables {
 public:
  // False if the parameter cannot take the argument, which is not unknown.
  bool Learn(Type parameter, Type arg) {
    const bool is_array = arg.id == TypeId::kArray;
    switch (parameter.id) {
      case TypeId::kAnyElement:
        return LearnElement(arg);
      case TypeId::kAnyNonArray:
        return !is_array && LearnElement(arg);
      case TypeId::kAnyEnum:
        return arg.id == TypeId::kEnum && LearnElement(arg);
      case TypeId::kAnyArray:
        vector_ = IsVectorType(arg) && element_ == TypeId::kUnknown ? arg : Type();
        return is_array && LearnElement(ElementType(arg));
      case TypeId::kAnyCompatible:
        return LearnCompatible(arg);
      case TypeId::kAnyCompatibleArray:
        return is_array && LearnCompatible(ElementType(arg));
      case TypeId::kAnyMap:
        return arg.id == TypeId::kMap && Narrow(map_, Unify(map_, arg));
      case TypeId::kRecord:
        return arg.id == TypeId::kRecord && Narrow(record_, Unify(record_, arg));
      case TypeId::kArray:
        return is_array &&
               (parameter.details == nullptr || Learn(ElementType(parameter), ElementType(arg)));
      case TypeId::kMap:
      case TypeId::kEnum:
        return arg.id == parameter.id;
      default:
        return true;
    }
  }

  // Once every argument has been seen.
  Type Substitute(Type parameter, Type arg) const {
    const bool has_map = map_.id == TypeId::kMap;
    switch (parameter.id) {
      case TypeId::kAnyElement:
      case TypeId::kAnyNonArray:
      case TypeId::kAnyEnum:
        return Settled(element_);
      case TypeId::kAnyArray:
        if (arg == TypeId::kUnknown && vector_ != TypeId::kUnknown) return vector_;
        return IsVectorType(arg) ? arg : ArrayOf(Settled(element_));
      case TypeId::kAnyCompatible:
        return WithTextForUnknown(compatible_);
      case TypeId::kAnyCompatibleArray:
        return ArrayType(WithTextForUnknown(compatible_));
      case TypeId::kAnyMap:
        return map_;
      case TypeId::kMapKey:
        return has_map ? WithoutModifier(MapKeyType(map_)) : WithTextForUnknown(arg);
      case TypeId::kMapValue:
        return has_map ? WithoutModifier(MapValueType(map_)) : WithTextForUnknown(arg);
      case TypeId::kRecord:
        return Settled(record_);
      case TypeId::kAny:
        return WithTextForUnknown(arg);
      default:
        return arg;
    }
  }

  // What an unknown argument escapes in Learn. SQL has no array of arrays.
  bool Allows(Type parameter) const {
    if (parameter.id == TypeId::kAnyEnum) return element_.id == TypeId::kEnum;
    if (parameter.id == TypeId::kAnyCompatibleArray) return compatible_.id != TypeId::kArray;
    return parameter.id != TypeId::kAnyNonArray || element_.id != TypeId::kArray;
  }

 private:
  bool LearnElement(Type type) { return Narrow(element_, Unify(element_, type)); }
  bool LearnCompatible(Type type) { return Narrow(compatible_, CommonType(compatible_, type)); }

  Type element_;
  Type vector_;  // If anyarray is one, a literal beside it is read as one too.
  Type compatible_;
  Type map_;
  Type record_;
};

}  // namespace

std::optional<std::vector<Type>> Instantiate(std::span<const Type> parameters,
                                             std::span<const Type> args) {
  if (parameters.size() != args.size()) return std::nullopt;
  TypeVariables variables;
  for (size_t i = 0; i < args.size(); ++i) {
    const bool fits = IsConcrete(parameters[i])
                          ? CanCast(args[i], parameters[i], CastContext::kImplicit)
                          : args[i] == TypeId::kUnknown || variables.Learn(parameters[i], args[i]);
    if (!fits) return std::nullopt;
  }
  std::vector<Type> types(parameters.begin(), parameters.end());
  for (size_t i = 0; i < args.size(); ++i) {
    if (IsConcrete(parameters[i])) continue;
    types[i] = variables.Substitute(parameters[i], args[i]);
    const bool is_map_part =
        parameters[i].id == TypeId::kMapKey || parameters[i].id == TypeId::kMapValue;
    if (is_map_part && !CanCast(args[i], types[i], CastContext::kImplicit)) return std::nullopt;
    if (!variables.Allows(parameters[i])) return std::nullopt;
  }
  return types;
}

}  // namespace freshet
