#include "server/coordinator/histories.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/coordinator/records.h"
#include "sql/catalog/keyspaces.h"

namespace freshet {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kShortestStretch{1000};
constexpr int kStretchesRetained = 1000;

// The idle loop wakes once a second, and must find a tick due each time.
constexpr milliseconds kTickInterval{900};

SqlError BacklogPassed(const std::string& cause) {
  return SqlError(SqlState::kProgramLimitExceeded, cause)
      .WithHint("Its undelivered changes are gone. Drop the sink and create it again.");
}

Epoch EpochBefore(Epoch epoch, milliseconds age) {
  return FirstEpochAt(std::max<int64_t>(TimestampOf(epoch) - age.count(), 0));
}

}  // namespace

Histories::Histories(const Machinery& machinery, Upstreams& upstreams, const Epoch& epoch)
    : machinery_(machinery), upstreams_(upstreams), epoch_(epoch) {}

KeptLog Histories::Open(RelationId relation, History history) {
  return {relation, std::move(history), upstreams_.Log(relation), machinery_.store};
}

bool Histories::Recover(const Catalog& catalog) {
  bool has_erased = false;
  ForEachRecord(machinery_.store, kHistoriesKeyspace, [&](RelationId id, std::string_view record) {
    const RelationPtr relation = catalog.Find(id);
    History history = History::Decode(record);
    if (relation == nullptr) {
      KeptLog::Erase(machinery_.store, id);
      machinery_.store.StageDrop(ChangeLogKeyspace(id));
      has_erased = true;
    } else if (relation->kind == RelationKind::kSink) {
      if (!history.failure.empty()) overrun_.emplace_back(id, BacklogPassed(history.failure));
      sinks_.emplace(id, Open(id, std::move(history)));
    } else {
      relations_.emplace(id, Kept{Open(id, std::move(history)), machinery_.clock.Steady()});
    }
  });
  Follow(catalog);
  catalog_has_changed_ = false;
  return has_erased;
}

void Histories::Follow(const Catalog& catalog) {
  retained_.clear();
  for (const auto& [id, relation] : catalog.relations()) {
    if (relation->retain_history_ms > 0) retained_[id] = milliseconds(relation->retain_history_ms);
  }
  for (auto& [id, log] : sinks_) {
    if (log.history().created == 0 && catalog.Find(id)) log.NoteCreated(epoch_);
  }
  catalog_has_changed_ = true;
}

void Histories::StartSink(RelationId sink, bool is_followed) {
  sinks_.emplace(sink, Open(sink, {}));
  if (is_followed) followed_.insert(sink);
}

// It goes on at half the size at which it stopped, so that it does not stop at every epoch.
bool Histories::IsCrowded(RelationId sink, bool is_standing) const {
  const auto found = sinks_.find(sink);
  if (found == sinks_.end()) return false;
  const History& history = found->second.history();
  const bool is_followed = followed_.contains(sink);
  if (history.created == 0 && !is_followed) return false;
  const uint64_t limit = is_followed ? kFollowedBacklogBytes : machinery_.max_backlog_bytes / 2;
  return history.bytes > (is_standing ? limit / 2 : limit);
}

void Histories::Apply(const DeliveryReport& report) {
  const auto sink = sinks_.find(report.sink);
  if (sink == sinks_.end()) return;
  sink->second.NoteDelivered(report.delivered);
  if (report.run) machinery_.store.Stage(DeliveryKeyspace(report.sink), report.run);
}

void Histories::Drop(RelationId relation) {
  if (relations_.erase(relation) + sinks_.erase(relation) == 0) return;
  followed_.erase(relation);
  KeptLog::Erase(machinery_.store, relation);
  changed_.push_back(relation);
}

void Histories::Begin(RelationId relation, const std::function<bool(RelationId)>& can_be_read) {
  if (relations_.contains(relation) || sinks_.contains(relation) || !can_be_read(relation)) return;
  relations_.emplace(relation, Kept{Open(relation, {.since = epoch_}), machinery_.clock.Steady()});
  changed_.push_back(relation);
}

