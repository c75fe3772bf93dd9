// The reply to a statement whose rows come as changes are committed. It is continued, not waited
// for, so it needs no thread while there is nothing to send.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/statement/client_output.h"
#include "server/statement/cursor.h"
#include "wire/copy/copy_encoder.h"

namespace freshet {

class LiveReply {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  enum class Step : uint8_t { kWaits, kNeedsThread, kEnded };

  // Up to `limit` rows as DataRow messages. `output` outlives this.
  LiveReply(const Cursor& cursor, std::span<const pg::Format> formats, size_t limit,
            ClientOutput& output);

  // All as the data of COPY TO, whose start it writes.
  LiveReply(std::shared_ptr<LiveRows> rows, CopyFormat format, ClientOutput& output);

  // Writes the rows that there are, until the output is full. It sends nothing.
  Step Continue(bool may_wait);

  // When to continue after kWaits, unless the link is woken sooner.
  TimePoint wake_time() const;

  // After kEnded. Gives the command tag, or nothing if it has only reached its limit.
  std::optional<std::string> Finish();
  void Fail();  // In its place, after an error.

 private:
  Step WriteRows(bool may_wait);

  std::shared_ptr<LiveRows> rows_;
  ClientOutput& output_;
  std::string verb_;
  std::vector<pg::Format> formats_;
  std::unique_ptr<CopyEncoder> copy_;  // Or null.
  size_t limit_ = SIZE_MAX;
  size_t written_ = 0;
  bool has_more_ = true;  // Whether to continue without being woken.
};

}  // namespace freshet
