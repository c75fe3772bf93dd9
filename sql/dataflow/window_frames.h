// Finds which rows are in each row's frame.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/expr/evaluate.h"
#include "sql/plan/window.h"

namespace freshet {

struct RowSpan {
  uint32_t size() const { return end - begin; }
  bool operator==(const RowSpan&) const = default;

  uint32_t begin = 0;
  uint32_t end = 0;
};

ByteRows EncodeSortKeys(const Batch& batch, std::span<const SortKey> order);

// Consecutive rows of several partitions, each in its window's order.
class OrderedRows {
 public:
  // `segments` cover the rows, each with those of one partition. `order_keys` outlive this.
  // Without `weights`, each row stands for one; see TreatsCopiesAlike.
  OrderedRows(std::vector<Column> columns, std::span<const std::string_view> order_keys,
              std::vector<RowSpan> segments, std::span<const int64_t> weights = {});

  uint32_t size() const { return static_cast<uint32_t>(order_keys_.size()); }
  const Column& column(uint32_t index) const { return columns_[index]; }
  std::string_view order_key(uint32_t row) const { return order_keys_[row]; }
  const std::vector<RowSpan>& segments() const { return segments_; }

  int64_t CopiesBefore(uint32_t row) const { return copies_.empty() ? row : copies_[row]; }
  int64_t CopiesIn(RowSpan rows) const { return CopiesBefore(rows.end) - CopiesBefore(rows.begin); }

  // Groups of peers are numbered on from one segment to the next.
  uint32_t GroupOf(uint32_t row) const { return groups_[row]; }
  uint32_t GroupStart(uint32_t group) const { return group_starts_[group]; }
  RowSpan PeersOf(uint32_t row) const {
    return {group_starts_[groups_[row]], group_starts_[groups_[row] + 1]};
  }

 private:
  std::vector<Column> columns_;
  std::span<const std::string_view> order_keys_;
  std::vector<RowSpan> segments_;
  std::vector<int64_t> copies_;  // The running sum of the weights.
  std::vector<uint32_t> groups_;
  std::vector<uint32_t> group_starts_;  // And then the number of rows.
};

// A row's frame, as what stands before its exclusion, in it, and after it. From one row to the
// next, no end of a piece moves back.
using FramePieces = std::array<RowSpan, 3>;

// Makes the offsets constants, and throws if one is NULL or negative.
Frame ResolveFrame(Frame frame, bool has_order, const EvalContext& context);

const Value& OffsetOf(const FrameBound& bound);  // Of a resolved frame.

// For each row. A frame ends where its segment does.
std::vector<FramePieces> FindFrames(const Frame& frame, std::span<const SortKey> order,
                                    const OrderedRows& rows);

// The sort keys that lie `offset` before or after each of `values` in the given order.
class ShiftedKeys {
 public:
  ShiftedKeys(const Column& values, SortOrder order, const Value& offset, bool forwards);

  // Nothing if that is past every value of the type.
  std::optional<std::string_view> operator[](size_t row) const {
    return overflowed_[row] ? std::nullopt : std::optional(keys_[row]);
  }

 private:
  ByteRows keys_;
  std::vector<bool> overflowed_;
};

}  // namespace freshet
