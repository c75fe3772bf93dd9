// How far from a row a window's calls read, and so how far a change of a row is felt.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/dataflow/paged_rows.h"
#include "sql/plan/window.h"

namespace freshet {

// A RowKey that outlasts its page.
struct KeptKey {
  explicit KeptKey(RowKey key) : bytes(key.bytes), order_size(key.order_size) {}
  RowKey view() const { return {bytes, order_size}; }

  std::string bytes;
  size_t order_size;
};

class WindowReach {
 public:
  // `window` is resolved, and reads rows of `types`. Both outlive this.
  WindowReach(const Window& window, std::span<const Type> types);

  bool has_carry() const { return has_carry_; }
  bool is_unbounded() const { return behind_.is_unbounded || ahead_.is_unbounded; }

  // The first and the last row that the calls on `row` read. A carry stands for any earlier ones.
  KeptKey FirstReadBy(RowKey row, PagedRows& rows) const { return Walk(row, behind_, false, rows); }
  KeptKey LastReadBy(RowKey row, PagedRows& rows) const { return Walk(row, ahead_, true, rows); }

  // The first and the last row whose calls read `row`. The search stops at `floor`.
  KeptKey FirstReading(RowKey row, const KeptKey* floor, PagedRows& rows) const {
    return Walk(row, ahead_, false, rows, floor);
  }
  KeptKey LastReading(RowKey row, PagedRows& rows) const { return Walk(row, behind_, true, rows); }

 private:
  // The farthest of these.
  struct Distance {
    bool is_unbounded = false;
    int64_t rows = 0;
    int64_t groups = -1;  // 0 is the row's peers.
    std::vector<Value> offsets;
  };

  // The farthest sort key that the offsets reach.
  struct KeyLimit {
    bool Covers(std::string_view order, bool forwards) const;

    bool is_past_all = false;
    std::optional<std::string> key;
  };

  void AddBound(FrameUnit unit, const FrameBound& bound);
  void AddRangeOffset(const Value& offset, Distance& side);
  KeyLimit FindKeyLimit(RowKey from, const Distance& distance, bool forwards) const;
  KeptKey Walk(RowKey from, const Distance& distance, bool forwards, PagedRows& rows,
               const KeptKey* floor = nullptr) const;

  const Window& window_;
  std::span<const Type> types_;
  Distance behind_;
  Distance ahead_;
  bool has_carry_ = false;
};

}  // namespace freshet
