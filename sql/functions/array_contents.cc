// Joins arrays, and searches and edits their elements.

#include <fmt/core.h>

#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/value_order.h"

namespace freshet {
namespace {

using Cells = Scratch<CellListBuilder>;
using Dimensions = Scratch<std::vector<ArrayDimension>>;
using Bytes = Scratch<std::string>;
using Element = std::optional<AnyValue>;

// IS NOT DISTINCT FROM, for the elements of one type of array.
class SameElement {
 public:
  explicit SameElement(Type array)
      : type_(WithoutModifier(ElementType(array))),
        by_bytes_(HasPhysicalOrder(type_.id) && !HasSeveralForms(type_)) {
    if (IsComparable(type_)) return;
    throw SqlError(
        SqlState::kUndefinedFunction,
        fmt::format("could not identify an equality operator for type {}", TypeName(type_)));
  }

  bool operator()(Cell left, Cell right) const {
    return left == right || (!by_bytes_ && CompareCells(type_, left, right) == 0);
  }

 private:
  Type type_;
  bool by_bytes_;
};

Cell CellOf(Element element, std::string& scratch) {
  if (!element) return std::nullopt;
  return CellAt(*element->column, element->row, scratch);
}

// Whether the dimensions of `left` from `left_first` on are those of `right` from `right_first` on.
bool EndAlike(Array left, size_t left_first, Array right, size_t right_first) {
  if (left.rank() - left_first != right.rank() - right_first) return false;
  for (size_t i = 0; left_first + i < left.rank(); ++i) {
    if (left.dimension(left_first + i) != right.dimension(right_first + i)) return false;
  }
  return true;
}

// An array of one dimension less than the other is one more of its items.
std::optional<Array> Concatenate(std::optional<Array> left, std::optional<Array> right,
                                 Arena& arena, Cells& cells, Dimensions& dimensions) {
  if (!left || !right) return left ? left : right;
  if (left->rank() == 0) return right;
  if (right->rank() == 0) return left;
  const bool left_is_outer = left->rank() >= right->rank();
  const Array outer = left_is_outer ? *left : *right;
  const Array other = left_is_outer ? *right : *left;
  const bool is_item = other.rank() < outer.rank();
  if (!EndAlike(outer, 1, other, is_item ? 0 : 1))
    throw SqlError(SqlState::kArraySubscriptError, "cannot concatenate incompatible arrays");

  dimensions.clear();
  for (size_t i = 0; i < outer.rank(); ++i) dimensions.push_back(outer.dimension(i));
  dimensions[0].length += is_item ? 1 : other.dimension(0).length;
  cells.AddAll(left->elements());
  cells.AddAll(right->elements());
  return MakeArray(cells, dimensions, arena);
}

// One dimension, from the lower bound of `original`.
Array FinishLike(Array original, CellListBuilder& cells, Arena& arena) {
  if (cells.size() == 0 || original.rank() == 0) return MakeArray(cells, arena);
  const ArrayDimension dimension{static_cast<int32_t>(cells.size()), original.dimension(0).lower};
  return MakeArray(cells, {&dimension, 1}, arena);
}

Array AsList(std::optional<Array> array) {
  if (!array || array->rank() <= 1) return array.value_or(Array());
  throw SqlError(SqlState::kDataException, "argument must be empty or one-dimensional array");
}

Array Append(std::optional<Array> array, Element element, Arena& arena, Cells& cells,
             Bytes& bytes) {
  const Array list = AsList(array);
  cells.AddAll(list.elements());
  cells.Add(CellOf(element, bytes));
  return FinishLike(list, cells, arena);
}

Array Prepend(Element element, std::optional<Array> array, Arena& arena, Cells& cells,
              Bytes& bytes) {
  const Array list = AsList(array);
  cells.Add(CellOf(element, bytes));
  cells.AddAll(list.elements());
  return FinishLike(list, cells, arena);
}

void RequireOneDimension(Array array, std::string_view action) {
  if (array.rank() <= 1) return;
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("{} multidimensional arrays is not supported", action));
}

std::optional<int32_t> PositionFrom(AnyValue haystack, Element element,
                                    std::optional<int32_t> start, Bytes& bytes) {
  const auto array = haystack.Get<Array>();
  RequireOneDimension(array, "searching for elements in");
  const CellList elements = array.elements();
  if (elements.empty()) return std::nullopt;
  const Cell wanted = CellOf(element, bytes);
  const SameElement same(haystack.type());
  for (size_t i = 0; i < elements.size(); ++i) {
    if (!wanted && elements[i]) continue;
    if (!start) throw SqlError(SqlState::kNullValueNotAllowed, "initial position must not be null");
    const int32_t subscript = array.dimension(0).lower + static_cast<int32_t>(i);
    if (subscript >= *start && same(elements[i], wanted)) return subscript;
  }
  return std::nullopt;
}

std::optional<int32_t> Position(AnyValue haystack, Element element, Bytes& bytes) {
  return PositionFrom(haystack, element, INT32_MIN, bytes);
}

ArrayOf<int32_t> Positions(AnyValue haystack, Element element, Arena& arena, Cells& cells,
                           Bytes& bytes) {
  const auto array = haystack.Get<Array>();
  RequireOneDimension(array, "searching for elements in");
  const CellList elements = array.elements();
  const Cell wanted = CellOf(element, bytes);
  const SameElement same(haystack.type());
  for (size_t i = 0; i < elements.size(); ++i) {
    if (same(elements[i], wanted))
      cells.AddValue<int32_t>(array.dimension(0).lower + static_cast<int32_t>(i));
  }
  return MakeArray(cells, arena);
}

Array Remove(AnyValue haystack, Element element, Arena& arena, Cells& cells, Bytes& bytes) {
  const auto array = haystack.Get<Array>();
  RequireOneDimension(array, "removing elements from");
  const CellList elements = array.elements();
  const Cell unwanted = CellOf(element, bytes);
  const SameElement same(haystack.type());
  for (size_t i = 0; i < elements.size(); ++i) {
    if (!same(elements[i], unwanted)) cells.Add(elements[i]);
  }
  return FinishLike(array, cells, arena);
}

Array Replace(AnyValue haystack, Element from, Element to, Arena& arena, Cells& cells,
              Dimensions& dimensions, Bytes& from_bytes, Bytes& to_bytes) {
  const auto array = haystack.Get<Array>();
  if (array.rank() == 0) return array;
  const CellList elements = array.elements();
  const Cell unwanted = CellOf(from, from_bytes);
  const Cell replacement = CellOf(to, to_bytes);
  const SameElement same(haystack.type());
  for (size_t i = 0; i < elements.size(); ++i)
    cells.Add(same(elements[i], unwanted) ? replacement : elements[i]);
  dimensions.clear();
  for (size_t i = 0; i < array.rank(); ++i) dimensions.push_back(array.dimension(i));
  return MakeArray(cells, dimensions, arena);
}

// How many of the ascending `bounds` are at most `value`.
int32_t WidthBucket(AnyValue value, AnyValue bounds, Bytes& bytes) {
  const auto array = bounds.Get<Array>();
  if (array.rank() > 1)
    throw SqlError(SqlState::kArraySubscriptError, "thresholds must be one-dimensional array");
  const CellList elements = array.elements();
  for (size_t i = 0; i < elements.size(); ++i) {
    if (!elements[i])
      throw SqlError(SqlState::kNullValueNotAllowed, "thresholds array must not contain NULLs");
  }
  const Type type = WithoutModifier(value.type());
  if (!IsComparable(type)) {
    throw SqlError(
        SqlState::kUndefinedFunction,
        fmt::format("could not identify a comparison function for type {}", TypeName(type)));
  }
  const Cell wanted = CellOf(value, bytes);
  size_t low = 0;
  for (size_t high = elements.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    if (CompareCells(type, wanted, elements[middle]) < 0) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return static_cast<int32_t>(low);
}

// For the operators below, NULL matches nothing.
bool Holds(CellList elements, Cell wanted, const SameElement& same) {
  if (!wanted) return false;
  for (size_t i = 0; i < elements.size(); ++i) {
    if (same(elements[i], wanted)) return true;
  }
  return false;
}

bool Contains(AnyValue whole, AnyValue part) {
  const SameElement same(whole.type());
  const CellList wanted = part.Get<Array>().elements();
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (!Holds(whole.Get<Array>().elements(), wanted[i], same)) return false;
  }
  return true;
}

bool IsContainedBy(AnyValue part, AnyValue whole) { return Contains(whole, part); }

bool Overlaps(AnyValue left, AnyValue right) {
  const SameElement same(left.type());
  const CellList wanted = right.Get<Array>().elements();
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (Holds(left.Get<Array>().elements(), wanted[i], same)) return true;
  }
  return false;
}

}  // namespace

