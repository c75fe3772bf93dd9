// Turns encoded rows (EncodeRows) back into batches of bounded size.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "sql/dataflow/operator.h"
#include "sql/types/arena.h"
#include "sql/types/batch.h"
#include "sql/types/encoding.h"

namespace freshet {

class RowEmitter {
 public:
  RowEmitter(std::span<const Type> types, std::function<void(const Batch&)> consume)
      : types_(types), consume_(std::move(consume)) {}

  // `row` stays in place until the next Emit. A weight of 0 adds nothing.
  void Add(std::string_view row, int64_t weight) {
    if (weight == 0) return;
    rows_.push_back(row);
    weights_.push_back(weight);
    bytes_ += row.size();
    if (rows_.size() == kBatchRows || bytes_ > kBatchBytes) Emit();
  }

  void Emit() {
    if (rows_.empty()) return;
    const Batch batch{DecodeRows(rows_, types_), std::exchange(weights_, {})};
    rows_.clear();
    bytes_ = 0;
    consume_(batch);
  }

 private:
  std::span<const Type> types_;
  std::function<void(const Batch&)> consume_;
  std::vector<std::string_view> rows_;
  std::vector<int64_t> weights_;
  size_t bytes_ = 0;
};

// Likewise, for rows that do not stay in place.
class RowCopier {
 public:
  RowCopier(std::span<const Type> types, Outlet outlet)
      : emitter_(types, [outlet](const Batch& batch) { outlet.Emit(batch); }) {}

  void Add(std::string_view row, int64_t weight) {
    if (weight == 0) return;
    emitter_.Add(rows_.Copy(row), weight);
    if (rows_.bytes() > kBatchBytes) Emit();
  }

  void Emit() {
    emitter_.Emit();
    rows_ = Arena();
  }

 private:
  Arena rows_;
  RowEmitter emitter_;
};

}  // namespace freshet
