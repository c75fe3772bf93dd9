// Turns a plain C++ function into a kernel. Only the files that define functions include this.
//
// The parameters and the result are the C++ types of type.h, or those declared below, from which
// the SQL signature follows. Array is anyarray, and Map is anymap; AddAs can say otherwise.
// - A row with a NULL argument is skipped and gives NULL, unless that parameter is a std::optional.
//   A function that gives NULL by itself returns one.
// - After those, an `Arena&` receives the memory for the result, which may also point into the
//   arguments, and a `const KernelCall&` receives the call, and a `Scratch<T>&` a T that lasts from
//   row to row.
// - A function fails by throwing SqlError. `noexcept` tells planners that it never does; it may
// then
//   be called on the zero bytes of a NULL.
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
#include "sql/types/array.h"
#include "sql/types/byte_strings.h"
#include "sql/types/oid.h"

namespace freshet {

struct Inet;
struct Json;
struct Jsonb;
struct Map;
struct Record;

// A parameter or result that is an array of one type: ArrayOf<std::string_view> is text[].
template <typename T>
struct ArrayOf : Array {
  ArrayOf(Array array = {}) : Array(array) {}  // NOLINT(google-explicit-constructor)

  std::optional<T> operator[](size_t index) const {
    const Cell cell = elements()[index];
    if (!cell) return std::nullopt;
    return FromCell<T>(*cell);
  }
};

// The result of a function that returns a set: the array of its rows.
template <typename T>
struct SetOf : Array {
  SetOf(Array rows = {}) : Array(rows) {}  // NOLINT(google-explicit-constructor)
};

// A parameter of any type: "any", unless AddAs names another pseudo-type.
struct AnyValue {
  Type type() const { return column->type(); }
  bool is_null() const { return column->IsNull(row); }

  template <typename T>
  const T& Get() const {
    return column->values<T>()[row];
  }

  const Column* column;
  size_t row;
};

// The last SQL parameter of a variadic function: all of the remaining arguments, NULL or not.
struct VariadicArgs {
  size_t size() const { return operands.size(); }
  AnyValue operator[](size_t index) const {
    return {&operands[index].column, operands[index].RowOf(row)};
  }

  std::span<const Operand> operands;
  size_t row;
};

// A result of whatever type the call has, as a cell: anyelement, unless AddAs says otherwise.
struct AnyCell {
  std::string_view bytes;
};

// Working memory or a cache. It is made anew for each batch, and after a row that fails.
template <typename T>
struct Scratch : T {};

// Where a loop over the rows of a call stands, so that it can go on after a row that fails.
struct RowLoop {
  bool Skips(size_t index) const {
    return skipped_bits != nullptr && ((skipped_bits[index / 64] >> (index % 64)) & 1) != 0;
  }

