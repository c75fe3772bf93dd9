// One relation's History, and the marks by which its change log is trimmed without being read.
//
// Stored form: the History in kHistoriesKeyspace, and in MarksKeyspace, for each stretch of the
// log, its first epoch -> its last epoch and its bytes.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>

#include "server/coordinator/history.h"
#include "sql/dataflow/change_log.h"

namespace freshet {

class KeptLog {
 public:
  // `store` outlives this.
  KeptLog(RelationId relation, History history, std::shared_ptr<ChangeLog> log,
          storage::Store& store);

  const History& history() const { return history_; }

  // Stores the changes of `epoch`, which is ending, and returns whether there are any. A stretch of
  // the log spans about `stretch`.
  bool TakeChanges(Epoch epoch, std::chrono::milliseconds stretch);

  // These give up whole stretches: those that end by `epoch`, and for the second only as many of
  // them as it takes to come within `limit_bytes`.
  void TrimTo(Epoch epoch) { TrimTo(epoch, 0); }
  void TrimTo(Epoch epoch, uint64_t limit_bytes);

  // Of a sink.
  void NoteCreated(Epoch epoch);
  void NoteDelivered(Epoch epoch);
  void GiveUp(std::string cause);

  // Has the log keep what it must, and stages the rest.
  void EndEpoch(storage::RunBuilder& histories);

  static void Erase(storage::Store& store, RelationId relation);

 private:
  struct Mark {
    Epoch first;
    Epoch last;
    uint64_t bytes;
  };

  RelationId relation_;
  History history_;
  std::shared_ptr<ChangeLog> log_;
  storage::Store& store_;
  std::deque<Mark> marks_;
  storage::RunBuilder mark_changes_;
  bool has_changed_;
};

}  // namespace freshet
