// A table's watermark, which all its readers share. Every change of the table passes through it on
// the way to the change log.
//
// Stored form, in the table's TimeKeyspace: its tracker.
#pragma once

#include <string>

#include "server/coordinator/watermark_tracker.h"
#include "sql/dataflow/change_log.h"

namespace freshet {

class TableWatermark {
 public:
  // `store` and `clock` outlive this.
  TableWatermark(const Relation& table, storage::Store& store, const Clock& clock);

  WatermarkTracker& tracker() { return tracker_; }

  // `changes` has all the table's columns. `log` is null if nothing reads the table.
  void Add(Batch changes, const RecordOrigin& origin, ChangeLog* log);

  // Due after the epoch's changes and before its jobs step. Returns whether it staged anything.
  bool Settle(bool is_cut_off);

 private:
  RelationId table_;
  storage::Store& store_;
  WatermarkTracker tracker_;
  std::string stored_;
};

}  // namespace freshet
