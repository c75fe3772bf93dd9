// Keeps tables filled from one upstream: a table from its topic or files, or all the tables that
// copy one captured database. Their rows and the upstream's position share each commit.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>

#include "server/coordinator/meters.h"
#include "server/coordinator/snapshot.h"
#include "server/coordinator/upstreams.h"

namespace freshet {

// All of it outlives the ingestions.
struct IngestionContext {
  const Machinery& machinery;
  Upstreams& upstreams;
  std::atomic<int64_t>& next_row_id;
  std::function<void()> wake;  // Called, on any thread, when a reader has more.
};

class Ingestion {
 public:
  virtual ~Ingestion() = default;

  // After each change of the catalog, and before anything else. `upstream` has been through
  // WithReferences, as have `tables`, which are those that it feeds.
  virtual void Define(RelationPtr upstream, std::span<const RelationPtr> tables) = 0;

  // Applies what has arrived, up to about `limit_bytes` an epoch.
  virtual void Gather(size_t limit_bytes, Intake& intake) = 0;

  // Stages the epoch's changes, before jobs step. Returns whether there are any.
  virtual bool Stage() = 0;

  virtual void Describe(std::map<RelationId, JobStatus>& tables) const = 0;
  virtual void Measure(SourceMeter& meter) const = 0;

  // Whether nothing before `target` is still to come for a table that is not halted.
  virtual bool HasReached(const Offsets& target) const = 0;

  // Called when every epoch so far is durable.
  virtual void ReportDurable() = 0;
};

std::unique_ptr<Ingestion> MakeMessageIngestion(const Relation& table,
                                                const IngestionContext& context);
std::unique_ptr<Ingestion> MakeCaptureIngestion(const Relation& source,
                                                const IngestionContext& context);

}  // namespace freshet
