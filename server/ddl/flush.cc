#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "server/connectors/options.h"
#include "server/coordinator/coordinator.h"
#include "server/coordinator/meters.h"
#include "server/ddl/job_control.h"
#include "server/delivery/deliveries.h"
#include "server/statement/reading.h"
#include "server/transaction/pending_request.h"
#include "sql/catalog/job_marks.h"
#include "sql/catalog/privileges.h"
#include "sql/catalog/references.h"

namespace freshet {
namespace {

constexpr std::chrono::seconds kFlushOutagePatience{10};

using Topics = std::set<std::string>;

// What FLUSH must catch up with for the sake of `relation`.
std::vector<RelationPtr> UpstreamsOf(const Relation& relation, const Catalog& catalog) {
  if (relation.kind != RelationKind::kTable || relation.feed.kind == FeedKind::kNone)
    return ScannedSources(relation, catalog);
  const bool is_captured = relation.feed.kind == FeedKind::kCaptured;
  return {WithReferences(is_captured ? *catalog.Find(relation.feed.source) : relation, catalog)};
}

// The error of a FLUSH names a halted job and quotes its cause.
bool MaySeeAllProblems(const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const SnapshotPtr newest = context.services.coordinator.Current();
  const RelationId role = catalog.viewpoint().role;
  return IsSuperuser(catalog, role) || std::ranges::all_of(*newest->jobs, [&](const auto& job) {
           const RelationPtr relation = catalog.Find(job.first);
           const bool may_have_failed =
               job.second.state != JobState::kLive || (relation && relation->feed.is_sink());
           return !may_have_failed ||
                  (relation != nullptr && MaySeeErrors(catalog, role, *relation));
         });
}

// A job in the background stands still while its sink has too much to deliver.
void RefuseIfHeldBack(const StatementContext& context) {
  const SnapshotPtr newest = context.services.coordinator.Current();
  for (const auto& [id, job] : *newest->jobs) {
    const RelationPtr sink = context.view.catalog->Find(id);
    if (sink == nullptr || !RunsInBackground(*sink) || IsPaused(*sink) ||
        job.state != JobState::kBehind || job.problem.empty())
      continue;
    const std::optional<DeliveryStatus> delivery = context.services.deliveries.StatusOf(id);
    if (!delivery || !delivery->is_failing) continue;
    throw SqlError(
        SqlState::kObjectNotInPrerequisiteState,
        fmt::format("sink \"{}\" could not deliver: {}", sink->name, delivery->last_error))
        .WithHint("It keeps trying, and its job waits for it.");
  }
}

// A reader retries for ever, as when its schema registry is down. One who waits for it is told.
void AwaitFlush(PendingRequest& flush, std::span<const RelationPtr> sources,
                const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const Clock& clock = context.services.clock;
  std::vector reachable_at(sources.size(), clock.Steady());
  while (!flush.WaitBriefly()) {
    context.cancel.ThrowIfCancelled();
    RefuseIfHeldBack(context);
    Readings readings = context.services.coordinator.ReadMeters();
    for (size_t index = 0; index < sources.size(); ++index) {
      const Relation& source = *sources[index];
      const std::string& outage = readings.sources[source.id].outage;
      if (outage.empty()) reachable_at[index] = clock.Steady();
      if (outage.empty() || clock.Steady() - reachable_at[index] < kFlushOutagePatience) continue;
      const std::string message = MaySeeErrors(catalog, catalog.viewpoint().role, source)
                                      ? fmt::format("{} \"{}\" is unreachable: {}",
                                                    KindName(source.kind), source.name, outage)
                                      : "a source or table is unreachable";
      throw SqlError(SqlState::kConnectionFailure, message)
          .WithHint("Reading goes on by itself when the outage ends.");
    }
  }
}

bool NamesOneOf(const Topics& topics, const Relation& relation) {
  const std::optional<std::string> topic = TextOption(relation.options, "topic");
  return topic && topics.contains(*topic);
}

// What one round waits for: the relations that it has reached, and the ends of their upstreams.
class FlushRound {
 public:
  // Of all the database's relations.
  explicit FlushRound(const StatementContext& context)
      : context_(context), catalog_(*context.view.catalog) {
    for (const auto& [id, relation] : catalog_.relations()) {
      if (catalog_.Shows(*relation) && !IsPaused(*relation)) reached_.insert(id);
    }
  }