  void StoreCell(size_t index, std::string_view cell) const;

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

using DeducedType = FunctionRegistry::DeducedType;

template <typename T>
inline constexpr DeducedType kTypeOf = TypeId::kUnknown;
template <>
inline constexpr DeducedType kTypeOf<bool> = TypeId::kBool;
template <>
inline constexpr DeducedType kTypeOf<int16_t> = TypeId::kInt16;
template <>
inline constexpr DeducedType kTypeOf<int32_t> = TypeId::kInt32;
template <>
inline constexpr DeducedType kTypeOf<int64_t> = TypeId::kInt64;
template <>
inline constexpr DeducedType kTypeOf<float> = TypeId::kFloat32;
template <>
inline constexpr DeducedType kTypeOf<double> = TypeId::kFloat64;
template <>
inline constexpr DeducedType kTypeOf<Numeric> = TypeId::kNumeric;
template <>
inline constexpr DeducedType kTypeOf<std::string_view> = TypeId::kText;
template <>
inline constexpr DeducedType kTypeOf<Date> = TypeId::kDate;
template <>
inline constexpr DeducedType kTypeOf<Timestamp> = TypeId::kTimestamp;
template <>
inline constexpr DeducedType kTypeOf<TimestampTz> = TypeId::kTimestampTz;
template <>
inline constexpr DeducedType kTypeOf<Interval> = TypeId::kInterval;
template <>
inline constexpr DeducedType kTypeOf<Time> = TypeId::kTime;
template <>
inline constexpr DeducedType kTypeOf<Char> = TypeId::kChar;
template <>
inline constexpr DeducedType kTypeOf<Bytea> = TypeId::kBytea;
template <>
inline constexpr DeducedType kTypeOf<Uuid> = TypeId::kUuid;
template <>
inline constexpr DeducedType kTypeOf<JsonPath> = TypeId::kJsonPath;
template <>
inline constexpr DeducedType kTypeOf<Json> = TypeId::kJson;
template <>
inline constexpr DeducedType kTypeOf<Jsonb> = TypeId::kJsonb;
template <>
inline constexpr DeducedType kTypeOf<Oid> = TypeId::kOid;
template <>
inline constexpr DeducedType kTypeOf<Xid> = TypeId::kXid;
template <>
inline constexpr DeducedType kTypeOf<SqlName> = TypeId::kName;
template <>
inline constexpr DeducedType kTypeOf<ByteChar> = TypeId::kByteChar;
template <>
inline constexpr DeducedType kTypeOf<Void> = TypeId::kVoid;
template <>
inline constexpr DeducedType kTypeOf<NodeTree> = TypeId::kNodeTree;
template <>
inline constexpr DeducedType kTypeOf<AclItem> = TypeId::kAclItem;
template <>
inline constexpr DeducedType kTypeOf<Inet> = TypeId::kInet;
template <TypeId kId>
inline constexpr DeducedType kTypeOf<Reg<kId>> = kId;
template <>
inline constexpr DeducedType kTypeOf<Array> = TypeId::kAnyArray;
template <>
inline constexpr DeducedType kTypeOf<Record> = TypeId::kRecord;
template <>
inline constexpr DeducedType kTypeOf<Map> = TypeId::kAnyMap;
template <>
inline constexpr DeducedType kTypeOf<AnyValue> = TypeId::kAny;
template <>
inline constexpr DeducedType kTypeOf<VariadicArgs> = TypeId::kAny;
template <>
inline constexpr DeducedType kTypeOf<AnyCell> = TypeId::kAnyElement;
template <typename T>
inline constexpr DeducedType kTypeOf<ArrayOf<T>>{kTypeOf<T>.id, kTypeOf<T>.arrays + 1};
template <typename T>
inline constexpr DeducedType kTypeOf<SetOf<T>> = kTypeOf<ArrayOf<T>>;
template <typename T>
inline constexpr DeducedType kTypeOf<std::optional<T>> = kTypeOf<T>;

template <typename T>
inline constexpr bool kIsOptional = false;
template <typename T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

template <typename T>
inline constexpr bool kTakesNull = kIsOptional<T> || std::is_same_v<T, VariadicArgs>;

template <typename T>
inline constexpr bool kIsStrict = kTypeOf<T>.id != TypeId::kUnknown && !kTakesNull<T>;

template <typename T>
inline constexpr bool kIsSet = false;
template <typename T>
inline constexpr bool kIsSet<SetOf<T>> = true;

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
struct Reader<AnyValue> {
  Reader(const RowLoop& loop, size_t index) : operand(loop.call.args[index]) {}
  AnyValue operator[](size_t row) const { return {&operand.column, operand.RowOf(row)}; }

  const Operand& operand;
};

template <>
struct Reader<VariadicArgs> {
  Reader(const RowLoop& loop, size_t index) : operands(loop.call.args.subspan(index)) {}
  VariadicArgs operator[](size_t row) const { return {operands, row}; }

  std::span<const Operand> operands;
};

template <typename T>
struct Reader<Scratch<T>> {
  Reader(const RowLoop& /*loop*/, size_t /*index*/) {}
  Scratch<T>& operator[](size_t /*row*/) const { return scratch; }

  mutable Scratch<T> scratch{};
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

template <typename T>
void Store(const RowLoop& loop, size_t row, const T& result) {
  if constexpr (std::is_same_v<T, AnyCell>) {
    loop.StoreCell(row, result.bytes);
  } else if constexpr (!kIsOptional<T>) {
    static_cast<T*>(loop.results)[row] = result;
  } else if (result.has_value()) {
    Store(loop, row, *result);
  } else {
    loop.out.SetNull(row);
  }
}

template <auto kFunction, bool kCanFail, typename Result, typename... Parameters>
struct Adapter {
  static Column Run(const KernelCall& call) { return DriveRowLoop(call, StrictArgs(), Loop); }

  static constexpr std::array<DeducedType, sizeof...(Parameters)> kParameters{
      kTypeOf<Parameters>...};
  static constexpr FunctionRegistry::Signature kSignature{
      .parameters = kParameters,
      .result = kTypeOf<Result>,
      .can_fail = kCanFail,
      .is_strict = (!kTakesNull<Parameters> && ...),
      .is_variadic = (std::is_same_v<Parameters, VariadicArgs> || ...),
      .returns_set = kIsSet<Result>,
      .kernel = Run,
  };

  static constexpr uint32_t StrictArgs() {
    uint32_t bits = 0;
    [[maybe_unused]] int index = 0;
    ((bits |= uint32_t{kIsStrict<Parameters>} << index++), ...);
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
      Store<Result>(start, row, kFunction(readers[row]...));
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
Registration FunctionRegistry::Add(std::string_view name, Volatility volatility) {
  return Add(name, kernel_internal::AdapterOf<kFunction>::kSignature, volatility);
}

template <auto kFunction>
Registration FunctionRegistry::AddAs(std::string_view name, std::initializer_list<Type> parameters,
                                     Type result) {
  return Add(name, kernel_internal::AdapterOf<kFunction>::kSignature,
             {parameters.begin(), parameters.size()}, result);
}

}  // namespace freshet
