// One ingestion for each table that reads messages and each captured database in the catalog.
#pragma once

#include <map>
#include <memory>

#include "server/coordinator/ingestion.h"

namespace freshet {

class Ingestions {
 public:
  explicit Ingestions(IngestionContext context) : context_(std::move(context)) {}

  // Starts, changes and stops ingestions as the catalog says.
  void Follow(const Catalog& catalog);

  // Removes what was stored to feed a relation that is dropped, but for a table's own rows.
  void Drop(const Relation& relation);

  // An epoch calls these in turn, before its jobs step; Gather as often as it likes. Stage returns
  // whether there is anything to commit.
  void Gather(Intake& intake);
  bool Stage();

  // Of the tables, as of the last Follow or Stage.
  const std::map<RelationId, JobStatus>& statuses() const { return statuses_; }

  bool Has(RelationId upstream) const { return ingestions_.contains(upstream); }
  bool HasReached(const std::map<RelationId, Offsets>& targets) const;
  void ReportDurable();
  void Measure(std::map<RelationId, SourceMeter>& meters) const;

 private:
  void Describe();

  IngestionContext context_;
  std::map<RelationId, std::unique_ptr<Ingestion>> ingestions_;
  std::map<RelationId, JobStatus> statuses_;
};

}  // namespace freshet
