// Comparisons, greatest and least for every type, NOT, and counts of NULLs. Types of one layout
// share kernels.

#include <fmt/core.h>

#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/compare.h"
#include "sql/types/nested.h"
#include "sql/types/session_zone.h"
#include "sql/types/value_order.h"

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

// For the types without HasPhysicalOrder, which are all held as bytes.
struct TypedOrdering {
  using Bytes = std::string_view;

  static int Order(Cell left, Cell right, const KernelCall& call) {
    return CompareCells(call.args[0].column.type(), left, right);
  }

  // Holds if the order is -1, 0 or 1, as the arguments say in turn.
  template <bool kIfLess, bool kIfEqual, bool kIfGreater>
  static bool Test(Bytes left, Bytes right, const KernelCall& call) noexcept {
    const int order = Order(left, right, call);
    if (order == 0) return kIfEqual;
    return order < 0 ? kIfLess : kIfGreater;
  }

  static Cell Greatest(Cell left, Cell right, const KernelCall& call) noexcept {
    return !left || (right && Order(left, right, call) < 0) ? right : left;
  }
  static Cell Least(Cell left, Cell right, const KernelCall& call) noexcept {
    return !left || (right && Order(left, right, call) > 0) ? right : left;
  }
};

// The signature of a comparison of records takes any two.
void CheckSameParts(Type left, Type right) {
  if (left.id != right.id || (left.id == TypeId::kEnum && left != right)) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("cannot compare dissimilar column types {} and {}", TypeName(left),
                               TypeName(right)));
  }
  if (!IsNested(left.id) || left.details == right.details) return;
  if (PartTypeCount(left) != PartTypeCount(right)) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   "cannot compare record types with different numbers of columns");
  }
  for (size_t i = 0; i < PartTypeCount(left); ++i)
    CheckSameParts(PartType(left, i), PartType(right, i));
}

template <auto kFunction>
Column TypedKernel(const KernelCall& call) {
  CheckSameParts(call.args[0].column.type(), call.args[1].column.type());
  return kKernelOf<kFunction>(call);
}

Type TypeOfFirst(std::span<const Type> args) { return WithoutModifier(args[0]); }

void RegisterTypedOrdering(FunctionRegistry& registry, TypeId id) {
  const std::pair<std::string_view, Kernel> tests[] = {
      {"=", TypedKernel<TypedOrdering::Test<false, true, false>>},
      {"<>", TypedKernel<TypedOrdering::Test<true, false, true>>},
      {"<", TypedKernel<TypedOrdering::Test<true, false, false>>},
      {"<=", TypedKernel<TypedOrdering::Test<true, true, false>>},
      {">", TypedKernel<TypedOrdering::Test<false, false, true>>},
      {">=", TypedKernel<TypedOrdering::Test<false, true, true>>},
  };
  for (const auto& [name, kernel] : tests)
    registry.AddKernel(name, {id, id}, TypeId::kBool, kernel).NeverFails();

  const std::pair<std::string_view, Kernel> extremes[] = {
      {"greatest", TypedKernel<TypedOrdering::Greatest>},
      {"least", TypedKernel<TypedOrdering::Least>},
  };
  for (const auto& [name, kernel] : extremes)
    registry.AddKernel(name, {id, id}, id, kernel).NeverFails().NotStrict().ResultOf(TypeOfFirst);
}

// A date that is too late to be a timestamp comes after all of them but infinity.
Timestamp DateAmongTimestamps(Date date) noexcept {
  constexpr Timestamp kAfterAllFinite = {kTimestampInfinity.micros - 1};
  if (!IsFinite(date)) return date == kDateInfinity ? kTimestampInfinity : kTimestampMinusInfinity;
  int64_t micros = 0;
  const bool overflows = __builtin_mul_overflow(date.days, kMicrosPerDay, &micros);
  return overflows ? kAfterAllFinite : Timestamp{micros};
}

TimestampTz DateAmongMoments(Date date) noexcept {
  constexpr int64_t kLargestOffset = 7 * kMicrosPerDay;
  const Timestamp midnight = DateAmongTimestamps(date);
  const bool has_room = IsTimestampInRange(midnight.micros) &&
                        IsTimestampInRange(midnight.micros - kLargestOffset) &&
                        IsTimestampInRange(midnight.micros + kLargestOffset);
  return has_room ? FromSessionTime(midnight) : TimestampTz{midnight.micros};
}

bool Not(bool value) noexcept { return !value; }

template <bool kNulls>
int32_t CountArguments(VariadicArgs args) noexcept {
  int32_t count = 0;
  for (size_t i = 0; i < args.size(); ++i) count += int32_t{args[i].is_null() == kNulls};
  return count;
}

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
  RegisterOrdering<int64_t>(registry, TypeId::kTime);
  RegisterOrdering<int32_t>(registry, TypeId::kAnyEnum);
  RegisterOrdering<std::string_view>(registry, TypeId::kBytea);
  RegisterOrdering<std::string_view>(registry, TypeId::kUuid);
  RegisterOrdering<int64_t>(registry, TypeId::kOid);
  RegisterOrdering<int64_t>(registry, TypeId::kXid);
  for (const TypeId id : {TypeId::kName, TypeId::kByteChar, TypeId::kInet})
    RegisterOrdering<std::string_view>(registry, id);
  for (const TypeId id :
       {TypeId::kChar, TypeId::kJsonb, TypeId::kAnyArray, TypeId::kRecord, TypeId::kAnyMap})
    RegisterTypedOrdering(registry, id);
  RegisterExtremes<std::string_view>(registry, TypeId::kVarchar);  // These keep their type.
  registry.Add<DateAmongTimestamps>("date_among_timestamp").Internal();
  registry.Add<DateAmongMoments>("date_among_timestamptz").Internal();
  registry.Add<Not>("not");
  registry.Add<CountArguments<true>>("num_nulls");
  registry.Add<CountArguments<false>>("num_nonnulls");
}

}  // namespace freshet
