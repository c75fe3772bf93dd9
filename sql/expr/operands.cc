#include "sql/expr/operands.h"

#include <algorithm>
#include <numeric>

#include "sql/types/compare.h"
#include "sql/types/value_order.h"

namespace freshet {
namespace {

// Up to this many candidates or rows, trying every candidate is quicker than sorting them.
constexpr size_t kLinearSearchLimit = 8;

// Takes NULL for the value that its zero bytes spell.
void CompareValues(const Operand& left, const Operand& right, std::span<bool> equal) {
  if (!HasPhysicalOrder(left.column.type().id)) {
    for (size_t row = 0; row < equal.size(); ++row)
      equal[row] = CompareRows(left.column, left.RowOf(row), right.column, right.RowOf(row)) == 0;
    return;
  }
  VisitPhysical(left.column.type().id, [&]<typename T>(std::type_identity<T>) {
    const std::span<const T> lefts = left.column.values<T>();
    const std::span<const T> rights = right.column.values<T>();
    for (size_t row = 0; row < equal.size(); ++row)
      equal[row] = SqlEqual(lefts[left.RowOf(row)], rights[right.RowOf(row)]);
  });
}

template <typename T>
void Search(const Operand& value, std::span<const Column* const> candidates,
            std::span<bool> found) {
  std::vector<T> list;
  list.reserve(candidates.size());
  for (const Column* candidate : candidates) {
    if (!candidate->IsNull(0)) list.push_back(candidate->values<T>()[0]);
  }
  const auto less = [](const T& left, const T& right) { return SqlLess(left, right); };
  const bool is_long = std::min(list.size(), found.size()) > kLinearSearchLimit;
  if (is_long) std::sort(list.begin(), list.end(), less);

  const std::span<const T> values = value.column.values<T>();
  for (size_t row = 0; row < found.size(); ++row) {
    const T& wanted = values[value.RowOf(row)];
    const auto matches = [&](const T& candidate) { return SqlEqual(wanted, candidate); };
    found[row] = is_long ? std::binary_search(list.begin(), list.end(), wanted, less)
                         : std::any_of(list.begin(), list.end(), matches);
  }
}

void SearchByValueOrder(const Operand& value, std::span<const Column* const> candidates,
                        std::span<bool> found) {
  for (size_t row = 0; row < found.size(); ++row) {
    found[row] = std::ranges::any_of(candidates, [&](const Column* candidate) {
      return CompareRows(value.column, value.RowOf(row), *candidate, 0) == 0;
    });
  }
}

}  // namespace

Column Expand(const Operand& operand, size_t rows) {
  if (operand.column.size() == rows) return operand.column;
  return operand.column.Take(std::vector<uint32_t>(rows, 0));
}

Operand Take(const Operand& operand, std::span<const uint32_t> positions) {
  if (operand.is_constant) return operand;
  return {operand.column.Take(positions)};
}

std::vector<uint32_t> PositionsOfTrue(const Operand& condition, size_t rows) {
  const std::span<const bool> values = condition.column.values<bool>();  // NULL reads as false.
  std::vector<uint32_t> positions(rows);
  size_t count = 0;
  for (uint32_t row = 0; row < rows; ++row) {
    positions[count] = row;
    count += static_cast<size_t>(values[condition.RowOf(row)]);
  }
  positions.resize(count);
  return positions;
}

Column Assemble(Type type, size_t rows, std::span<const Piece> pieces) {
  if (pieces.size() == 1 && pieces[0].positions.size() == rows)
    return Expand(pieces[0].values, rows).As(type);

  ColumnBuilder out(type, rows);
  std::vector<uint8_t> is_set(rows);
  VisitPhysical(type.id, [&]<typename T>(std::type_identity<T>) {
    const std::span<T> results = out.Extend<T>(rows);
    for (const Piece& piece : pieces) {
      out.Retain(piece.values.column);
      const std::span<const T> values = piece.values.column.values<T>();
      for (size_t i = 0; i < piece.positions.size(); ++i) {
        if (piece.values.IsNull(i)) continue;
        results[piece.positions[i]] = values[piece.values.RowOf(i)];
        is_set[piece.positions[i]] = 1;
      }
    }
  });
  for (size_t row = 0; row < rows; ++row) {
    if (is_set[row] == 0) out.SetNull(row);
  }
  return out.Finish();
}

Column TestIsNull(const Operand& operand, size_t rows) {
  ColumnBuilder out(TypeId::kBool, rows);
  const std::span<bool> results = out.Extend<bool>(rows);
  for (size_t row = 0; row < rows; ++row) results[row] = operand.IsNull(row);
  return out.Finish();
}

Column TestEqual(const Operand& left, const Operand& right, size_t rows) {
  ColumnBuilder out(TypeId::kBool, rows);
  CompareValues(left, right, out.Extend<bool>(rows));
  for (size_t row = 0; row < rows; ++row) {
    if (left.IsNull(row) || right.IsNull(row)) out.SetNull(row);
  }
  return out.Finish();
}

Column TestNotDistinct(const Operand& left, const Operand& right, size_t rows) {
  ColumnBuilder out(TypeId::kBool, rows);
  const std::span<bool> results = out.Extend<bool>(rows);
  CompareValues(left, right, results);
  for (size_t row = 0; row < rows; ++row) {
    if (left.IsNull(row) != right.IsNull(row)) results[row] = false;
  }
  return out.Finish();
}

Column NullIfEqual(const Operand& left, const Operand& right, size_t rows) {
  const Column equal = TestEqual(left, right, rows);
  Piece kept;
  for (uint32_t row = 0; row < rows; ++row) {
    if (!equal.values<bool>()[row]) kept.positions.push_back(row);
  }
  kept.values = Take(left, kept.positions);
  return Assemble(left.column.type(), rows, {&kept, 1});
}

Column TestIsAmong(const Operand& value, std::span<const Column* const> candidates, size_t rows) {
  ColumnBuilder out(TypeId::kBool, rows);
  const std::span<bool> found = out.Extend<bool>(rows);
  if (const TypeId id = value.column.type().id; HasPhysicalOrder(id)) {
    VisitPhysical(id,
                  [&]<typename T>(std::type_identity<T>) { Search<T>(value, candidates, found); });
  } else {
    SearchByValueOrder(value, candidates, found);
  }
  const bool lists_null =
      std::ranges::any_of(candidates, [](const Column* candidate) { return candidate->IsNull(0); });
  for (size_t row = 0; row < rows; ++row) {
    if (value.IsNull(row) || (lists_null && !found[row])) out.SetNull(row);
  }
  return out.Finish();
}

Connective::Connective(bool decisive, size_t rows)
    : decisive_(decisive), pending_(rows), saw_null_(rows) {
  std::iota(pending_.begin(), pending_.end(), 0);
}

void Connective::Add(const Operand& term) {
  const std::span<const bool> values = term.column.values<bool>();
  size_t kept = 0;
  for (size_t i = 0; i < pending_.size(); ++i) {
    const uint32_t position = pending_[i];
    const bool is_null = term.IsNull(i);
    if (is_null) saw_null_[position] = 1;
    pending_[kept] = position;
    kept += static_cast<size_t>(is_null || values[term.RowOf(i)] != decisive_);
  }
  pending_.resize(kept);
}

Column Connective::Finish() const {
  ColumnBuilder out(TypeId::kBool, saw_null_.size());
  const std::span<bool> results = out.Extend<bool>(saw_null_.size());
  std::fill(results.begin(), results.end(), decisive_);
  for (const uint32_t position : pending_) {
    results[position] = !decisive_;
    if (saw_null_[position] != 0) out.SetNull(position);
  }
  return out.Finish();
}

}  // namespace freshet
