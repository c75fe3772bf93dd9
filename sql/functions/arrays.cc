// Makes arrays, takes them apart and tells their shape.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "sql/functions/container_errors.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

using Text = std::string_view;
using Cells = Scratch<CellListBuilder>;
using Dimensions = Scratch<std::vector<ArrayDimension>>;

constexpr int64_t kMaxArrayElements = 134'217'727;  // PostgreSQL's.

Array Construct(VariadicArgs items, Arena& arena, Cells& cells) {
  for (size_t i = 0; i < items.size(); ++i) cells.AddRow(*items[i].column, items[i].row);
  return MakeArray(cells, arena);
}

bool HaveOneShape(Array left, Array right) {
  if (left.rank() != right.rank()) return false;
  for (size_t i = 0; i < left.rank(); ++i) {
    if (left.dimension(i) != right.dimension(i)) return false;
  }
  return true;
}

// A NULL item counts as an empty array, which is what its zero bytes are.
Array Stack(VariadicArgs items, Arena& arena, Cells& cells, Dimensions& dimensions) {
  const auto first = items[0].Get<Array>();
  for (size_t i = 0; i < items.size(); ++i) {
    const auto item = items[i].Get<Array>();
    if (!HaveOneShape(first, item)) {
      throw SqlError(
          SqlState::kArraySubscriptError,
          "multidimensional arrays must have array expressions with matching dimensions");
    }
    cells.AddAll(item.elements());
  }
  if (first.rank() == 0) return {};
  dimensions.assign(1, {static_cast<int32_t>(items.size())});
  for (size_t i = 0; i < first.rank(); ++i) dimensions.push_back(first.dimension(i));
  return MakeArray(cells, dimensions, arena);
}

void CheckFillList(AnyValue list) {
  if (list.is_null()) {
    throw SqlError(SqlState::kNullValueNotAllowed,
                   "dimension array or low bound array cannot be null");
  }
  if (list.Get<Array>().rank() > 1) ThrowWrongNumberOfSubscripts();
}

int32_t FillListEntry(ArrayOf<int32_t> list, size_t index) {
  if (const std::optional<int32_t> entry = list[index]) return *entry;
  throw SqlError(SqlState::kNullValueNotAllowed, "dimension values cannot be null");
}

// The lengths, and then the lower bounds if there are any.
Array Fill(std::optional<AnyValue> value, VariadicArgs lists, Arena& arena, Cells& cells,
           Dimensions& dimensions) {
  for (size_t i = 0; i < lists.size(); ++i) CheckFillList(lists[i]);
  const auto lengths = lists[0].Get<ArrayOf<int32_t>>();
  dimensions.clear();
  for (size_t i = 0; i < lengths.size(); ++i) dimensions.push_back({FillListEntry(lengths, i)});
  if (lists.size() > 1) {
    const auto lowers = lists[1].Get<ArrayOf<int32_t>>();
    if (lowers.size() != lengths.size()) ThrowWrongNumberOfSubscripts();
    for (size_t i = 0; i < lowers.size(); ++i) dimensions[i].lower = FillListEntry(lowers, i);
  }

  int64_t count = dimensions.empty() ? 0 : 1;
  for (const ArrayDimension dimension : dimensions) {
    count *= dimension.length;
    if (dimension.length >= 0 && count <= kMaxArrayElements) continue;
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("array size exceeds the maximum allowed ({})", kMaxArrayElements));
  }
  if (count == 0) return {};
  CheckValueSize(count * sizeof(uint32_t));
  for (int64_t i = 0; i < count; ++i) {
    if (value) {
      cells.AddRow(*value->column, value->row);
    } else {
      cells.AddNull();
    }
  }
  return MakeArray(cells, dimensions, arena);
}

std::optional<AnyCell> Subscript(Array array, VariadicArgs subscripts) noexcept {
  if (subscripts.size() != array.rank()) return std::nullopt;
  std::array<int32_t, kMaxArrayDimensions> numbers{};
  for (size_t i = 0; i < subscripts.size(); ++i) {
    if (subscripts[i].is_null()) return std::nullopt;
    numbers[i] = subscripts[i].Get<int32_t>();
  }
  const Cell element = array.At({numbers.data(), subscripts.size()});
  if (!element) return std::nullopt;
  return AnyCell{*element};
}

// Adds the elements within `window`, which has the dimensions from `level` on. `position` counts
// the subarrays of that level before this one.
void AddWindow(Array array, std::span<const ArrayDimension> window, size_t level, size_t position,
               CellListBuilder& cells) {
  if (level == window.size()) return cells.Add(array.elements()[position]);
  const ArrayDimension whole = array.dimension(level);
  const size_t first = position * whole.length + (window[level].lower - whole.lower);
  for (int32_t i = 0; i < window[level].length; ++i)
    AddWindow(array, window, level + 1, first + i, cells);
}

Array CopyWindow(Array array, std::span<ArrayDimension> window, Arena& arena, Cells& cells) {
  AddWindow(array, window, 0, 0, cells);
  for (ArrayDimension& dimension : window) dimension.lower = 1;
  return MakeArray(cells, window, arena);
}

