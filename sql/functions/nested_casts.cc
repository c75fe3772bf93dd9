#include "sql/functions/nested_casts.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "sql/types/map.h"
#include "sql/types/nested.h"

namespace freshet {
namespace {

// Whether every value is one of the other type as it stands.
bool KeepsBytes(Type from, Type to) {
  const auto is_text = [](TypeId id) { return id == TypeId::kText || id == TypeId::kVarchar; };
  if (from == to || WithoutModifier(from) == to) return true;
  if (is_text(from.id) && is_text(to.id)) return to.modifier < 0;
  if (!IsNested(from.id) || from.id != to.id) return false;
  for (size_t i = 0; i < PartTypeCount(to); ++i) {
    if (!KeepsBytes(PartType(from, i), PartType(to, i))) return false;
  }
  return true;
}

// Casts the parts of one type, of all rows together. A row's first error goes to `failures`.
Column CastParts(const Column& input, size_t first_part, Type to, const PartCast& cast_parts,
                 std::vector<std::optional<SqlError>>& failures) {
  const Type from = input.type();
  const size_t stride = PartTypeCount(from);
  ColumnBuilder parts(PartType(from, first_part));
  parts.Retain(input);
  std::vector<size_t> row_of_part;
  for (size_t row = 0; row < input.size(); ++row) {
    const CellList cells = PartsOf(from, input.values<std::string_view>()[row]);
    for (size_t i = first_part; i < cells.size(); i += stride) {
      AppendBorrowedCell(cells[i], parts);
      row_of_part.push_back(row);
    }
  }

  RowErrors errors;
  Column cast = cast_parts(parts.Finish(), PartType(to, first_part), &errors);
  for (RowError& failed : errors) {
    std::optional<SqlError>& failure = failures[row_of_part[failed.row]];
    if (!failure) failure = std::move(failed.error);
  }
  return cast;
}

// Of the shape of `original`, from the rows of `parts` that start at `first`.
std::string_view Rebuild(Type type, std::string_view original, std::span<const Column> parts,
                         size_t first, CellListBuilder& cells, Arena& arena) {
  cells.Clear();
  const size_t count = PartsOf(type, original).size();
  for (size_t i = 0; i < count; ++i)
    cells.AddRow(parts[i % parts.size()], first + i / parts.size());
  if (type.id == TypeId::kArray) return MakeArray(cells, Array{original}.dimensions(), arena).bytes;
  if (type.id == TypeId::kMap) return MakeMap(cells, MapKeyType(type), arena).bytes;
  return cells.Finish(arena);
}

}  // namespace

std::optional<CastContext> FindNestedCast(Type from, Type to) {
  if (from.id != to.id || from.details == nullptr || to.details == nullptr) return std::nullopt;
  if (IsVectorType(to)) return std::nullopt;
  const bool both_declared = !DeclarationOf(from).name.empty() && !DeclarationOf(to).name.empty();
  if (both_declared || PartTypeCount(from) != PartTypeCount(to)) return std::nullopt;
  CastContext needed = CastContext::kImplicit;
  for (size_t i = 0; i < PartTypeCount(to); ++i) {
    const std::optional<CastContext> of_part = FindCast(PartType(from, i), PartType(to, i));
    if (!of_part) return std::nullopt;
    needed = std::max(needed, *of_part);
  }
  return needed;
}

bool NestedCastCanFail(Type from, Type to, bool is_explicit) {
  for (size_t i = 0; i < PartTypeCount(to); ++i) {
    if (CastCanFail(PartType(from, i), PartType(to, i), is_explicit)) return true;
  }
  return false;
}

Column CastNested(const Column& input, Type to, bool is_explicit, RowErrors* errors) {
  if (KeepsBytes(input.type(), to)) return input.As(to);
  const auto cast_parts = [is_explicit](const Column& parts, Type type, RowErrors* failed) {
    return CastColumn(parts, type, is_explicit, failed);
  };
  return CastNestedBy(cast_parts, input, to, errors);
}

Column CastNestedBy(const PartCast& cast_parts, const Column& input, Type to, RowErrors* errors) {
  std::vector<std::optional<SqlError>> failures(input.size());
  std::vector<Column> parts;
  parts.reserve(PartTypeCount(to));
  for (size_t i = 0; i < PartTypeCount(to); ++i)
    parts.push_back(CastParts(input, i, to, cast_parts, failures));

  ColumnBuilder out(to, input.size());
  CellListBuilder cells;
  size_t next_part = 0;
  for (uint32_t row = 0; row < input.size(); ++row) {
    const std::string_view original = input.values<std::string_view>()[row];
    const size_t first = next_part;
    next_part += PartsOf(to, original).size() / parts.size();
    try {
      if (const std::optional<SqlError>& failure = failures[row]) throw SqlError(*failure);
      if (input.IsNull(row)) {
        out.AppendNull();
      } else {
        out.Append(Rebuild(to, original, parts, first, cells, out.arena()));
      }
    } catch (const SqlError& error) {
      if (errors == nullptr) throw;
      errors->push_back({row, error});
      out.AppendNull();
    }
  }
  return out.Finish();
}

}  // namespace freshet
