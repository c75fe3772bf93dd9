// A plan over records that is being made, from expressions in the numbers of query_columns.h.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "sql/ksql/query_columns.h"
#include "sql/plan/plan.h"
#include "sql/plan/record_nodes.h"

namespace freshet {

using ColumnNumbers = std::set<uint32_t>;
void AddColumnsRead(std::span<const Expr> exprs, ColumnNumbers& numbers);

class RecordRows {
 public:
  // Stands for a column that no expression names.
  static constexpr uint32_t kUnnamed = UINT32_MAX;

  // The head, and those of the source's columns that are `needed`. A table's null keys are left
  // out.
  RecordRows(const QuerySource& source, const ColumnNumbers& needed);

  RecordRows(Plan plan, std::vector<uint32_t> numbers)
      : plan_(std::move(plan)), numbers_(std::move(numbers)) {}

  uint32_t PlaceOf(const Expr& column) const;
  void Rename(size_t place, const Expr& column) { numbers_[place] = NumberOf(column); }

  void Filter(Expr condition);
  void DropNullValues();
  void DeleteUnless(Expr condition);  // Of a table.

  // Leaves the head and then these, NULL where they fail. A bare column keeps its number.
  void Choose(std::span<const Expr> values);

  // Likewise, with the `needed` columns after them.
  void Lead(std::span<const Expr> values, const ColumnNumbers& needed);

  // Gives each row once for each place in the arrays, with `elements`.
  void Explode(std::span<const Expr> arrays, std::span<const Expr> elements,
               const ColumnNumbers& needed);

  // For a node whose columns are its input's.
  void Through(Records node);

  // For any other. `columns` follow the head.
  static RecordRows Above(Records node, std::vector<RecordRows> inputs,
                          std::span<const Expr> columns);

  std::vector<Expr> ColumnsFrom(size_t place) const;

  Plan Finish(std::span<const Expr> columns) &&;  // NULL where they fail.
  Plan FinishWithPlaces(std::span<const uint32_t> places) &&;

 private:
  Expr Placed(Expr expr) const;
  void Project(std::vector<Expr> exprs, std::vector<uint32_t> numbers);

  Plan plan_;
  std::vector<uint32_t> numbers_;
};

// Of rows that have the key's columns from `first` on, and then the window's bounds.
TableKey TableKeyAt(uint32_t first, const RowsKind& kind);

// The key's values, and then the window's bounds.
std::vector<Expr> WholeKeyOf(const RowsKind& kind);

}  // namespace freshet
