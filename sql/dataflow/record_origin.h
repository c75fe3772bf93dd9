// Where a batch of a table's or a source's changes came from, as its watermark needs to know.
#pragma once

#include <cstdint>
#include <span>

namespace freshet {

struct RecordOrigin {
  int32_t partition = 0;
  std::span<const int64_t> offsets;  // One for each row, or none.
  bool is_in_order = true;  // False for a snapshot, whose rows do not make each other late.
};

}  // namespace freshet
