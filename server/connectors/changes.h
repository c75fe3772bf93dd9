// What the coordinator needs of a captured database: its tables' changes, in whole transactions.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sql/catalog/relation.h"
#include "sql/types/upserts.h"
#include "storage/store/run.h"

namespace freshet {

// A place in the upstream's log. It rises within one generation of a source, and is partition 0 of
// its Offsets.
using LogPlace = int64_t;

// Begins the names in `feed.found` that tell what was seen upstream, and not what was made there.
inline constexpr std::string_view kObservedPrefix = "observed.";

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

// What the last audit saw of the upstream table. It is stored, and only the reader understands it.
struct TableNote {
  std::string text;
  bool needs_copy = false;  // Its rows may have changed in a way that the log does not tell.
};

struct TableChange {
  RelationId table;
  std::variant<Upserts, Truncation, CopyStart, CopiedRows, CopyEnd, TableHalt, TableNote> what;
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
  std::optional<LogPlace> audited;  // So has what happened before this and is not in the log.
  uint64_t rows = 0;
  uint64_t value_bytes = 0;
  bool backlog = false;  // More is on its way.
};

struct FollowedTable {
  RelationPtr table;
  bool needs_copy = false;
  std::string note;  // Empty at the start of each generation.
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

  // Asks for an audit as soon as the log has reached `place`, for one who waits.
  virtual void RequestAudit(LogPlace place) = 0;

  // Lets the upstream discard its log before `place`.
  virtual void ReportDurable(LogPlace place) = 0;
};

}  // namespace freshet
