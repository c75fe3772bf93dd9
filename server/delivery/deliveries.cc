#include "server/delivery/deliveries.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "sql/catalog/references.h"

namespace freshet {
namespace {

constexpr std::chrono::milliseconds kFlushCheckInterval{50};

SqlError CannotDeliver(const Relation& sink, std::string_view state, std::string_view cause) {
  return {SqlState::kObjectNotInPrerequisiteState,
          fmt::format("sink \"{}\" {}: {}", sink.name, state, cause)};
}

}  // namespace

Deliveries::~Deliveries() {
  catalog_watch_.reset();
  for (const auto& [id, delivery] : deliveries_) delivery->Stop();
}

void Deliveries::Start() {
  catalog_watch_.emplace(context_.coordinator.watches(), kWholeCatalog,
                         [this] { FollowCatalog(); });
  FollowCatalog();
}

void Deliveries::FollowCatalog() {
  const std::lock_guard lock(mutex_);
  const CatalogPtr catalog = context_.coordinator.Current()->catalog;
  std::map<RelationId, std::shared_ptr<Delivery>> before = std::exchange(deliveries_, {});
  for (const auto& [id, relation] : catalog->relations()) {
    if (!relation->feed.is_sink()) continue;
    RelationPtr sink = WithReferences(*relation, *catalog);
    if (deliveries_.insert(before.extract(id)).inserted) {
      deliveries_[id]->Redefine(std::move(sink));
    } else {
      deliveries_[id] = std::make_shared<Delivery>(std::move(sink), context_);
    }
  }
  for (auto& [id, dropped] : before) {
    dropped->Stop();
    reaper_.Release(std::move(dropped));
  }
}

std::shared_ptr<Delivery> Deliveries::Find(RelationId sink) const {
  const std::lock_guard lock(mutex_);
  const auto found = deliveries_.find(sink);
  return found == deliveries_.end() ? nullptr : found->second;
}

std::optional<DeliveryStatus> Deliveries::StatusOf(RelationId sink) const {
  const std::shared_ptr<Delivery> delivery = Find(sink);
  return delivery ? std::optional(delivery->status()) : std::nullopt;
}

void Deliveries::Flush(const std::function<bool(const Relation&)>& is_awaited,
                       const CancelToken& cancel) {
  // Sinks into tables form no cycle, so a change passes through each at most once.
  for (size_t round = 0;; ++round) {
    std::vector<std::pair<RelationPtr, Epoch>> owed;
    size_t table_sinks = 0;
    SnapshotPtr snapshot = context_.coordinator.Current();
    for (const auto& [id, sink] : snapshot->catalog->relations()) {
      if (!sink->feed.is_sink() || !is_awaited(*sink)) continue;
      if (sink->feed.kind == FeedKind::kTableSink) ++table_sinks;
      if (const auto status = StatusOf(id); status && status->is_halted)
        throw CannotDeliver(*sink, "is halted", status->last_error);
      const std::optional<History> history = ReadHistory(*snapshot->version, id);
      if (history && (history->last_change > history->since || !history->failure.empty()))
        owed.emplace_back(sink, history->last_change);
    }
    snapshot.reset();

    bool changes_tables = false;
    for (const auto& [sink, epoch] : owed) {
      if (const std::shared_ptr<Delivery> delivery = Find(sink->id)) delivery->Hurry(epoch);
      changes_tables = changes_tables || sink->feed.kind == FeedKind::kTableSink;
    }
    for (const auto& [sink, epoch] : owed) Await(*sink, epoch, cancel);
    if (!changes_tables || round >= table_sinks) return;
  }
}

void Deliveries::Await(const Relation& sink, Epoch epoch, const CancelToken& cancel) const {
  auto give_up = context_.clock.Steady() + kFlushPatience;
  uint64_t failures = 0;
  while (const std::shared_ptr<Delivery> delivery = Find(sink.id)) {
    if (delivery->AwaitDelivered(epoch, kFlushCheckInterval)) return;
    cancel.ThrowIfCancelled();
    const auto history = ReadHistory(*context_.coordinator.Current()->version, sink.id);
    if (history && !history->failure.empty())
      throw CannotDeliver(sink, "is halted", history->failure);
    const DeliveryStatus status = delivery->status();
    if (status.is_halted) throw CannotDeliver(sink, "is halted", status.last_error);
    if (!status.is_failing) give_up = context_.clock.Steady() + kFlushPatience;
    const bool has_just_failed = std::exchange(failures, status.failures) < status.failures;
    if (has_just_failed && context_.clock.Steady() >= give_up) {
      throw CannotDeliver(sink, "could not deliver", status.last_error)
          .WithHint("It keeps trying. Views are up to date.");
    }
  }
}

}  // namespace freshet
