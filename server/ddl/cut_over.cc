#include "server/ddl/cut_over.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "server/connectors/connectors.h"
#include "server/connectors/options.h"
#include "server/coordinator/offsets.h"
#include "server/ddl/job_control.h"
#include "server/statement/reading.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/job_marks.h"
#include "sql/dataflow/circuit.h"
#include "sql/dataflow/lookup_join.h"
#include "sql/plan/expressions.h"
#include "sql/plan/timeline.h"

namespace freshet {
namespace {

bool KeepsState(const Relation& sink) {
  bool keeps_state = sink.timing.timeline != nullptr;
  ForEachNode(sink.plan.value(), [&](const Plan& node) {
    keeps_state = keeps_state || !OperatorKeyspaces(node, sink.id).empty();
  });
  return keeps_state;
}

// The old job is taken to have begun where the source's options say, if they name a fixed place.
bool HasFixedStart(const Relation& source) {
  return source.options.contains("scan.startup.timestamp.millis") ||
         source.options.contains("scan.startup.overrides");
}

SqlError HasNoGroups(const Relation& input) {
  return SqlError(SqlState::kFeatureNotSupported,
                  fmt::format("cannot cut over a query that reads {}", Describe(input)))
      .WithDetail("A consumer group's offsets say how far only Kafka topics were read.");
}

// A relation that is only looked up causes no output, so none of its changes can be lost.
void CheckCanBeRebuilt(const Relation& sink, const Catalog& catalog) {
  const std::set<RelationId> looked_up = RelationsLookedUp(sink.plan.value());
  for (const RelationId id : RelationsRead(sink.plan.value())) {
    const Relation& input = *catalog.Find(id);
    if (input.kind != RelationKind::kSource && !looked_up.contains(id)) throw HasNoGroups(input);
  }
  if (ScannedSources(sink, catalog).empty()) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "cannot cut over a query that reads no Kafka topic");
  }
  const auto is_clock = [](const Frontier& frontier) {
    return std::holds_alternative<ClockFrontier>(frontier.rule);
  };
  // state_ttl has a clock too, but only forgets by it.
  if (sink.timing.timeline != nullptr && sink.timing.state_ttl_ms == 0 &&
      std::ranges::any_of(sink.timing.timeline->frontiers, is_clock)) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "cannot cut over a query whose results depend on the clock")
        .WithDetail("The times at which the old job read its records are not known.");
  }
}

// The offsets of one source, checked against what its topic holds.
class SourceCut {
 public:
  SourceCut(const Relation& source, const std::string& group, const StatementContext& context)
      : group_(group),
        topic_(TextOption(source.options, "topic").value_or(source.name)),
        output_(context.output) {
    Connectors& connector = context.services.connector;
    std::optional<GroupPosition> position = connector.FindGroup(source, group, context.cancel);
    if (!position) throw HasNoGroups(source);
    if (position->has_members) {
      throw SqlError(SqlState::kObjectInUse, fmt::format("consumer group \"{}\" is active", group))
          .WithHint("Stop the old query, and wait until its consumers have left the group.");
    }
    committed_ = std::move(position->offsets);
    retained_ = connector.Bounds(source, context.cancel);
  }

  bool is_known() const { return !committed_.empty(); }

  Offsets Check() const {
    if (!is_known() && retained_.first != retained_.end) {
      throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                     fmt::format(R"(consumer group "{}" has no offsets for Kafka topic "{}")",
                                 group_, topic_));
    }
    Offsets cut = committed_;
    for (const auto& [partition, end] : retained_.end) {
      const int64_t oldest = OffsetOf(retained_.first, partition);
      const auto [entry, is_new] = cut.try_emplace(partition, oldest);
      if (is_new && oldest < end) WarnOfUnread(partition);
      if (entry->second >= oldest && entry->second <= end) continue;
      throw SqlError(
          SqlState::kObjectNotInPrerequisiteState,
          fmt::format(R"(consumer group "{}" stands at offset {} of partition {}, which )"
                      R"(Kafka topic "{}" does not hold)",
                      group_, entry->second, partition, topic_))
          .WithDetail(fmt::format("The partition runs from offset {} to {}.", oldest, end));
    }
    return cut;
  }

  void WarnOfLostHistory(const Offsets& start) const {
    int64_t lost = 0;
    for (const auto& [partition, oldest] : retained_.first)
      lost += std::max<int64_t>(oldest - OffsetOf(start, partition), 0);
    if (lost == 0) return;
    output_.Warn(
        SqlError(SqlState::kWarning,
                 fmt::format("Kafka topic \"{}\" no longer holds all its history", topic_))
            .WithDetail(fmt::format(
                "Retention has removed {} offsets. The state is rebuilt without them.", lost)));
  }

 private:
  void WarnOfUnread(int32_t partition) const {
    output_.Warn(
        SqlError(SqlState::kWarning,
                 fmt::format(R"(consumer group "{}" has no offset in partition {} of Kafka topic )"
                             R"("{}")",
                             group_, partition, topic_))
            .WithDetail("All of that partition's records count as new."));
  }

  const std::string& group_;
  std::string topic_;
  ClientOutput& output_;
  Offsets committed_;
  OffsetRange retained_;
};

}  // namespace

void PrepareCutOver(Relation& sink, const std::string& group, const StatementContext& context) {
  if (group.empty())
    throw SqlError(SqlState::kInvalidParameterValue, "a cut-over needs a consumer group's name");
  CheckCanBeRebuilt(sink, *context.view.catalog);
  const std::vector<RelationPtr> sources = ScannedSources(sink, *context.view.catalog);
  std::vector<SourceCut> cuts;
  cuts.reserve(sources.size());
  for (const RelationPtr& source : sources) cuts.emplace_back(*source, group, context);
  if (std::ranges::none_of(cuts, &SourceCut::is_known)) {
    throw SqlError(
        SqlState::kUndefinedObject,
        fmt::format("consumer group \"{}\" does not exist, or has read none of the query's topics",
                    group))
        .WithHint("kafka-consumer-groups --list shows the groups.");
  }
  for (size_t i = 0; i < sources.size(); ++i) {
    const Relation& source = *sources[i];
    SetCutOver(sink, source.id, cuts[i].Check());
    if (KeepsState(sink))
      cuts[i].WarnOfLostHistory(HasFixedStart(source) ? source.start : Offsets());
  }
}

Offsets RebuildStart(const Relation& sink, const Relation& source, Offsets oldest,
                     const Offsets& cut) {
  for (auto& [partition, first] : oldest) {
    if (HasFixedStart(source)) first = std::max(first, OffsetOf(source.start, partition));
    if (!KeepsState(sink) || first > OffsetOf(cut, partition)) first = OffsetOf(cut, partition);
  }
  return oldest;
}

}  // namespace freshet
