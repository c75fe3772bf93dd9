// A place among the rows of a result: before the first, on one, or after the last.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <string>

#include "server/statement/statement_result.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

enum class Scrolling : uint8_t {
  kNever,
  kWhileSmall,  // It keeps the rows that it has passed until they take too much memory.
  kAlways,
};

// Rows are computed as they are asked for, a batch at a time.
class Cursor {
 public:
  // They last until the cursor moves again.
  struct Rows {
    size_t size() const { return end - begin; }

    const Batch* batch;
    size_t begin;
    size_t end;
  };

  Cursor(StatementResult result, MemoryBudget& budget, Scrolling scrolling = Scrolling::kNever);

  std::string Tag(size_t rows) const;  // For CommandComplete.

  // Of a subscription, whose rows do not pass through the cursor.
  const std::shared_ptr<LiveRows>& live() const { return result_.live; }
  const std::string& verb() const { return result_.tag; }

  uint64_t position() const { return position_; }  // The last row that it has reached, from 1.
  bool at_end() const { return at_end_; }
  bool on_row() const { return position_ > 0 && !at_end_; }
  bool can_scroll() const { return scrolling_ != Scrolling::kNever; }
  bool failed() const { return failed_; }

  // Whether reading all the rest is quick, and cannot wait.
  bool is_at_hand() const { return !result_.more && !result_.live && ahead_.empty(); }

  // These pass from one to `limit` rows, or give nothing at the end. Going backward, the last of
  // the rows comes first.
  std::optional<Rows> Forward(size_t limit);
  std::optional<Rows> Backward(size_t limit);

  // Computes the rest of the rows, so that it no longer needs its transaction.
  void Hold();

 private:
  std::optional<Batch> Compute();
  bool NextBatch();
  void Keep(const Batch& batch);
  void Release(const Batch& batch);
  void StopScrolling();

  StatementResult result_;  // Its batch holds the row at `position_`, if there is one.
  size_t next_row_ = 0;     // Of that batch.
  std::list<Batch> behind_;
  std::list<Batch> ahead_;
  Reservation memory_;  // For those two, which have no empty batch.
  size_t behind_bytes_ = 0;
  Scrolling scrolling_;
  uint64_t position_ = 0;
  bool at_end_ = false;
  bool failed_ = false;
};

}  // namespace freshet
