// The one reader of a push query's job, which is a sink without a target. Its log holds only what
// this has yet to take, and the job stands still while that is much.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/changes/logged_changes.h"
#include "server/changes/net_changes.h"
#include "server/coordinator/snapshot.h"
#include "server/coordinator/watches.h"
#include "server/statement/statement_context.h"
#include "server/subscription/subscription.h"

namespace freshet {

class PushSubscription final : public Subscription {
 public:
  struct Query {
    RelationPtr job;
    size_t width = 0;  // The client gets so many of its first columns.
    bool is_table = false;
    std::vector<uint32_t> key;      // Of a table.
    std::vector<RelationId> named;  // The streams and tables that its user must go on seeing.
    uint64_t limit = UINT64_MAX;
  };

  // Before the job is started. It is abandoned at the limit, or with this. Of `context`, the
  // services, the cancel token and the client's link outlive this.
  PushSubscription(Query query, const StatementContext& context);
  ~PushSubscription() override { End(); }
  PushSubscription(const PushSubscription&) = delete;
  PushSubscription& operator=(const PushSubscription&) = delete;

  // Once the job has started. A table's changes so far sum to its present rows.
  void Begin();

  int64_t Refresh() override;
  State Advance(bool may_wait, int64_t enough) override;
  Cursor::Rows Take(size_t limit) override;
  void Pause() override;

 private:
  void End();
  void OpenLog();
  void Check(const Snapshot& snapshot);
  void ReadLog();
  void NoteTaken(Epoch epoch);
  Batch UpsertsOf(const Batch& changes) const;
  void Show(Batch rows);

  Query query_;
  const Services& services_;
  const CancelToken& cancel_;
  Viewpoint viewpoint_;
  CatalogPtr checked_catalog_;
  NetShape shape_;
  std::atomic<bool> has_news_ = true;
  std::optional<Watch> watch_;  // Until the end.

  Epoch present_ = 0;
  Epoch taken_ = 0;       // All changes up to here have left the log.
  std::string next_key_;  // Where the log goes on, if that is within an epoch.
  std::optional<LoggedChanges> log_;
  uint64_t bytes_since_wake_ = 0;

  std::unique_ptr<NetChanges> version_;  // Of a table.
  Batch rows_;
  size_t next_row_ = 0;
};

}  // namespace freshet
