#include "server/session/fetch.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "server/subscription/live_rows.h"
#include "sql/types/datetime.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

constexpr int64_t kAll = std::numeric_limits<int64_t>::max();

// Here a negative count goes backward.
std::optional<Cursor::Rows> NextRows(Cursor& cursor, int64_t& count) {
  if (count == 0) return std::nullopt;
  const std::optional<Cursor::Rows> rows = count > 0 ? cursor.Forward(static_cast<size_t>(count))
                                                     : cursor.Backward(static_cast<size_t>(-count));
  const int64_t passed = rows ? static_cast<int64_t>(rows->size()) : std::abs(count);
  count += count > 0 ? -passed : passed;
  return rows;
}

size_t Skip(Cursor& cursor, int64_t count) {
  size_t skipped = 0;
  while (const std::optional<Cursor::Rows> rows = NextRows(cursor, count)) skipped += rows->size();
  return skipped;
}

int64_t ApproachAbsolute(Cursor& cursor, int64_t row) {
  if (row < 0) {
    Skip(cursor, kAll);
    Skip(cursor, row + 1);
    return -1;
  }
  const int64_t here = static_cast<int64_t>(cursor.position()) + (cursor.at_end() ? 1 : 0);
  if (row == 0) {
    Skip(cursor, -here);
    return 0;
  }
  Skip(cursor, row - 1 - here);
  return 1;
}

// Moves to just before the rows that are wanted, and returns their count.
int64_t Approach(Cursor& cursor, const ast::Fetch& fetch) {
  if (fetch.direction == ast::Fetch::Direction::kAbsolute)
    return ApproachAbsolute(cursor, fetch.count);
  if (fetch.count == 0) {
    if (!cursor.on_row()) return 0;
    Skip(cursor, -1);
    return 1;
  }
  if (fetch.direction == ast::Fetch::Direction::kForward) return fetch.count;
  const int64_t last_step = fetch.count > 0 ? 1 : -1;
  Skip(cursor, fetch.count - last_step);
  return last_step;
}

class FetchedRows final : public BatchStream {
 public:
  FetchedRows(PortalPtr portal, Cursor& cursor, int64_t count)
      : portal_(std::move(portal)), cursor_(cursor), count_(count) {}

  std::optional<Batch> Next() override {
    const bool is_backward = count_ < 0;
    const std::optional<Cursor::Rows> rows = NextRows(cursor_, count_);
    if (!rows) return std::nullopt;
    if (!is_backward && rows->size() == rows->batch->size()) return *rows->batch;
    std::vector<uint32_t> picked(rows->size());
    std::iota(picked.begin(), picked.end(), static_cast<uint32_t>(rows->begin));
    if (is_backward) std::ranges::reverse(picked);
    return rows->batch->Take(picked);
  }

 private:
  PortalPtr portal_;
  Cursor& cursor_;
  int64_t count_;
};

std::optional<std::chrono::microseconds> FetchTimeout(const ast::Fetch& fetch) {
  if (!fetch.timeout) return std::nullopt;
  const auto micros = IntervalSpan(ParseText(*fetch.timeout, TypeId::kInterval).Get<Interval>());
  if (micros < 0 || micros > kMicrosPerDay)
    throw SqlError(SqlState::kInvalidParameterValue, "timeout must be between 0 and 1 day");
  return std::chrono::microseconds(static_cast<int64_t>(micros));
}

void CheckLiveFetch(const ast::Fetch& fetch) {
  if (fetch.is_move)
    throw SqlError(SqlState::kFeatureNotSupported, "MOVE is not supported in a subscription");
  if (fetch.direction != ast::Fetch::Direction::kForward || fetch.count <= 0)
    throw SqlError(SqlState::kObjectNotInPrerequisiteState, "cursor can only scan forward");
}

}  // namespace

StatementResult RunFetch(const ast::Fetch& fetch, PortalPtr portal, Cursor& cursor) {
  // It bounds the wait for changes, which only a subscription has.
  const std::optional<std::chrono::microseconds> timeout = FetchTimeout(fetch);
  if (cursor.live()) {
    CheckLiveFetch(fetch);
    return {.tag = "FETCH",
            .counts_rows = true,
            .live = cursor.live()->Fetch(static_cast<size_t>(fetch.count), timeout)};
  }
  if (!fetch.is_move) {
    const int64_t count = Approach(cursor, fetch);
    return {.tag = "FETCH",
            .counts_rows = true,
            .more = std::make_unique<FetchedRows>(std::move(portal), cursor, count)};
  }
  const bool stays = fetch.count == 0 && fetch.direction != ast::Fetch::Direction::kAbsolute;
  const size_t moved = stays ? size_t{cursor.on_row()} : Skip(cursor, Approach(cursor, fetch));
  return {.tag = fmt::format("MOVE {}", moved)};
}

}  // namespace freshet
