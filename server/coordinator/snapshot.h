// Everything that one statement sees: rows, definitions and the health of views, at one version.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "sql/catalog/catalog.h"
#include "sql/types/epoch.h"
#include "storage/store/version.h"

namespace freshet {

// The numbers are stored: add, never renumber.
enum class JobState : uint8_t { kBackfilling = 0, kLive = 1, kBehind = 2, kHalted = 3 };

struct JobStatus {
  JobState state = JobState::kBackfilling;
  std::string problem;         // Why it is behind or halted, or which upstream is out of reach.
  int64_t rows_set_aside = 0;  // By its own expressions.
  uint64_t rows_read = 0;      // While it was backfilling.
  bool has_rows = true;        // False for a captured table until its first snapshot is whole.
  std::string warning;         // Of a watermark that one record has moved far ahead.
  bool operator==(const JobStatus&) const = default;
};

struct Snapshot {
  storage::VersionPtr version;
  CatalogPtr catalog;
  // Those not yet committed too, and the tables that a connector fills.
  std::shared_ptr<const std::map<RelationId, JobStatus>> jobs;
  uint64_t commits = 0;  // How many transactions it holds of those since the server started.

  // Of its last commit. While any table or view has a History, no later one has the same timestamp.
  Epoch epoch = 0;
};
using SnapshotPtr = std::shared_ptr<const Snapshot>;

// If not, what the store holds of the relation is part of a snapshot, and not to be read.
inline bool HasRows(const Snapshot& snapshot, RelationId relation) {
  const auto job = snapshot.jobs->find(relation);
  return job == snapshot.jobs->end() || job->second.has_rows;
}

}  // namespace freshet
