// What the first rows of a partition mean to the calls on later rows, so that a view can resume in
// the middle of a long partition.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sql/plan/window.h"
#include "sql/types/batch.h"

namespace freshet {

// Where a call finds what it needs of rows that are far away.
enum class CarryUse : uint8_t {
  kNone,     // Nowhere: it reads its frame's rows themselves.
  kRunning,  // In the carry of the rows before those at hand.
  kTotal,    // In the carry of the whole partition.
};
CarryUse CarryUseOf(const WindowCall& call);

// What no call of the window needs stays zero or empty, so that it does not tell carries apart.
struct Carry {
  explicit Carry(const Window& window) : states(window.calls.size()) {}
  Carry(const Window& window, std::string_view encoded);

  std::string Encode() const;  // Never empty.

  // Takes in the next rows, of which there is at least one. Their weights are positive.
  void Add(const Window& window, const Batch& batch, std::span<const std::string_view> order_keys);

  // Whether all rows get the same from either, as the carry of their whole partition.
  bool HasSameTotals(const Window& window, const Carry& other) const;

  int64_t rows = 0;
  int64_t groups = 0;            // Of peers.
  int64_t rows_before_last = 0;  // Before the last group.
  std::string last_key;

  // By call, and empty until a row counts: a saved accumulator, a row of the one value that was
  // picked, or an encoded Tiling.
  std::vector<std::string> states;
};

// ntile takes its argument from the first row where that is not NULL, and starts counting there.
struct Tiling {
  static Tiling Decode(std::string_view encoded);
  std::string Encode() const;

  int64_t first_row = 0;
  int64_t buckets = 0;
};

inline bool IsDistinctCall(const WindowCall& call) {
  return call.aggregate && !call.arguments.empty();
}

// The input column that first_value, last_value or an aggregate other than count(*) reads.
inline uint32_t ValueColumnOf(const WindowCall& call) {
  return call.aggregate ? call.aggregate->argument : call.arguments[0];
}

}  // namespace freshet
