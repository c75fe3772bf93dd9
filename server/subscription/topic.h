// What a subscription follows: some columns of a table, a materialized view, or the job that
// maintains its query. While that has a History, each of its versions has a timestamp of its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "server/changes/logged_changes.h"
#include "server/changes/net_changes.h"
#include "server/coordinator/history.h"
#include "server/coordinator/snapshot.h"
#include "server/transaction/services.h"
#include "sql/binder/bound_timing.h"
#include "sql/types/cancel_token.h"

namespace freshet {

struct Topic {
  Topic(RelationPtr followed, std::vector<uint32_t> shown, ChangeFormat how, bool is_own_job);

  // Throws if it can no longer be followed: it is dropped, or its rows are no longer right.
  History Check(const Snapshot& snapshot) const;

  // For its changes, or its rows. This outlives the result.
  std::unique_ptr<NetChanges> NewSum(const Services& services) const;

  // Whether no two of its rows can share the format's key, or without one, be the same.
  bool HasDistinctRows() const;

  RelationPtr relation;
  std::vector<uint32_t> columns;
  ChangeFormat format;
  bool is_job;
  NetShape shape;
};

// Walks the versions of a topic in one snapshot, of which it keeps only the log alive.
class VersionReader {
 public:
  // Stands at the first version later than `after`. Throws if that is no longer kept. The first two
  // arguments outlive this and what it gives.
  VersionReader(const Topic& topic, const Services& services, const Snapshot& snapshot,
                int64_t after);

  bool at_end() const { return log_.at_end(); }
  int64_t timestamp() const { return at_end() ? end_ : TimestampOf(log_.epoch()); }

  // Gives the net change of the version and moves to the next. If that is stored in more than
  // `limit_bytes` it gives null, and must not be used again.
  std::unique_ptr<BatchStream> Read(const CancelToken& cancel, size_t limit_bytes = SIZE_MAX);

 private:
  const Topic& topic_;
  const Services& services_;
  LoggedChanges log_;
  int64_t end_;
};

}  // namespace freshet
