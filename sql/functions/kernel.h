// Turns a plain C++ function into a kernel. Only the files that define functions include this.
//
// The parameters and the result are the C++ types of type.h, from which the SQL signature follows.
// - A row with a NULL argument is skipped and gives NULL, unless that parameter is a std::optional.
//   A function that gives NULL by itself returns one.
// - After those, an `Arena&` receives the memory for the result, which may also point into the
//   arguments, and a `const KernelCall&` receives the call.
// - A function fails by throwing SqlError. `noexcept` tells planners that it never does.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "sql/functions/function.h"
#include "sql/functions/registry.h"

namespace freshet {

// Where a loop over the rows of a call stands, so that it can go on after a row that fails.
struct RowLoop {
  bool Skips(size_t index) const {
    return skipped_bits != nullptr && ((skipped_bits[index / 64] >> (index % 64)) & 1) != 0;
  }

  const KernelCall& call;
  ColumnBuilder& out;  // Already has all of its rows.
  void* results;
  const uint64_t* skipped_bits;
  size_t row = 0;
};

// Calls `run` until it has been through all rows. Bit i of `strict_args` is set if a NULL in
// argument i skips the row.
Column DriveRowLoop(const KernelCall& call, uint32_t strict_args, void (*run)(RowLoop&));

namespace kernel_internal {

template <typename T>
inline constexpr TypeId kTypeOf = TypeId::kUnknown;
template <>
inline constexpr TypeId kTypeOf<bool> = TypeId::kBool;
template <>
inline constexpr TypeId kTypeOf<int16_t> = TypeId::kInt16;
template <>
inline constexpr TypeId kTypeOf<int32_t> = TypeId::kInt32;
template <>
inline constexpr TypeId kTypeOf<int64_t> = TypeId::kInt64;
template <>
inline constexpr TypeId kTypeOf<float> = TypeId::kFloat32;
template <>
inline constexpr TypeId kTypeOf<double> = TypeId::kFloat64;
template <>
inline constexpr TypeId kTypeOf<Numeric> = TypeId::kNumeric;
template <>
inline constexpr TypeId kTypeOf<std::string_view> = TypeId::kText;
template <>
inline constexpr TypeId kTypeOf<Date> = TypeId::kDate;
template <>
inline constexpr TypeId kTypeOf<Timestamp> = TypeId::kTimestamp;
template <>
inline constexpr TypeId kTypeOf<TimestampTz> = TypeId::kTimestampTz;
template <>
inline constexpr TypeId kTypeOf<Interval> = TypeId::kInterval;
template <typename T>
inline constexpr TypeId kTypeOf<std::optional<T>> = kTypeOf<T>;

template <typename T>
inline constexpr bool kIsOptional = false;
template <typename T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

// Supplies one parameter for each row.
template <typename T>
struct Reader {
  Reader(const RowLoop& loop, size_t index)
      : values(loop.call.args[index].column.values<T>().data()),
        row_mask(loop.call.args[index].is_constant ? 0 : ~size_t{0}) {}
  const T& operator[](size_t row) const { return values[row & row_mask]; }

  const T* values;
  size_t row_mask;  // Lets one loop serve constants and columns, without a branch.
};

template <typename T>
struct Reader<std::optional<T>> {
  Reader(const RowLoop& loop, size_t index) : operand(loop.call.args[index]), values(loop, index) {}
  std::optional<T> operator[](size_t row) const {
    if (operand.IsNull(row)) return std::nullopt;
    return values[row];
  }

  const Operand& operand;
  Reader<T> values;
};

template <>
struct Reader<Arena> {
  Reader(const RowLoop& loop, size_t /*index*/) : arena(loop.out.arena()) {}
  Arena& operator[](size_t /*row*/) const { return arena; }

  Arena& arena;
};

template <>
struct Reader<KernelCall> {
  Reader(const RowLoop& loop, size_t /*index*/) : call(loop.call) {}
  const KernelCall& operator[](size_t /*row*/) const { return call; }

  const KernelCall& call;
};

template <auto kFunction, bool kCanFail, typename Result, typename... Parameters>
struct Adapter {
  static Column Run(const KernelCall& call) { return DriveRowLoop(call, StrictArgs(), Loop); }

  static constexpr std::array<TypeId, sizeof...(Parameters)> kParameters{kTypeOf<Parameters>...};
  static constexpr FunctionRegistry::Signature kSignature{
      .parameters = kParameters,
      .result = kTypeOf<Result>,
      .can_fail = kCanFail,
      .is_strict = (!kIsOptional<Parameters> && ...),
      .kernel = Run,
  };

  static constexpr uint32_t StrictArgs() {
    uint32_t bits = 0;
    [[maybe_unused]] int index = 0;
    ((bits |= uint32_t{!kIsOptional<Parameters>} << index++), ...);
    return bits;
  }

  static void Loop(RowLoop& loop) { LoopWith(loop, std::index_sequence_for<Parameters...>()); }

  template <size_t... kIndexes>
  static void LoopWith(RowLoop& loop, std::index_sequence<kIndexes...> /*indexes*/) {
    LoopOver(loop, Reader<Parameters>(loop, kIndexes)...);
  }

  static void LoopOver(RowLoop& loop, const Reader<Parameters>... readers) {
    const RowLoop start = loop;  // A local copy stays in registers across the stores.
    const size_t rows = start.call.rows;
    for (size_t row = start.row; row < rows; ++row) {
      // What cannot fail runs on a NULL's zero bytes too, which is quicker than testing for it.
      if constexpr (kCanFail) {
        if (start.Skips(row)) continue;
        loop.row = row;
      }
      const Result result = kFunction(readers[row]...);
      if constexpr (!kIsOptional<Result>) {
        static_cast<Result*>(start.results)[row] = result;
      } else if (result.has_value()) {
        static_cast<typename Result::value_type*>(start.results)[row] = *result;
      } else {
        start.out.SetNull(row);
      }
    }
  }
};

template <auto kFunction, typename Result, typename... Parameters, bool kNoexcept>
auto Deduce(Result (*)(Parameters...) noexcept(kNoexcept))
    -> Adapter<kFunction, !kNoexcept, Result, std::remove_cvref_t<Parameters>...>;

template <auto kFunction>
using AdapterOf = decltype(Deduce<kFunction>(kFunction));

}  // namespace kernel_internal

template <auto kFunction>
inline constexpr Kernel kKernelOf = kernel_internal::AdapterOf<kFunction>::Run;

template <auto kFunction>
void FunctionRegistry::Add(std::string_view name, Volatility volatility) {
  using Adapter = kernel_internal::AdapterOf<kFunction>;
  Add(name, Adapter::kSignature, volatility);
}

template <auto kFunction>
void FunctionRegistry::AddAs(std::string_view name, std::initializer_list<TypeId> parameters,
                             TypeId result) {
  Signature signature = kernel_internal::AdapterOf<kFunction>::kSignature;
  signature.parameters = {parameters.begin(), parameters.size()};
  signature.result = result;
  Add(name, signature, Volatility::kImmutable);
}

}  // namespace freshet