void RegisterArrayContents(FunctionRegistry& registry) {
  using enum TypeId;
  const Type array = kAnyCompatibleArray;
  const Type element = kAnyCompatible;
  registry.AddAs<Concatenate>("||", {array, array}, array);
  registry.AddAs<Append>("||", {array, element}, array);
  registry.AddAs<Prepend>("||", {element, array}, array);
  registry.AddAs<Concatenate>("array_cat", {array, array}, array);
  registry.AddAs<Append>("array_append", {array, element}, array);
  registry.AddAs<Prepend>("array_prepend", {element, array}, array);

  registry.AddAs<Position>("array_position", {array, element}, kInt32);
  registry.AddAs<PositionFrom>("array_position", {array, element, kInt32}, kInt32);
  registry.AddAs<Positions>("array_positions", {array, element}, ArrayType(kInt32));
  registry.AddAs<Remove>("array_remove", {array, element}, array);
  registry.AddAs<Replace>("array_replace", {array, element, element}, array);
  registry.AddAs<WidthBucket>("width_bucket", {element, array}, kInt32);

  registry.AddAs<Contains>("@>", {kAnyArray, kAnyArray}, kBool);
  registry.AddAs<IsContainedBy>("<@", {kAnyArray, kAnyArray}, kBool);
  registry.AddAs<Overlaps>("&&", {kAnyArray, kAnyArray}, kBool);
}

}  // namespace freshet
