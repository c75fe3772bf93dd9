#include "server/subscription/topic.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/statement/past.h"
#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/error_list.h"

namespace freshet {
namespace {

// A view lists such a row in freshet.errors. A subscriber has nowhere to look, so it is told.
SqlError QueryFailedOnRow(RelationId job, const storage::Version& version) {
  storage::Cursor errors = version.Keyspace(ErrorsKeyspace(job)).ScanPrefix(kErrorEntryPrefix);
  const std::string_view cause = errors.Next() ? DecodeErrorEntry(errors.value()).message : "";
  return SqlError(SqlState::kDataException,
                  fmt::format("the subscription's query failed on a row: {}", cause))
      .WithHint("A materialized view sets such rows aside and goes on.");
}

void CheckStatus(const Topic& topic, const JobStatus& status, const storage::Version& version) {
  const Relation& relation = *topic.relation;
  if (!topic.is_job) {
    if (status.state != JobState::kHalted) return;
    throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                   fmt::format("{} \"{}\" is halted", KindName(relation.kind), relation.name))
        .WithHint("freshet.jobs shows why.");
  }
  if (status.rows_set_aside > 0) throw QueryFailedOnRow(relation.id, version);
  if (status.state == JobState::kLive) return;
  throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                 fmt::format("the subscription's query has stopped: {}", status.problem));
}

storage::KeyspaceView LogAfter(int64_t after, const Topic& topic, const Snapshot& snapshot) {
  const int64_t oldest = TimestampOf(topic.Check(snapshot).since);
  if (oldest <= after) return snapshot.version->Keyspace(ChangeLogKeyspace(topic.relation->id));
  // A job's history goes with it, but the query can be run again as of its present.
  const int64_t resume_at = topic.is_job ? TimestampOf(snapshot.epoch) : oldest;
  throw SqlError(SqlState::kSnapshotTooOld,
                 fmt::format("the subscriber fell too far behind: resume with a snapshot AS OF AT "
                             "LEAST {}",
                             resume_at))
      .WithDetail(fmt::format("It has all changes up to {}. Later ones passed --max-backlog.",
                              DescribeTimestamp(after)))
      .WithHint("Read faster, or keep more with retain_history or --max-backlog.");
}

}  // namespace

Topic::Topic(RelationPtr followed, std::vector<uint32_t> shown, ChangeFormat how, bool is_own_job)
    : relation(std::move(followed)),
      columns(std::move(shown)),
      format(std::move(how)),
      is_job(is_own_job),
      shape{.key = format.key} {
  for (const uint32_t column : columns) shape.types.push_back(relation->layout.types[column]);
}

History Topic::Check(const Snapshot& snapshot) const {
  std::optional<History> history = ReadHistory(*snapshot.version, relation->id);
  if (!history) {
    throw SqlError(SqlState::kUndefinedTable,
                   is_job ? "a relation that the subscription reads was dropped"
                          : fmt::format("relation \"{}\" was dropped", relation->name));
  }
  if (const auto job = snapshot.jobs->find(relation->id); job != snapshot.jobs->end())
    CheckStatus(*this, job->second, *snapshot.version);
  return std::move(*history);
}

std::unique_ptr<NetChanges> Topic::NewSum(const Services& services) const {
  return std::make_unique<NetChanges>(shape, services.budget, services.scratch);
}

bool Topic::HasDistinctRows() const {
  const Layout& layout = relation->layout;
  const std::vector<uint32_t>& places = format.key.empty() ? format.values : format.key;
  return layout.arrangement == Arrangement::kKeyed &&
         std::ranges::all_of(layout.key, [&](uint32_t column) {
           return std::ranges::any_of(places,
                                      [&](uint32_t place) { return columns[place] == column; });
         });
}

VersionReader::VersionReader(const Topic& topic, const Services& services, const Snapshot& snapshot,
                             int64_t after)
    : topic_(topic),
      services_(services),
      log_(LogAfter(after, topic, snapshot), LastEpochAt(after)),
      end_(TimestampOf(snapshot.epoch)) {}

std::unique_ptr<BatchStream> VersionReader::Read(const CancelToken& cancel, size_t limit_bytes) {
  std::unique_ptr<NetChanges> sum = topic_.NewSum(services_);
  size_t bytes = 0;
  for (const Epoch epoch = log_.epoch(); !log_.at_end() && log_.epoch() == epoch; log_.Next()) {
    cancel.ThrowIfCancelled();
    bytes += log_.stored_bytes();
    if (bytes > limit_bytes) return nullptr;
    sum->Add(log_.Read(topic_.relation->layout, topic_.columns));
  }
  return sum;
}

}  // namespace freshet
