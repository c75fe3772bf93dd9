#include "sql/expr/lambdas.h"

#include <algorithm>
#include <utility>

#include "sql/expr/operands.h"
#include "sql/types/array.h"
#include "sql/types/batch.h"

namespace freshet {
namespace {

// Hands out the elements of a column of arrays in order, a bounded number at a time.
class ElementCursor {
 public:
  explicit ElementCursor(const Column& arrays) : arrays_(arrays) {}

  // Sets `rows` to the row of each. There are none at the end.
  Column Next(std::vector<uint32_t>& rows) {
    ColumnBuilder elements(ElementType(arrays_.type()));
    elements.Retain(arrays_);
    rows.clear();
    for (; row_ < arrays_.size(); ++row_, index_ = 0) {
      const CellList cells = arrays_.values<Array>()[row_].elements();
      for (; index_ < cells.size(); ++index_) {
        if (rows.size() == kBatchRows) return elements.Finish();
        AppendBorrowedCell(cells[index_], elements);
        rows.push_back(row_);
      }
    }
    return elements.Finish();
  }

 private:
  const Column& arrays_;
  uint32_t row_ = 0;
  size_t index_ = 0;
};

// Makes an array for each row of `arrays`, of elements that come in the order of the rows.
class ArraysWriter {
 public:
  ArraysWriter(const Column& arrays, Type type, RowErrors* errors)
      : arrays_(arrays), out_(type, arrays.size()), errors_(errors) {}

  void Add(uint32_t row, const Column& elements, size_t index) {
    AdvanceTo(row);
    if (has_failed_) return;
    try {
      cells_.AddRow(elements, index);
    } catch (const SqlError& error) {
      Fail(row, error);
    }
  }

  void Fail(uint32_t row, const SqlError& error) {
    AdvanceTo(row);
    if (errors_ == nullptr) throw SqlError(error);
    if (!std::exchange(has_failed_, true)) errors_->push_back({row, error});
  }

  Column Finish() {
    AdvanceTo(arrays_.size());
    return out_.Finish();
  }

 private:
  void AdvanceTo(size_t row) {
    while (out_.size() < row) {
      if (std::exchange(has_failed_, false) || arrays_.IsNull(out_.size())) {
        cells_.Clear();
        out_.AppendNull();
      } else {
        out_.Append(MakeArray(cells_, out_.arena()));
      }
    }
  }

  const Column& arrays_;
  ColumnBuilder out_;
  RowErrors* errors_;
  CellListBuilder cells_;  // Of the row that `out_` gets next.
  bool has_failed_ = false;
};

Column RebuildArrays(const Column& arrays, Type type, bool is_filter, const Lambda& lambda,
                     RowErrors* errors) {
  ElementCursor cursor(arrays);
  ArraysWriter out(arrays, type, errors);
  std::vector<uint32_t> rows;
  for (Column elements = cursor.Next(rows); !rows.empty(); elements = cursor.Next(rows)) {
    RowErrors failures;
    const Column results = lambda(rows, {elements}, &failures);
    std::ranges::sort(failures, {}, &RowError::row);
    auto failure = failures.begin();
    for (uint32_t i = 0; i < rows.size(); ++i) {
      if (failure != failures.end() && failure->row == i) {
        out.Fail(rows[i], (failure++)->error);
      } else if (!is_filter || results.values<bool>()[i]) {
        out.Add(rows[i], is_filter ? elements : results, i);
      }
    }
  }
  return out.Finish();
}

// A copy that keeps no earlier state's memory alive.
Column CopyOfRows(const Column& column, std::span<const uint32_t> rows) {
  ColumnBuilder copy(column.type(), rows.size());
  copy.AppendCopies(column, rows);
  return copy.Finish();
}

}  // namespace

Column TransformElements(const Column& arrays, Type result, const Lambda& lambda,
                         RowErrors* errors) {
  return RebuildArrays(arrays, result, /*is_filter=*/false, lambda, errors);
}

Column FilterElements(const Column& arrays, const Lambda& lambda, RowErrors* errors) {
  return RebuildArrays(arrays, arrays.type(), /*is_filter=*/true, lambda, errors);
}

Column ReduceElements(const Column& arrays, const Column& starts, const Lambda& lambda,
                      RowErrors* errors) {
  std::vector<uint32_t> rows;  // Those that are under way, each with its state.
  for (uint32_t row = 0; row < arrays.size(); ++row) {
    if (!arrays.IsNull(row)) rows.push_back(row);
  }
  Column states = starts.Take(rows);
  std::vector<bool> has_failed(arrays.size());
  std::vector<Piece> results;

  for (size_t index = 0; !rows.empty(); ++index) {
    ColumnBuilder elements(ElementType(arrays.type()), rows.size());
    elements.Retain(arrays);
    std::vector<uint32_t> going, ended, ended_rows;
    for (uint32_t i = 0; i < rows.size(); ++i) {
      if (has_failed[rows[i]]) continue;
      const CellList cells = arrays.values<Array>()[rows[i]].elements();
      if (index < cells.size()) {
        AppendBorrowedCell(cells[index], elements);
        rows[going.size()] = rows[i];
        going.push_back(i);
      } else {
        ended_rows.push_back(rows[i]);
        ended.push_back(i);
      }
    }
    rows.resize(going.size());
    if (!ended.empty()) results.push_back({std::move(ended_rows), {CopyOfRows(states, ended)}});

    RowErrors failures;
    states = lambda(rows, {elements.Finish(), CopyOfRows(states, going)},
                    errors != nullptr ? &failures : nullptr);
    for (RowError& failure : failures) {
      has_failed[rows[failure.row]] = true;
      errors->push_back({rows[failure.row], std::move(failure.error)});
    }
  }
  return Assemble(starts.type(), arrays.size(), results);
}

}  // namespace freshet
