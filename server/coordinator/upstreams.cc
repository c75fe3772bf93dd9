#include "server/coordinator/upstreams.h"

#include <algorithm>
#include <utility>

#include "server/coordinator/records.h"
#include "sql/catalog/keyspaces.h"
#include "sql/catalog/references.h"

namespace freshet {

Upstreams::Upstreams(const Machinery& machinery, const uint64_t& epoch, std::function<void()> wake)
    : machinery_(machinery), epoch_(epoch), wake_(std::move(wake)) {}

std::shared_ptr<ChangeLog> Upstreams::Log(RelationId relation) {
  if (!logs_.contains(relation)) {
    logs_.emplace(relation, std::make_shared<ChangeLog>(relation, machinery_.store,
                                                        machinery_.budget, epoch_));
  }
  return logs_.at(relation);
}

std::shared_ptr<SourceFeeds> Upstreams::Source(const RelationPtr& source) {
  if (!sources_.contains(source->id))
    sources_.emplace(source->id, std::make_shared<SourceFeeds>(source, machinery_, wake_));
  const std::shared_ptr<SourceFeeds>& feeds = sources_.at(source->id);
  if (source->columns.size() > feeds->source().columns.size()) feeds->Redefine(source);
  return feeds;
}

ChangeLog* Upstreams::FindLog(RelationId relation) const {
  const auto found = logs_.find(relation);
  return found == logs_.end() ? nullptr : found->second.get();
}

TableWatermark* Upstreams::WatermarkOf(const Relation& table) {
  if (table.kind != RelationKind::kTable || !table.timing.watermark) return nullptr;
  std::unique_ptr<TableWatermark>& watermark = watermarks_[table.id];
  if (!watermark)
    watermark = std::make_unique<TableWatermark>(table, machinery_.store, machinery_.clock);
  return watermark.get();
}

TableWatermark* Upstreams::FindWatermark(RelationId table) const {
  const auto found = watermarks_.find(table);
  return found == watermarks_.end() ? nullptr : found->second.get();
}

bool Upstreams::SettleWatermarks(const std::map<RelationId, JobStatus>& fed) {
  bool has_staged = false;
  for (const auto& [id, watermark] : watermarks_) {
    const auto status = fed.find(id);
    if (watermark->Settle(status != fed.end() && !status->second.problem.empty()))
      has_staged = true;
  }
  return has_staged;
}

void Upstreams::Publish(RelationId view, std::span<const int64_t> frontiers) {
  frontiers_[view].assign(frontiers.begin(), frontiers.end());
}

int64_t Upstreams::PublishedFrontier(const InputFrontier& frontier) const {
  const auto found = frontiers_.find(frontier.relation);
  return found == frontiers_.end() ? kNoWatermark
                                   : found->second.at(static_cast<size_t>(frontier.id));
}

void Upstreams::DropTime(RelationId relation) {
  frontiers_.erase(relation);
  if (watermarks_.erase(relation) > 0) machinery_.store.StageDrop(TimeKeyspace(relation));
}

bool Upstreams::HasReached(const std::map<RelationId, Offsets>& targets) const {
  return std::all_of(targets.begin(), targets.end(), [&](const auto& target) {
    const auto source = sources_.find(target.first);
    return source == sources_.end() || source->second->HasReached(target.second);
  });
}

void Upstreams::Follow(const Catalog& catalog) {
  for (const auto& [id, feeds] : sources_) {
    if (const RelationPtr source = catalog.Find(id))
      feeds->Redefine(WithReferences(*source, catalog));
  }
}

void Upstreams::StartOver(const RelationPtr& source) {
  DropSourceState(source->id);
  if (const auto feeds = sources_.find(source->id); feeds != sources_.end())
    feeds->second->StartOver(source);
}

void Upstreams::BeginEpoch() {
  for (const auto& [id, source] : sources_) source->BeginEpoch();
}

Intake Upstreams::Gather() {
  size_t readers = 0;
  for (const auto& [id, source] : sources_) readers += source->reader_count();
  const size_t limit_bytes = IntakeBytes(machinery_.budget);
  Intake intake;
  for (const auto& [id, source] : sources_)
    source->Gather(limit_bytes / std::max<size_t>(readers, 1), intake);
  return intake;
}

void Upstreams::AdvanceSources() {
  for (const auto& [id, source] : sources_) source->EndEpoch();
}

void Upstreams::EndEpoch(const Catalog& catalog) {
  for (const auto& [id, log] : logs_) log->EndEpoch();
  const auto is_unused = [](const auto& entry) { return entry.second.use_count() == 1; };
  std::erase_if(logs_, is_unused);
  for (const auto& entry : sources_) {
    if (is_unused(entry) && !catalog.Find(entry.first)) DropSourceState(entry.first);
  }
  std::erase_if(sources_, is_unused);
}

void Upstreams::ReportDurable() {
  for (const auto& [id, source] : sources_) source->ReportDurable();
}

void Upstreams::Measure(std::map<RelationId, SourceMeter>& meters) const {
  for (const auto& [id, source] : sources_) source->Measure(meters[id]);
}

void Upstreams::DropSourceState(RelationId source) {
  machinery_.store.StageDrop(ErrorsKeyspace(source));
  StageRecordRemoval(machinery_.store, kPositionsKeyspace, source);
  machinery_.connector.Forget(source);
}

}  // namespace freshet
