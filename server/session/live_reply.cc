#include "server/session/live_reply.h"

#include <fmt/core.h>

#include <utility>

#include "server/session/copy.h"
#include "server/subscription/live_rows.h"

namespace freshet {

LiveReply::LiveReply(const Cursor& cursor, std::span<const pg::Format> formats, size_t limit,
                     ClientOutput& output)
    : rows_(cursor.live()),
      output_(output),
      verb_(cursor.verb()),
      formats_(formats.begin(), formats.end()),
      limit_(limit) {}

LiveReply::LiveReply(std::shared_ptr<LiveRows> rows, CopyFormat format, ClientOutput& output)
    : rows_(std::move(rows)),
      output_(output),
      verb_("COPY"),
      copy_(BeginCopyOut(std::move(format), output.writer())) {}

void LiveReply::Fail() { rows_->subscription().Spoil(); }

LiveReply::Step LiveReply::Continue(bool may_wait) {
  const Step step = WriteRows(may_wait);
  rows_->subscription().Pause();
  return step;
}

LiveReply::Step LiveReply::WriteRows(bool may_wait) {
  pg::BackendWriter& writer = output_.writer();
  for (; written_ < limit_; ++written_) {
    has_more_ = output_.full();
    if (has_more_) return Step::kWaits;
    switch (rows_->Advance(may_wait)) {
      case Subscription::State::kNeedsThread:
        return Step::kNeedsThread;
      case Subscription::State::kCaughtUp:
        return Step::kWaits;
      case Subscription::State::kEnded:
        return Step::kEnded;
      case Subscription::State::kHasRows:
        break;
    }
    const Cursor::Rows row = rows_->Take(1);
    if (copy_) {
      writer.CopyData(copy_->Row(row.batch->columns, row.begin));
    } else {
      writer.DataRow(row.batch->columns, row.begin, formats_);
    }
  }
  return Step::kEnded;
}

LiveReply::TimePoint LiveReply::wake_time() const {
  return has_more_ ? TimePoint() : rows_->deadline();
}

std::optional<std::string> LiveReply::Finish() {
  if (written_ == limit_) return std::nullopt;
  if (copy_) EndCopyOut(*copy_, output_.writer());
  return fmt::format("{} {}", verb_, written_);
}

}  // namespace freshet
