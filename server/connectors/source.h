// What the coordinator and sessions need of a source's upstream.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sql/catalog/relation.h"
#include "sql/types/batch.h"
#include "sql/types/cancel_token.h"
#include "sql/types/upserts.h"

namespace freshet {

// A record that could not be parsed, or that has a field which does not fit its column.
struct BadRecord {
  int64_t offset;
  std::string message;
  std::string record;        // Printable, and cut to a bounded length.
  std::string position;      // As freshet.errors shows it. Empty for topic:partition:offset.
  bool is_forgiven = false;  // Its rows went on, with NULL for what did not fit.
};

// A field that does not fit. Its row is in the batch, for those who do not read that column.
struct Misfit {
  uint32_t row;
  uint32_t column;  // Of the batch.
};

// A delete, or a create that leaves values out. One of each with the same place in the upstream's
// log make a change of key.
struct KeyChangeHalf {
  uint32_t row;
  int64_t lsn;
  bool announces_create;  // A delete is known to be such a half.
};

// Consecutive records of one partition, decoded. It may hold none, and only move the position.
struct SourceChunk {
  size_t bytes() const {
    size_t total = sizeof(SourceChunk) + rows.bytes() + offsets.capacity() * sizeof(int64_t) +
                   misfits.capacity() * sizeof(Misfit);
    for (const BadRecord& bad : bad_records)
      total += sizeof bad + bad.message.size() + bad.record.size();
    return total;
  }

  int32_t partition = 0;
  int64_t next_offset = 0;       // Everything before this has now been handed over.
  Batch rows;                    // The columns that the reader was opened with, in that order.
  std::vector<int64_t> offsets;  // Of each row.
  std::vector<Misfit> misfits;   // By row.
  std::vector<BadRecord> bad_records;  // By offset, one a record.
  int64_t end_offset = -1;  // Of the partition, as far as is known. Negative if it is not.
  size_t message_bytes = 0;
  bool backlog = false;  // The upstream is known to hold more.

  // Only for a table with a primary key, whose `rows` are those of Upserts.
  std::vector<KeptValue> kept;
  std::vector<KeyChangeHalf> halves;  // By row.
  bool truncates = false;             // The table is emptied before these rows.
};

// Fetches and decodes ahead, on a thread of its own, until its queue is full. No call waits on the
// upstream, the destructor included.
class SourceReader {
 public:
  virtual ~SourceReader() = default;

  // Each partition's chunks come in order. Throws SqlError once reading can never go on, as when
  // records were lost to retention. An outage is retried instead.
  virtual std::optional<SourceChunk> TryTake() = 0;

  // Why the upstream cannot be reached just now; empty when it can.
  virtual std::string Outage() const = 0;

  // Asks it to fetch from all partitions but these. What it has fetched may still come.
  virtual void Pause(const std::set<int32_t>& /*partitions*/) {}

  // Tells the upstream's lag monitors how far we have durably read.
  virtual void ReportDurable(const Offsets& offsets) = 0;
};

struct OffsetRange {
  Offsets first;  // The oldest that is retained.
  Offsets end;    // The last stable offset.
};

// Where a consumer group stands in a source's partitions.
struct GroupPosition {
  bool has_members = false;
  Offsets offsets;  // Those that it has committed.
};

// What `*` stands for in a list of columns.
struct UpstreamShape {
  std::vector<ColumnDefinition> columns;  // Their names, types and NOT NULL.
  std::vector<std::string> key;           // Empty if the upstream names none.
};

struct UpstreamTable {
  std::string schema;  // In MySQL, the database.
  std::string name;
};

// Reads messages, for a source or a table. Thread-safe. Outlives its readers.
class SourceConnector {
 public:
  virtual ~SourceConnector() = default;

  // From a schema, or else from a sample of the messages. Waits up to 15 s.
  virtual UpstreamShape Describe(const Relation& source, const CancelToken& cancel) = 0;

  // Checks the options and the upstream, and fills in `start` and `feed.found`. Waits up to 15 s.
  virtual void Prepare(Relation& source, const CancelToken& cancel) = 0;

  // What the upstream holds now, in every partition. Waits up to 15 s.
  virtual OffsetRange Bounds(const Relation& source, const CancelToken& cancel) = 0;

  // Ends that lie past what open transactions have written too. A transaction counts as open for a
  // moment after its commit has returned.
  virtual Offsets WrittenEnds(const Relation& source, const CancelToken& cancel) {
    return Bounds(source, cancel).end;
  }

  // Nothing if the upstream has no consumer groups. Waits up to 15 s.
  virtual std::optional<GroupPosition> FindGroup(const Relation& /*source*/,
                                                 const std::string& /*group*/,
                                                 const CancelToken& /*cancel*/) {
    return std::nullopt;
  }

  // `ready` is called on the reader's thread when TryTake has something new to say, and never
  // after the reader is destroyed.
  virtual std::unique_ptr<SourceReader> Open(const RelationPtr& source, const Offsets& from,
                                             const std::vector<uint32_t>& columns,
                                             std::function<void()> ready) = 0;

  // Lets go of connections kept for a source that was dropped. Does not wait.
  virtual void Forget(RelationId source) = 0;
};

}  // namespace freshet
