#include "sql/types/value_order.h"

#include <algorithm>

#include "sql/types/byte_strings.h"
#include "sql/types/compare.h"
#include "sql/types/jsonb.h"
#include "sql/types/nested.h"

namespace freshet {
namespace {

// Of two arrays with the same elements.
int CompareShapes(Array left, Array right) {
  if (const int order = Compare(left.rank(), right.rank())) return order;
  for (size_t i = 0; i < left.rank(); ++i) {
    if (const int order = Compare(left.dimension(i).length, right.dimension(i).length))
      return order;
  }
  for (size_t i = 0; i < left.rank(); ++i) {
    if (const int order = Compare(left.dimension(i).lower, right.dimension(i).lower)) return order;
  }
  return 0;
}

int CompareNested(Type type, std::string_view left, std::string_view right) {
  const CellList lefts = PartsOf(type, left);
  const CellList rights = PartsOf(type, right);
  for (size_t i = 0; i < std::min(lefts.size(), rights.size()); ++i) {
    if (const int order = CompareCells(PartType(type, i), lefts[i], rights[i])) return order;
  }
  if (const int order = Compare(lefts.size(), rights.size())) return order;
  return type.id == TypeId::kArray ? CompareShapes({left}, {right}) : 0;
}

int CompareValues(Type type, std::string_view left, std::string_view right) {
  if (IsNested(type.id)) return CompareNested(type, left, right);
  if (type.id == TypeId::kJsonb) return Compare(Jsonb{left}, Jsonb{right});
  if (type.id == TypeId::kChar) return Compare(Char{left}.trimmed(), Char{right}.trimmed());
  return VisitPhysical(type.id, [&]<typename T>(std::type_identity<T>) {
    return Compare(FromCell<T>(left), FromCell<T>(right));
  });
}

}  // namespace

int CompareCells(Type type, Cell left, Cell right) {
  if (!left || !right) return Compare(!left, !right);
  return CompareValues(type, *left, *right);
}

int CompareRows(const Column& left, size_t left_row, const Column& right, size_t right_row) {
  const bool left_is_null = left.IsNull(left_row);
  const bool right_is_null = right.IsNull(right_row);
  if (left_is_null || right_is_null) return Compare(left_is_null, right_is_null);
  if (!HasPhysicalOrder(left.type().id)) {
    return CompareValues(left.type(), left.values<std::string_view>()[left_row],
                         right.values<std::string_view>()[right_row]);
  }
  return VisitPhysical(left.type().id, [&]<typename T>(std::type_identity<T>) {
    return Compare(left.values<T>()[left_row], right.values<T>()[right_row]);
  });
}

}  // namespace freshet