// `bounds` holds the lower and the upper one of each of the first dimensions.
std::optional<Array> Slice(Array array, VariadicArgs bounds, Arena& arena, Cells& cells,
                           Dimensions& window) {
  for (size_t i = 0; i < bounds.size(); ++i) {
    if (bounds[i].is_null()) return std::nullopt;
  }
  if (bounds.size() > 2 * array.rank()) return Array();
  window.clear();
  for (size_t i = 0; i < array.rank(); ++i) {
    int32_t lower = array.dimension(i).lower;
    int32_t upper = array.dimension(i).upper();
    if (2 * i < bounds.size()) {
      lower = std::max(lower, bounds[2 * i].Get<int32_t>());
      upper = std::min(upper, bounds[2 * i + 1].Get<int32_t>());
    }
    if (lower > upper) return Array();
    window.push_back({upper - lower + 1, lower});
  }
  return CopyWindow(array, window, arena, cells);
}

Array Trim(Array array, int32_t count, Arena& arena, Cells& cells, Dimensions& window) {
  const int32_t length = array.rank() == 0 ? 0 : array.dimension(0).length;
  if (count < 0 || count > length) {
    throw SqlError(SqlState::kArraySubscriptError,
                   fmt::format("number of elements to trim must be between 0 and {}", length));
  }
  if (count == length) return {};
  window.clear();
  for (size_t i = 0; i < array.rank(); ++i) window.push_back(array.dimension(i));
  window[0].length -= count;
  return CopyWindow(array, window, arena, cells);
}

int32_t Cardinality(Array array) noexcept { return static_cast<int32_t>(array.size()); }

std::optional<int32_t> Rank(Array array) noexcept {
  if (array.rank() == 0) return std::nullopt;
  return static_cast<int32_t>(array.rank());
}

bool HasDimension(Array array, int32_t number) {
  return number >= 1 && static_cast<size_t>(number) <= array.rank();
}

std::optional<int32_t> Length(Array array, int32_t number) noexcept {
  if (!HasDimension(array, number)) return std::nullopt;
  return array.dimension(number - 1).length;
}

std::optional<int32_t> Lower(Array array, int32_t number) noexcept {
  if (!HasDimension(array, number)) return std::nullopt;
  return array.dimension(number - 1).lower;
}

std::optional<int32_t> Upper(Array array, int32_t number) noexcept {
  if (!HasDimension(array, number)) return std::nullopt;
  return array.dimension(number - 1).upper();
}

std::optional<Text> DescribeDimensions(Array array, Arena& arena,
                                       Scratch<std::string>& text) noexcept {
  if (array.rank() == 0) return std::nullopt;
  text.clear();
  for (size_t i = 0; i < array.rank(); ++i) {
    const ArrayDimension dimension = array.dimension(i);
    fmt::format_to(std::back_inserter(text), "[{}:{}]", dimension.lower, dimension.upper());
  }
  return arena.Copy(text);
}

Text JoinWithNulls(AnyValue array, Text separator, std::optional<Text> null_text, Arena& arena,
                   Scratch<std::string>& text) {
  const Type type = ElementType(array.type());
  const CellList elements = array.Get<Array>().elements();
  text.clear();
  Text next_separator;
  for (size_t i = 0; i < elements.size(); ++i) {
    const Cell element = elements[i];
    if (!element && !null_text) continue;
    text += std::exchange(next_separator, separator);
    if (element) {
      AppendCellText(type, *element, text);
    } else if (null_text) {
      text += *null_text;
    }
    CheckValueSize(text.size());
  }
  return arena.Copy(text);
}

Text Join(AnyValue array, Text separator, Arena& arena, Scratch<std::string>& text) {
  return JoinWithNulls(array, separator, std::nullopt, arena, text);
}

Column Unnest(const KernelCall& call) { return call.args[0].column.As(call.result); }

SetOf<int32_t> Subscripts(Array array, int32_t number, bool reverse, Arena& arena, Cells& cells) {
  if (!HasDimension(array, number)) return {};
  const ArrayDimension dimension = array.dimension(number - 1);
  for (int32_t i = 0; i < dimension.length; ++i)
    cells.AddValue<int32_t>(reverse ? dimension.upper() - i : dimension.lower + i);
  return MakeArray(cells, arena);
}

}  // namespace

void RegisterArrayFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  const Type integers = ArrayType(kInt32);
  registry.AddAs<Construct>("array", {kAnyElement}, kAnyArray).Internal();
  registry.AddAs<Stack>("array_of_arrays", {kAnyArray}, kAnyArray).Internal();
  registry.AddKernel("subscript", {kAnyArray, kInt32}, kAnyElement, kKernelOf<Subscript>)
      .Variadic()
      .NeverFails()
      .Internal();
  registry.AddKernel("slice", {kAnyArray, kInt32}, kAnyArray, kKernelOf<Slice>)
      .Variadic()
      .NeverFails()
      .Internal();
  registry.AddKernel("array_fill", {kAnyElement, integers}, kAnyArray, kKernelOf<Fill>).NotStrict();
  registry.AddKernel("array_fill", {kAnyElement, integers, integers}, kAnyArray, kKernelOf<Fill>)
      .NotStrict();
  registry.Add<Trim>("trim_array");

  registry.Add<Cardinality>("cardinality");
  registry.Add<Rank>("array_ndims");
  registry.Add<Length>("array_length");
  registry.Add<Lower>("array_lower");
  registry.Add<Upper>("array_upper");
  registry.Add<DescribeDimensions>("array_dims");

  registry.AddAs<Join>("array_to_string", {kAnyArray, kText}, kText);
  registry.AddAs<JoinWithNulls>("array_to_string", {kAnyArray, kText, kText}, kText);
  registry.AddKernel("unnest", {kAnyArray}, kAnyArray, Unnest).NeverFails().ReturnsSet();
  registry.Add<Subscripts>("generate_subscripts").Defaults({"false"});
}

}  // namespace freshet
