// What jobs read: the change logs of stored relations and the readers of sources. Each exists for
// as long as a job holds it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>

#include "server/coordinator/coordinator.h"
#include "server/coordinator/snapshot.h"
#include "server/coordinator/source_feeds.h"
#include "server/coordinator/table_watermark.h"
#include "sql/dataflow/change_log.h"
#include "sql/plan/timeline.h"

namespace freshet {

class Upstreams {
 public:
  // `machinery` and `epoch` outlive this. `wake` is called, on any thread, when a source has more.
  Upstreams(const Machinery& machinery, const uint64_t& epoch, std::function<void()> wake);

  std::shared_ptr<ChangeLog> Log(RelationId relation);
  std::shared_ptr<SourceFeeds> Source(const RelationPtr& source);

  // Null when no job reads the relation. Workers may call this during a step.
  ChangeLog* FindLog(RelationId relation) const;

  // Null if the table has none. It lasts until DropTime.
  TableWatermark* WatermarkOf(const Relation& table);
  TableWatermark* FindWatermark(RelationId table) const;

  // Due before jobs step. `fed` is of the tables that connectors fill. Returns whether it staged
  // anything.
  bool SettleWatermarks(const std::map<RelationId, JobStatus>& fed);

  // A view's frontiers, which hold for a reader that has had all its changes.
  void Publish(RelationId view, std::span<const int64_t> frontiers);
  int64_t PublishedFrontier(const InputFrontier& frontier) const;

  // Forgets a relation's watermark or frontiers.
  void DropTime(RelationId relation);

  bool HasReached(const std::map<RelationId, Offsets>& targets) const;

  // After a change of the catalog, which may be of a secret or a connection.
  void Follow(const Catalog& catalog);

  // For a source that now reads another topic, once its jobs' cursors have left the old one.
  void StartOver(const RelationPtr& source);

  bool Reads(RelationId source) const { return sources_.contains(source); }

  // An epoch calls these in turn, with its jobs' steps after Gather and their ends after
  // AdvanceSources.
  void BeginEpoch();
  Intake Gather();
  void AdvanceSources();
  void EndEpoch(const Catalog& catalog);

  void ReportDurable();
  void Measure(std::map<RelationId, SourceMeter>& meters) const;

  // Removes what is stored for a source that no job holds.
  void DropSourceState(RelationId source);

 private:
  const Machinery& machinery_;
  const uint64_t& epoch_;
  std::function<void()> wake_;
  std::map<RelationId, std::shared_ptr<ChangeLog>> logs_;
  std::map<RelationId, std::shared_ptr<SourceFeeds>> sources_;
  std::map<RelationId, std::unique_ptr<TableWatermark>> watermarks_;
  std::map<RelationId, std::vector<int64_t>> frontiers_;
};

}  // namespace freshet
