// A table that copies one of a captured database's.
//
// Its first copy is normally built in place, over many epochs, while readers are shown no rows. A
// later copy, or a first that a job or a watermark must see, is built beside the table, and one
// epoch then applies the difference.
//
// Stored form, in kCapturesKeyspace: how many of the source's generations lie behind its rows (0
// before the first copy has ended), the generation that halted it plus one or else 0, and why;
// then the generation of its note plus one, whether the note asked for a copy that has yet to end,
// and its text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "server/connectors/changes.h"
#include "server/coordinator/ingestion.h"
#include "sql/dataflow/upsert_table.h"

namespace freshet {

class CapturedTable {
 public:
  CapturedTable(RelationPtr table, const IngestionContext& context);

  void Define(RelationPtr table, uint32_t generation);

  bool is_halted() const { return halted_in_ == generation_ + 1; }
  bool needs_copy() const { return copied_in_ != generation_ + 1 || note_.needs_copy; }
  FollowedTable followed() const;
  JobStatus Status() const;

  void Apply(const TableChange& change);
  void Flush();

 private:
  void Take(const Upserts& upserts);
  void Take(const Truncation& truncation);
  void Take(const CopyStart& start);
  void Take(const CopiedRows& rows);
  void Take(const CopyEnd& end);
  void Take(const TableHalt& halt);
  void Take(const TableNote& note);

  // Of what changes go to now.
  UpsertTable& Target() { return copy_ ? *copy_ : rows_; }
  ChangeLog* TargetLog() const;

  void StageState();

  const IngestionContext& context_;
  storage::Store& store_;
  RelationPtr table_;
  UpsertTable rows_;
  std::optional<UpsertTable> copy_;  // While one is built beside the table.

  uint32_t generation_ = 0;
  uint32_t copied_in_ = 0;
  uint32_t halted_in_ = 0;
  std::string halt_cause_;
  uint32_t noted_in_ = 0;
  TableNote note_;
};

}  // namespace freshet
