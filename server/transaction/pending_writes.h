// The changes that a transaction has made to one table and not yet committed.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "server/coordinator/requests.h"
#include "sql/catalog/relation.h"
#include "sql/types/batch.h"
#include "storage/store/run.h"
#include "storage/store/version.h"

namespace freshet {

// Changes in both of the forms that a commit needs.
struct WriteSegment {
  std::vector<Batch> changes;
  storage::RunPtr run;
  std::map<RelationId, storage::RunPtr> index_runs;  // Made when an index is first read.
  size_t rows = 0;
  size_t bytes = 0;
};

// Gathers changes into segments. Small batches are copied together, so that they neither pin the
// buffers of the rows they were picked from nor reach the views one row at a time.
class SegmentBuilder {
 public:
  explicit SegmentBuilder(const Layout& layout) : layout_(layout) {}  // `layout` outlives this.

  void Add(Batch changes);
  size_t bytes() const { return finished_bytes_ + open_.bytes + run_.bytes(); }
  std::vector<WriteSegment> Finish();

 private:
  void Gather(const Batch& changes);
  void FinishGathered();
  void Append(Batch changes);
  void FinishSegment();

  const Layout& layout_;
  std::vector<ColumnBuilder> gathered_columns_;
  std::vector<int64_t> gathered_weights_;
  WriteSegment open_;
  storage::RunBuilder run_;
  std::vector<WriteSegment> finished_;
  size_t finished_bytes_ = 0;
};

// Every later statement reads through each segment, so small ones are merged like the digits of a
// binary counter: n one-row statements leave O(log n) segments and cost O(n log n).
class PendingWrites {
 public:
  void Add(const Layout& layout, WriteSegment segment);

  // Keeps the first `rows` changes. At most one segment is built again.
  void Truncate(const Layout& layout, size_t rows);

  size_t rows() const;
  size_t bytes() const { return bytes_; }
  storage::KeyspaceView Over(storage::KeyspaceView committed) const;
  storage::KeyspaceView OverIndex(const Relation& index, storage::KeyspaceView committed);
  void Widen(const Layout& layout);  // For a table that has been given more columns.
  TableWrites Take();

 private:
  bool ShouldMergeLastTwo() const;

  std::vector<WriteSegment> segments_;
  size_t bytes_ = 0;
};

}  // namespace freshet
