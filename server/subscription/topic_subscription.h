// One subscriber's place among the rows of a topic. It gives whole versions in order, each once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "server/statement/cursor.h"
#include "server/statement/prepared_statement.h"
#include "server/subscription/change_rows.h"
#include "server/subscription/channel.h"
#include "server/subscription/subscription.h"

namespace freshet {

class TopicSubscription final : public Subscription {
 public:
  // One that the subscriber reads by itself.
  struct Version {
    int64_t timestamp;
    std::unique_ptr<BatchStream> changes;  // As from NetChanges.
  };

  struct Start {
    int64_t as_of = 0;
    int64_t up_to = kEndOfTime;
    std::deque<Version> first;  // The log is read after the last of these, or else after `as_of`.
  };

  // `upkeep` is what the topic needs in order to exist. `wake` is called, on any thread, when
  // kCaughtUp may no longer hold. `services` and `cancel` outlive this.
  TopicSubscription(CompiledPtr statement, Topic topic, std::shared_ptr<void> upkeep,
                    const Services& services, const CancelToken& cancel,
                    std::function<void()> wake);

  const Topic& topic() const { return seat_.channel().topic(); }

  // Due once, before the rest. The topic has a History in `snapshot`, which began after this did.
  void Begin(Start start, const Snapshot& snapshot);

  int64_t Refresh() override;
  State Advance(bool may_wait, int64_t enough) override;
  Cursor::Rows Take(size_t limit) override;
  void Pause() override { log_.reset(); }

 private:
  bool NextOfUpdate();
  void NextOfOwnVersion();
  void ShowProgress(int64_t timestamp);
  void Show(Batch rows);
  std::optional<State> NextVersion(bool may_wait);
  void ReadLog();
  bool Reach(int64_t timestamp);
  int64_t ProgressDueAt() const;

  CompiledPtr statement_;
  const Services& services_;
  const CancelToken& cancel_;
  std::shared_ptr<void> upkeep_;
  Channel::Seat seat_;
  CatalogPtr checked_catalog_;

  int64_t position_ = 0;  // No later version has been begun.
  int64_t up_to_ = kEndOfTime;

  std::optional<ProgressRows> progress_;
  int64_t progressed_ = 0;
  std::optional<int64_t> owed_progress_;

  // The versions that have been begun.
  std::shared_ptr<const Channel::Update> update_;
  size_t next_batch_ = 0;
  std::deque<Version> own_versions_;
  std::optional<VersionReader> log_;

  const Batch* rows_ = &own_rows_;  // Or one of `update_`.
  size_t next_row_ = 0;
  Batch own_rows_;
};

}  // namespace freshet
