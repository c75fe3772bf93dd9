#include "server/coordinator/ingestions.h"

#include <algorithm>
#include <vector>

#include "server/coordinator/records.h"
#include "sql/catalog/keyspaces.h"
#include "sql/catalog/references.h"

namespace freshet {
namespace {

bool HasIngestion(const Relation& relation) {
  return relation.feed.kind == FeedKind::kDatabase ||
         (relation.feed.kind == FeedKind::kMessages && relation.kind == RelationKind::kTable);
}

}  // namespace

void Ingestions::Follow(const Catalog& catalog) {
  std::map<RelationId, std::vector<RelationPtr>> fed_tables;
  for (const auto& [id, relation] : catalog.relations()) {
    if (HasIngestion(*relation)) fed_tables.try_emplace(id);
    if (relation->feed.kind == FeedKind::kCaptured)
      fed_tables[relation->feed.source].push_back(WithReferences(*relation, catalog));
  }
  std::erase_if(ingestions_, [&](const auto& entry) { return !fed_tables.contains(entry.first); });
  for (const auto& [id, tables] : fed_tables) {
    RelationPtr upstream = WithReferences(*catalog.Find(id), catalog);
    std::unique_ptr<Ingestion>& ingestion = ingestions_[id];
    if (!ingestion) {
      ingestion = upstream->kind == RelationKind::kTable
                      ? MakeMessageIngestion(*upstream, context_)
                      : MakeCaptureIngestion(*upstream, context_);
    }
    ingestion->Define(std::move(upstream), tables);
  }
  statuses_.clear();
  Describe();
}

void Ingestions::Drop(const Relation& relation) {
  if (relation.feed.kind == FeedKind::kNone || relation.feed.is_sink()) return;
  ingestions_.erase(relation.id);
  context_.upstreams.DropSourceState(relation.id);
  StageRecordRemoval(context_.machinery.store, kCapturesKeyspace, relation.id);
  if (relation.kind == RelationKind::kTable)
    context_.machinery.store.StageDrop(CopyKeyspace(relation.id));
}

void Ingestions::Gather(Intake& intake) {
  for (const auto& [id, ingestion] : ingestions_)
    ingestion->Gather(IntakeBytes(context_.machinery.budget) / ingestions_.size(), intake);
}

bool Ingestions::Stage() {
  bool changed = false;
  for (const auto& [id, ingestion] : ingestions_) changed = ingestion->Stage() || changed;
  Describe();
  return changed;
}

void Ingestions::Describe() {
  for (const auto& [id, ingestion] : ingestions_) ingestion->Describe(statuses_);
}

bool Ingestions::HasReached(const std::map<RelationId, Offsets>& targets) const {
  return std::ranges::all_of(targets, [&](const auto& target) {
    const auto found = ingestions_.find(target.first);
    return found == ingestions_.end() || found->second->HasReached(target.second);
  });
}

void Ingestions::ReportDurable() {
  for (const auto& [id, ingestion] : ingestions_) ingestion->ReportDurable();
}

void Ingestions::Measure(std::map<RelationId, SourceMeter>& meters) const {
  for (const auto& [id, ingestion] : ingestions_) ingestion->Measure(meters[id]);
}

}  // namespace freshet
