// A bag is a value that holds weighted rows, one after another: zigzag weight, length, bytes.
// Two bags are added by joining their bytes, so a writer appends to a key without reading it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/runtime/varint.h"

namespace freshet::storage {

inline void AppendToBag(std::string_view row, int64_t weight, std::string& bag) {
  char header[2 * kMaxVarintBytes];
  bag.append(header, WriteVarint(row.size(), WriteVarint(ZigZag(weight), header)));
  bag.append(row);
}

// Calls visit(row, weight) for each entry, as written: a row may come twice, or with both signs.
template <typename Visit>
void ForEachInBag(std::string_view bag, Visit&& visit) {
  for (const char* in = bag.data(); in != bag.data() + bag.size();) {
    const int64_t weight = UnZigZag(ReadVarint(in));
    visit(ReadSized(in), weight);
  }
}

// If any weight is negative, sums the weights of equal rows and drops those that come to zero.
void ConsolidateBag(std::string& bag);

// The two halves of ConsolidateBag, for callers that reuse their buffers.
bool MayCancel(std::string_view bag);
void AppendConsolidated(std::string_view bag, std::string& out);

}  // namespace freshet::storage
