// Comparisons, greatest and least for every type, and NOT. Types of one layout share kernels.

#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/compare.h"

namespace freshet {
namespace {

template <typename T>
struct Ordering {
  static bool Equal(const T& left, const T& right) noexcept { return SqlEqual(left, right); }
  static bool Unequal(const T& left, const T& right) noexcept { return !SqlEqual(left, right); }
  static bool Less(const T& left, const T& right) noexcept { return SqlLess(left, right); }
  static bool Greater(const T& left, const T& right) noexcept { return SqlLess<T>(right, left); }
  static bool AtMost(const T& left, const T& right) noexcept { return !Greater(left, right); }
  static bool AtLeast(const T& left, const T& right) noexcept { return !Less(left, right); }

  // Of two equal values, these give the first.
  static std::optional<T> Greatest(std::optional<T> left, std::optional<T> right) noexcept {
    return !left || (right && Less(*left, *right)) ? right : left;
  }
  static std::optional<T> Least(std::optional<T> left, std::optional<T> right) noexcept {
    return !left || (right && Greater(*left, *right)) ? right : left;
  }
};

template <typename T>
void RegisterExtremes(FunctionRegistry& registry, TypeId id) {
  registry.AddAs<Ordering<T>::Greatest>("greatest", {id, id}, id);
  registry.AddAs<Ordering<T>::Least>("least", {id, id}, id);
}

template <typename T>
void RegisterOrdering(FunctionRegistry& registry, TypeId id) {
  registry.AddAs<Ordering<T>::Equal>("=", {id, id}, TypeId::kBool);
  registry.AddAs<Ordering<T>::Unequal>("<>", {id, id}, TypeId::kBool);
  registry.AddAs<Ordering<T>::Less>("<", {id, id}, TypeId::kBool);
  registry.AddAs<Ordering<T>::AtMost>("<=", {id, id}, TypeId::kBool);
  registry.AddAs<Ordering<T>::Greater>(">", {id, id}, TypeId::kBool);
  registry.AddAs<Ordering<T>::AtLeast>(">=", {id, id}, TypeId::kBool);
  RegisterExtremes<T>(registry, id);
}

bool Not(bool value) noexcept { return !value; }

}  // namespace

void RegisterComparisons(FunctionRegistry& registry) {
  RegisterOrdering<bool>(registry, TypeId::kBool);
  RegisterOrdering<int16_t>(registry, TypeId::kInt16);
  RegisterOrdering<int32_t>(registry, TypeId::kInt32);
  RegisterOrdering<int64_t>(registry, TypeId::kInt64);
  RegisterOrdering<float>(registry, TypeId::kFloat32);
  RegisterOrdering<double>(registry, TypeId::kFloat64);
  RegisterOrdering<Numeric>(registry, TypeId::kNumeric);
  RegisterOrdering<std::string_view>(registry, TypeId::kText);
  RegisterOrdering<int32_t>(registry, TypeId::kDate);
  RegisterOrdering<int64_t>(registry, TypeId::kTimestamp);
  RegisterOrdering<int64_t>(registry, TypeId::kTimestampTz);
  RegisterOrdering<Interval>(registry, TypeId::kInterval);
  RegisterExtremes<std::string_view>(registry, TypeId::kVarchar);  // These keep their type.
  registry.Add<Not>("not");
}

}  // namespace freshet
