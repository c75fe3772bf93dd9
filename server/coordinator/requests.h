// What sessions ask of the coordinator.
#pragma once

#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "server/connectors/source.h"
#include "sql/catalog/catalog.h"
#include "sql/types/batch.h"
#include "sql/types/epoch.h"
#include "storage/store/run.h"

namespace freshet {

// Called once, on a thread of the coordinator's, so it must not wait. It gets a SqlError, or null
// when the outcome is durable and in Coordinator::Current().
using Completion = std::function<void(std::exception_ptr)>;

// The same changes in two forms.
struct TableWrites {
  std::vector<Batch> changes;         // All columns: old rows with weight -1, new ones with +1.
  std::vector<storage::RunPtr> runs;  // From WriteRowChanges.
};

// How far a sink has come. It fails the commit if the sink is gone.
struct DeliveryReport {
  RelationId sink;
  Epoch delivered = 0;  // Its changes up to here are not needed again.
  storage::RunPtr run;  // For its DeliveryKeyspace, or null.
};

struct LateRowRemoval {
  RelationId job;       // It is no failure if that is gone.
  storage::RunPtr run;  // For its LateRowsKeyspace.
};

// A transaction, which is applied whole or not at all. Its session holds the locks on the rows
// that it changes until the completion. The jobs of what it adds have been started.
struct CommitRequest {
  std::vector<CatalogChange> catalog_changes;
  // Fails if a table is gone, unless it drops that itself.
  std::map<RelationId, TableWrites> writes;

  // Fails with 40001 if one of these was changed after the snapshot that had `read_at` commits.
  std::vector<RelationId> read;
  uint64_t read_at = 0;

  // Removed, with all that depends on them by then. One that is gone is no failure.
  std::vector<RelationId> swept;

  std::vector<DeliveryReport> deliveries;
  std::vector<LateRowRemoval> late_removals;
};

inline bool RunsAsJob(const Relation& relation) {
  return relation.kind == RelationKind::kMaterializedView || relation.kind == RelationKind::kSink ||
         relation.kind == RelationKind::kIndex;
}

// Starts the job of a materialized view, sink or index that is not in the catalog yet, and
// completes when it is live, or if it runs in the background, past backfilling (job.h). Until a
// commit adds the relation, the job lasts no longer than the process. It may read relations that
// its own transaction is yet to commit.
struct StartRequest {
  struct Source {
    RelationPtr relation;  // From WithReferences.
    OffsetRange range;     // The job reads from `first`, and is not live before `end`.
  };
  RelationPtr relation;
  std::vector<Source> sources;  // Those that its plan scans.

  // Of a sink that is never committed. Its changes are kept as its Watch asks, and it stands still
  // while many are.
  bool is_followed = false;
  bool waits_until_live = false;  // Even if it runs in the background.
};

// Completes when every job has read its sources to these offsets, as has every table that a
// connector fills. Fails, naming it, if one of them is halted. It passes over paused jobs.
struct FlushRequest {
  std::map<RelationId, Offsets> ends;
  std::optional<std::set<RelationId>> jobs;  // Nothing for all that the catalog lists.
};

}  // namespace freshet