  // Of those that a record in one of `topics` can change without passing through another topic.
  FlushRound(Topics topics, const StatementContext& context)
      : context_(context), catalog_(*context.view.catalog), topics_(std::move(topics)) {
    for (const auto& [id, relation] : catalog_.relations()) {
      if (relation->feed.kind == FeedKind::kMessages && catalog_.Shows(*relation) &&
          NamesOneOf(*topics_, *relation))
        reached_.insert(id);
    }
    for (size_t known = 0; std::exchange(known, reached_.size()) < reached_.size();) ReachReaders();
  }

  void Run() const;

  // Those that its jobs in the background write.
  Topics Written() const {
    Topics written;
    for (const RelationId id : reached_) {
      const Relation& relation = *catalog_.Find(id);
      const std::optional<std::string> topic = TextOption(relation.options, "topic");
      if (topic && RunsInBackground(relation)) written.insert(*topic);
    }
    return written;
  }

 private:
  void ReachReaders() {
    const auto is_reached = [this](RelationId id) { return reached_.contains(id); };
    for (const auto& [id, relation] : catalog_.relations()) {
      if (is_reached(id) || !RunsAsJob(*relation) || !relation->plan || IsPaused(*relation) ||
          std::ranges::none_of(RelationsRead(*relation->plan), is_reached))
        continue;
      reached_.insert(id);
      if (relation->feed.kind == FeedKind::kTableSink) reached_.insert(relation->feed.source);
    }
  }

  const StatementContext& context_;
  const Catalog& catalog_;
  std::optional<Topics> topics_;
  std::set<RelationId> reached_;
};

void FlushRound::Run() const {
  Connectors& connector = context_.services.connector;
  FlushRequest request;
  std::vector<RelationPtr> message_sources;
  for (const RelationId id : reached_) {
    for (const RelationPtr& source : UpstreamsOf(*catalog_.Find(id), catalog_)) {
      if (request.ends.contains(source->id) || (topics_ && !NamesOneOf(*topics_, *source)))
        continue;
      request.ends[source->id] = topics_ ? connector.WrittenEnds(*source, context_.cancel)
                                         : connector.Bounds(*source, context_.cancel).end;
      if (source->feed.kind == FeedKind::kMessages) message_sources.push_back(source);
    }
  }
  if (topics_ && request.ends.empty()) return;
  if (topics_) request.jobs = reached_;
  PendingRequest flush;
  context_.services.coordinator.Submit(std::move(request), flush.completion());
  try {
    AwaitFlush(flush, message_sources, context_);
    const auto is_awaited = [this](const Relation& sink) {
      return topics_ ? reached_.contains(sink.id) : catalog_.Shows(sink);
    };
    context_.services.deliveries.Flush(is_awaited, context_.cancel);
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kObjectNotInPrerequisiteState || MaySeeAllProblems(context_))
      throw;
    throw SqlError(error.state(), "a materialized view, sink or table is halted or cannot deliver")
        .WithHint("A superuser can find it in freshet.jobs or freshet.sinks.");
  }
}

// Each round goes one topic further. No chain is longer than the number of topics that it has met,
// unless it is a cycle, which would never end.
void FlushThrough(Topics topics, const StatementContext& context) {
  Topics met = topics;
  for (size_t rounds = 0; !topics.empty() && rounds < met.size(); ++rounds) {
    const FlushRound round(std::move(topics), context);
    round.Run();
    topics = round.Written();
    met.insert(topics.begin(), topics.end());
  }
}

}  // namespace

void FlushJobs(const StatementContext& context) {
  const FlushRound first(context);
  first.Run();
  FlushThrough(first.Written(), context);
}

void FlushDownstreamOf(const std::string& topic, const StatementContext& context) {
  FlushThrough({topic}, context);
}

}  // namespace freshet
