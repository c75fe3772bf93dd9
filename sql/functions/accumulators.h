// The kinds of Accumulator behind aggregate.h, and what their files share.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "sql/functions/merging.h"
#include "storage/runtime/varint.h"

namespace freshet {

std::unique_ptr<MergingAccumulator> MakeNumericSum(bool is_average);
std::unique_ptr<MergingAccumulator> MakeFloatSum(bool is_average, Type result);
std::unique_ptr<MergingAccumulator> MakeIntervalSum(bool is_average);
std::unique_ptr<MergingAccumulator> MakeBitCounts(AggregateKind kind, Type result);
std::unique_ptr<MergingAccumulator> MakeComoment();
std::unique_ptr<MergingAccumulator> MakeExtreme(bool is_max, Type result);

// The bytes of what float_pair gives and kComoment takes.
struct FloatPair {
  double x;
  double y;
};

// Sums wrap around, so that changes may come in any order as long as the total fits.
inline void AddWrapping(Int128& sum, Int128 amount) {
  sum = static_cast<Int128>(static_cast<UInt128>(sum) + static_cast<UInt128>(amount));
}

// Two varints: the low half, and how the high half differs from its sign.
inline void AppendInt128(Int128 value, std::string& out) {
  const auto low = static_cast<int64_t>(value);
  AppendVarint(ZigZag(low), out);
  AppendVarint(static_cast<uint64_t>((value ^ low) >> 64), out);
}

inline Int128 ReadInt128(const char*& in) {
  const Int128 low = UnZigZag(ReadVarint(in));
  return low ^ static_cast<Int128>(UInt128{ReadVarint(in)} << 64);
}

// Calls append(group, out) for each group. That adds one row, or throws and adds none.
template <typename Append>
Column CollectResults(Type type, std::span<const uint32_t> groups, RowErrors* errors,
                      Append append) {
  ColumnBuilder out(type, groups.size());
  for (uint32_t row = 0; row < groups.size(); ++row) {
    try {
      append(groups[row], out);
    } catch (const SqlError& error) {
      if (errors == nullptr) throw;
      errors->push_back({row, error});
      out.AppendNull();
    }
  }
  return out.Finish();
}

}  // namespace freshet
