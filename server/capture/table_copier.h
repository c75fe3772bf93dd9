// Reads one snapshot of some tables on a thread of its own, so that the log goes on meanwhile.
#pragma once

#include <exception>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include "server/capture/captured_database.h"
#include "server/capture/change_spool.h"
#include "server/connectors/reader_queue.h"

namespace freshet {

class TableCopier {
 public:
  struct Progress {
    std::optional<LogPlace> place;  // Of the snapshot, once it is open.
    bool is_done = false;           // All its rows are in the queue.
    std::exception_ptr failure;
    std::optional<RelationId> table;  // The one that is being read, or was when it failed.
  };

  // `database` and `queue` outlive this.
  TableCopier(CapturedDatabase& database, std::vector<RelationPtr> tables,
              ReaderQueue<ChangeSet>& queue);
  ~TableCopier() { cancel_.Cancel(); }

  Progress progress() const;

 private:
  void Run();
  void Copy(const Relation& table, BatchStream& rows);
  template <typename Change>
  void Update(const Change& change);

  CapturedDatabase& database_;
  std::vector<RelationPtr> tables_;
  ReaderQueue<ChangeSet>& queue_;
  CancelToken cancel_;

  mutable std::mutex mutex_;  // Guards progress_.
  Progress progress_;
  std::jthread thread_;
};

}  // namespace freshet
