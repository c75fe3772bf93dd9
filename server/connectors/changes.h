// What the coordinator needs of a captured database: its tables' changes, in whole transactions.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/catalog/relation.h"
#include "sql/types/upserts.h"
#include "storage/store/run.h"

namespace freshet {

// A place in the upstream's log. It rises within one generation of a source, and is partition 0 of
// its Offsets.
using LogPlace = int64_t;

// Between a table's CopyStart and its CopyEnd, all its changes build a new copy that nobody sees.
// At the end that copy stands at the same place in the log as the other tables.
struct CopyStart {};
struct CopiedRows {
  storage::RunPtr run;  // In the table's layout, with keys that the copy does not have yet.
};
struct CopyEnd {};

struct Truncation {};

// Nothing more comes for the table.
struct TableHalt {
  std::string cause;  // With the remedy.
};

struct TableChange {
  RelationId table;
  std::variant<Upserts, Truncation, CopyStart, CopiedRows, CopyEnd, TableHalt> what;
};

// Changes in order, which may be on disk.
class ChangeStream {
 public:
  virtual ~ChangeStream() = default;
  virtual std::optional<TableChange> Next() = 0;
};

// One epoch must apply all of it.
struct ChangeSet {
  size_t bytes() const { return sizeof(ChangeSet) + memory_bytes; }

  std::unique_ptr<ChangeStream> changes;  // Null if it only moves the place.
  size_t memory_bytes = 0;
  std::optional<LogPlace> reached;  // All transactions before this have now been handed over.
  uint64_t rows = 0;
  uint64_t value_bytes = 0;
  bool backlog = false;  // More is on its way.
};

struct FollowedTable {
  RelationPtr table;
  bool needs_copy = false;
};

// As last seen upstream.
struct LogExtent {
  std::optional<LogPlace> end;
  std::optional<int64_t> retained_bytes;  // Of the log, for this source's sake.
};

// Reads ahead on threads of its own, until its queue is full. No call waits on the upstream, the
// destructor included.
class ChangeReader {
 public:
  virtual ~ChangeReader() = default;

  // Changes for a table that was left out may still come for a while.
  virtual void Follow(FollowedTable table) = 0;
  virtual void Unfollow(RelationId table) = 0;

  // Throws SqlError once reading can never go on, as when the slot is lost. An outage is retried.
  virtual std::optional<ChangeSet> TryTake() = 0;

  virtual std::string Outage() const = 0;  // Empty when the upstream can be reached.
  virtual LogExtent Extent() const = 0;

  // Lets the upstream discard its log before `place`.
  virtual void ReportDurable(LogPlace place) = 0;
};

}  // namespace freshet
