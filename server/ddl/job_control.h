// The statements that wait for jobs: the start of a new view or sink, and FLUSH. A session asks the
// upstreams where they end, because the coordinator's loop never waits on them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "server/coordinator/requests.h"
#include "server/coordinator/snapshot.h"
#include "server/statement/statement_context.h"

namespace freshet {

// A captured table must not be scanned before its first snapshot is whole. Returns a version in
// which those of all `inputs` are.
SnapshotPtr AwaitFirstSnapshots(const std::set<RelationId>& inputs,
                                const StatementContext& context);

// Those that a planned job scans, after WithReferences.
std::vector<RelationPtr> ScannedSources(const Relation& job, const Catalog& catalog);

// Plans a view or sink for the sizes that its inputs have now.
void PlanJob(Relation& relation, const StatementContext& context);

// Finds the range of each source that the planned `relation` must read to be up to date.
StartRequest PrepareStart(const RelationPtr& relation, const StatementContext& context);

// Returns when the job is live, and sends progress notices until then.
void StartJob(StartRequest request, const StatementContext& context);

// Returns when every job that is not paused reflects all that its sources held at the call, and all
// that jobs in the background have written to them because of that.
void FlushJobs(const StatementContext& context);

// Likewise, for only the jobs that read this Kafka topic, or what was made from it.
void FlushDownstreamOf(const std::string& topic, const StatementContext& context);

}  // namespace freshet
