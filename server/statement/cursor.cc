#include "server/statement/cursor.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/types/sql_error.h"

namespace freshet {
namespace {

constexpr size_t kMaxUnaskedScrollBytes = size_t{8} << 20;

}  // namespace

Cursor::Cursor(StatementResult result, MemoryBudget& budget, Scrolling scrolling)
    : result_(std::move(result)),
      memory_(budget, MemoryUse::kQueries),
      scrolling_(result_.live ? Scrolling::kNever : scrolling) {}

std::string Cursor::Tag(size_t rows) const {
  return result_.counts_rows ? result_.tag + ' ' + std::to_string(rows) : result_.tag;
}

std::optional<Cursor::Rows> Cursor::Forward(size_t limit) {
  if (at_end_ || (next_row_ == result_.batch.size() && !NextBatch())) {
    at_end_ = true;
    return std::nullopt;
  }
  const size_t count = std::min(limit, result_.batch.size() - next_row_);
  position_ += count;
  next_row_ += count;
  return Rows{&result_.batch, next_row_ - count, next_row_};
}

std::optional<Cursor::Rows> Cursor::Backward(size_t limit) {
  if (scrolling_ == Scrolling::kNever) {
    throw SqlError(SqlState::kObjectNotInPrerequisiteState, "cursor can only scan forward")
        .WithHint("Declare it with SCROLL option to enable backward scan.");
  }
  if (!std::exchange(at_end_, false) && position_ > 0) {
    --position_;
    --next_row_;
  }
  if (position_ == 0) return std::nullopt;
  if (next_row_ == 0) {
    behind_bytes_ -= behind_.back().bytes();
    Release(behind_.back());
    memory_.Resize(memory_.bytes() + result_.batch.bytes());
    ahead_.push_front(std::exchange(result_.batch, std::move(behind_.back())));
    behind_.pop_back();
    next_row_ = result_.batch.size();
  }
  const size_t end = next_row_;
  const size_t count = std::min(limit, end);
  position_ -= count - 1;
  next_row_ -= count - 1;
  return Rows{&result_.batch, end - count, end};
}

void Cursor::Hold() {
  while (std::optional<Batch> batch = Compute()) {
    Keep(*batch);
    ahead_.push_back(std::move(*batch));
  }
}

std::optional<Batch> Cursor::Compute() {
  while (result_.more) {
    failed_ = true;  // Unless the call returns: a stream that has thrown cannot go on.
    std::optional<Batch> batch = result_.more->Next();
    failed_ = false;
    if (!batch) {
      result_.more.reset();
    } else if (!batch->empty()) {
      return batch;
    }
  }
  return std::nullopt;
}

bool Cursor::NextBatch() {
  std::optional<Batch> next;
  if (ahead_.empty()) {
    next = Compute();
  } else {
    Release(ahead_.front());
    next = std::move(ahead_.front());
    ahead_.pop_front();
  }
  if (!next) return false;

  if (scrolling_ == Scrolling::kWhileSmall &&
      behind_bytes_ + result_.batch.bytes() > kMaxUnaskedScrollBytes)
    StopScrolling();
  if (scrolling_ != Scrolling::kNever && !result_.batch.empty()) {
    Keep(result_.batch);
    behind_bytes_ += result_.batch.bytes();
    behind_.push_back(std::move(result_.batch));
  }
  result_.batch = std::move(*next);
  next_row_ = 0;
  return true;
}

void Cursor::Keep(const Batch& batch) {
  const size_t bytes = memory_.bytes() + batch.bytes();
  if (memory_.TryResize(bytes)) return;
  failed_ = true;
  throw SqlError(SqlState::kOutOfMemory, "out of memory")
      .WithDetail(fmt::format("The rows that the cursor keeps take {} MB.", bytes >> 20))
      .WithHint("Declare it NO SCROLL and WITHOUT HOLD, or start the server with more --memory.");
}

void Cursor::Release(const Batch& batch) { memory_.Resize(memory_.bytes() - batch.bytes()); }

void Cursor::StopScrolling() {
  scrolling_ = Scrolling::kNever;
  memory_.Resize(memory_.bytes() - std::exchange(behind_bytes_, 0));
  behind_.clear();
}

}  // namespace freshet