void Histories::TendSink(RelationId sink, KeptLog& log) {
  if (!log.TakeChanges(epoch_, kShortestStretch)) return;
  changed_.push_back(sink);
  const History& history = log.history();
  const uint64_t exempt_bytes = history.since < history.created ? history.snapshot_bytes : 0;
  if (history.created == 0 || history.bytes <= machinery_.max_backlog_bytes + exempt_bytes) return;
  log.GiveUp(fmt::format("its backlog passed --max-backlog, which is {} MB",
                         machinery_.max_backlog_bytes >> 20));
  overrun_.emplace_back(sink, BacklogPassed(history.failure));
}

// Returns whether the history is still wanted.
bool Histories::Tend(RelationId relation, Kept& kept, const Watches::Demands& demands) {
  const auto retained = retained_.find(relation);
  const auto watched = demands.kept_after.find(relation);
  const auto now = machinery_.clock.Steady();
  if (watched != demands.kept_after.end()) {
    kept.kept_after = watched->second;
    kept.last_watched = now;
  }
  const bool is_watched = now - kept.last_watched <= kResumeTime;
  if (retained == retained_.end() && !is_watched) return false;

  const milliseconds promised = retained != retained_.end() ? retained->second : milliseconds(0);
  if (kept.log.TakeChanges(epoch_, std::max(kShortestStretch, promised / kStretchesRetained)))
    changed_.push_back(relation);
  Epoch unwanted = EpochBefore(epoch_, std::max<milliseconds>(promised, kResumeTime));
  if (is_watched) unwanted = std::min(unwanted, kept.kept_after);
  kept.log.TrimTo(unwanted);
  kept.log.TrimTo(EpochBefore(epoch_, promised), machinery_.max_backlog_bytes);
  return true;
}

bool Histories::EndEpoch(const std::function<bool(RelationId)>& can_be_read) {
  const Watches::Demands demands = watches_.Collect();
  for (const auto& [id, time] : retained_) Begin(id, can_be_read);
  for (const auto& [id, kept_after] : demands.kept_after) Begin(id, can_be_read);

  std::vector<RelationId> unwanted;
  for (auto& [id, kept] : relations_) {
    if (!Tend(id, kept, demands)) unwanted.push_back(id);
  }
  for (const RelationId id : unwanted) Drop(id);
  for (const auto& [id, taken] : demands.kept_after) {
    if (followed_.contains(id) && taken > sinks_.at(id).history().since)
      sinks_.at(id).NoteDelivered(taken);
  }
  for (auto& [id, log] : sinks_) TendSink(id, log);

  const auto now = machinery_.clock.Steady();
  is_ticking_ = demands.ticks && now >= next_tick_;
  if (is_ticking_) next_tick_ = now + kTickInterval;
  if (relations_.empty() && sinks_.empty()) return is_ticking_ || !changed_.empty();

  storage::RunBuilder records;
  for (auto& [id, kept] : relations_) kept.log.EndEpoch(records);
  for (auto& [id, log] : sinks_) log.EndEpoch(records);
  if (records.empty()) return is_ticking_ || !changed_.empty();
  machinery_.store.Stage(kHistoriesKeyspace, records.Finish());
  return true;
}

Completion Histories::TakeNews() {
  std::vector<RelationId> changed = std::exchange(changed_, {});
  if (std::exchange(catalog_has_changed_, false))
    return [this](const std::exception_ptr& /*failure*/) { watches_.NotifyAll(); };
  if (changed.empty() && !is_ticking_) return {};
  return [this, changed = std::move(changed),
          is_ticking = is_ticking_](const std::exception_ptr& /*failure*/) {
    watches_.Notify(changed);
    if (is_ticking) watches_.NotifyTicking();
  };
}

}  // namespace freshet
