// What is particular to one kind of captured database.
//
// An error with the state 55000 (kObjectNotInPrerequisiteState) says that trying again cannot help,
// and its hint is the remedy. From Snapshot::Read it halts that table, and from anything else that
// the reader calls, the source. Every other error is an outage: it is shown, and all is tried
// again.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "server/connectors/changes.h"
#include "server/connectors/source.h"

namespace freshet {

class TransactionCollector;

// Some tables as they stood at one moment. Used by one thread.
class UpstreamSnapshot {
 public:
  virtual ~UpstreamSnapshot() = default;

  // It holds exactly the transactions whose places, as given to TransactionCollector::Begin, are
  // less than this.
  virtual LogPlace place() const = 0;

  // All of the table's columns. Each stream is read to its end before the next is asked for.
  virtual std::unique_ptr<BatchStream> Read(const Relation& table) = 0;

  // The table's first TableNote, or nothing if the log describes its own rows.
  virtual std::string Note(const Relation& /*table*/) const { return {}; }
};

// One table, as an audit is given it and leaves it.
struct AuditedTable {
  RelationPtr table;
  TableNote note;  // Its text is what the last audit left, or empty.
  std::optional<SqlError> halt;
};

// A connection that follows the log. Used by one thread.
class UpstreamLog {
 public:
  virtual ~UpstreamLog() = default;

  // Before a table that needs no copy is followed: its note as it was when the reader was opened.
  virtual void Recall(RelationId /*table*/, std::string_view /*note*/) {}

  // The tables whose changes are wanted from now on. Called only between transactions. Several may
  // copy one upstream table.
  virtual void Follow(std::span<const RelationPtr> tables) = 0;

  // Waits up to `timeout` for something to arrive, and gives what is then at hand to `collector`.
  // Returns at once after a commit for which the collector says so. Keeps the connection alive, and
  // throws when the upstream has been silent for too long.
  virtual void Read(TransactionCollector& collector, std::chrono::milliseconds timeout) = 0;

  // Everything before `place` is durable here. Called after each Read, often with the same place,
  // and with 0 until one is known.
  virtual void Confirm(LogPlace place) = 0;

  // Called about once a second.
  virtual LogExtent Extent() = 0;

  // Looks for changes of which the log does not tell, if it leaves out any. Called between
  // transactions: at most once a second while the log moves, and before a FLUSH returns.
  virtual void Audit(std::span<AuditedTable> /*tables*/) {}
};

// Made for one source, whose options it checks, without connecting. Thread-safe. The relations that
// it is given have their source's `found`. A `cancel` outlives what
// it is given for, and ends any wait within a fraction of a second.
class CapturedDatabase {
 public:
  virtual ~CapturedDatabase() = default;

  // These two, in this order, check the server's settings and the user's privileges, make what the
  // source needs there, and fill in `start` and `feed.found`. What they make is new for each
  // generation. The first makes nothing: it returns whether the second will, and then leaves in
  // `feed.found` all that ReleaseSource needs. If the second throws, it has released that.
  virtual bool NameClaims(Relation& /*source*/, const CancelToken& /*cancel*/) { return false; }
  virtual void PrepareSource(Relation& source, const CancelToken& cancel) = 0;
  virtual void ReleaseSource(const Relation& source) = 0;

  virtual std::vector<UpstreamTable> ListTables(const CancelToken& cancel) = 0;

  // The columns and the key of `table.feed.upstream_table`.
  virtual UpstreamShape Describe(const Relation& table, const CancelToken& cancel) = 0;

  // Checks the table's columns and key against the upstream's, has its changes logged from now on,
  // and fills in `feed.found`. It is called again for each generation of the source.
  virtual void PrepareTable(Relation& table, const CancelToken& cancel) = 0;
  virtual void ReleaseTable(const Relation& table) = 0;

  // A place that the log will reach, with no further write upstream, once it has given every
  // transaction that has committed by now.
  virtual LogPlace End(const CancelToken& cancel) = 0;

  // `from` is the source's start, or a place that Commit or Advance was given.
  virtual std::unique_ptr<UpstreamLog> OpenLog(LogPlace from, const CancelToken& cancel) = 0;

  // Its place is no less than any that a log has given so far, and a log reaches it unaided.
  virtual std::unique_ptr<UpstreamSnapshot> OpenSnapshot(std::span<const RelationPtr> tables,
                                                         const CancelToken& cancel) = 0;
};

}  // namespace freshet
