#include "sql/dataflow/unnest.h"

#include <algorithm>
#include <utility>

#include "sql/types/array.h"

namespace freshet {
namespace {

// The output shares the strings of the input, so a long array is held once, however many rows it
// gives.
class UnnestStream final : public BatchStream {
 public:
  UnnestStream(const Plan& plan, Batch input)
      : unnest_(std::get<Unnest>(plan.node)), types_(plan.types), input_(std::move(input)) {}

  std::optional<Batch> Next() override {
    if (row_ == input_.size()) return std::nullopt;
    std::vector<uint32_t> rows;
    std::vector<uint32_t> places;
    Advance(rows, places);

    Batch out = input_.Take(rows);
    for (const uint32_t array : unnest_.arrays) {
      const Type type = types_[out.columns.size()];
      out.columns.push_back(Elements(input_.columns[array], type, rows, places));
    }
    if (unnest_.ordinality) {
      ColumnBuilder numbers(TypeId::kInt64, places.size());
      for (const uint32_t place : places) numbers.Append(int64_t{place} + 1);
      out.columns.push_back(numbers.Finish());
    }
    return out;
  }

 private:
  // Lists the input row and the element of each row of the next batch.
  void Advance(std::vector<uint32_t>& rows, std::vector<uint32_t>& places) {
    while (row_ < input_.size() && rows.size() < kBatchRows) {
      const size_t length = LongestArray();
      for (; place_ < length && rows.size() < kBatchRows; ++place_) {
        rows.push_back(row_);
        places.push_back(place_);
      }
      if (place_ < length) return;
      ++row_;
      place_ = 0;
    }
  }

  size_t LongestArray() const {
    size_t length = 0;
    for (const uint32_t array : unnest_.arrays)
      length = std::max(length, input_.columns[array].values<Array>()[row_].size());
    return length;
  }

  static Column Elements(const Column& arrays, Type type, std::span<const uint32_t> rows,
                         std::span<const uint32_t> places) {
    ColumnBuilder out(type, rows.size());
    out.Retain(arrays);
    for (size_t i = 0; i < rows.size(); ++i) {
      const CellList elements = arrays.values<Array>()[rows[i]].elements();
      AppendBorrowedCell(places[i] < elements.size() ? elements[places[i]] : Cell(), out);
    }
    return out.Finish();
  }

  const Unnest& unnest_;
  std::span<const Type> types_;
  Batch input_;
  uint32_t row_ = 0;
  uint32_t place_ = 0;  // The next element of that row.
};

}  // namespace

std::unique_ptr<BatchStream> UnnestBatch(const Plan& plan, Batch input) {
  return std::make_unique<UnnestStream>(plan, std::move(input));
}

}  // namespace freshet
