#include "server/transaction/pending_writes.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "server/transaction/index_entries.h"
#include "sql/dataflow/key_index.h"
#include "sql/dataflow/stored_rows.h"

namespace freshet {
namespace {

// Bounds the memory that sorting one run takes.
constexpr size_t kSegmentBytes = size_t{16} << 20;

// Segments are merged only up to this size, so that the result is again one segment.
constexpr size_t kMergeBytes = kSegmentBytes / 4;

}  // namespace

void SegmentBuilder::Add(Batch changes) {
  if (changes.size() < kBatchRows / 2) {
    Gather(changes);
    return;
  }
  FinishGathered();
  Append(std::move(changes));
}

std::vector<WriteSegment> SegmentBuilder::Finish() {
  FinishGathered();
  FinishSegment();
  finished_bytes_ = 0;
  return std::exchange(finished_, {});
}

void SegmentBuilder::Gather(const Batch& changes) {
  if (gathered_columns_.empty()) {
    gathered_columns_.reserve(layout_.types.size());
    for (const Type type : layout_.types) gathered_columns_.emplace_back(type, changes.size());
  }
  size_t string_bytes = 0;
  for (size_t index = 0; index < gathered_columns_.size(); ++index) {
    gathered_columns_[index].AppendCopies(changes.columns[index]);
    string_bytes += gathered_columns_[index].arena().bytes();
  }
  gathered_weights_.insert(gathered_weights_.end(), changes.weights.begin(), changes.weights.end());
  if (gathered_weights_.size() >= kBatchRows / 2 || string_bytes >= kBatchBytes) FinishGathered();
}

void SegmentBuilder::FinishGathered() {
  if (gathered_weights_.empty()) return;
  Batch batch{.weights = std::exchange(gathered_weights_, {})};
  batch.columns.reserve(gathered_columns_.size());
  for (ColumnBuilder& column : gathered_columns_) batch.columns.push_back(column.Finish());
  Append(std::move(batch));
}

void SegmentBuilder::Append(Batch changes) {
  WriteRowChanges(layout_, changes, run_);
  open_.rows += changes.size();
  open_.bytes += changes.bytes();
  open_.changes.push_back(std::move(changes));
  if (run_.bytes() >= kSegmentBytes) FinishSegment();
}

void SegmentBuilder::FinishSegment() {
  if (open_.rows == 0) return;
  open_.run = run_.Finish();
  open_.bytes += storage::RunBytes(*open_.run);
  finished_bytes_ += open_.bytes;
  finished_.push_back(std::exchange(open_, {}));
}

void PendingWrites::Add(const Layout& layout, WriteSegment segment) {
  bytes_ += segment.bytes;
  segments_.push_back(std::move(segment));
  while (ShouldMergeLastTwo()) {
    SegmentBuilder merged(layout);
    for (WriteSegment& part : std::span(segments_).last(2)) {
      bytes_ -= part.bytes;
      for (Batch& changes : part.changes) merged.Add(std::move(changes));
    }
    segments_.resize(segments_.size() - 2);
    std::vector<WriteSegment> results = merged.Finish();
    for (WriteSegment& result : results) {
      bytes_ += result.bytes;
      segments_.push_back(std::move(result));
    }
    if (results.size() > 1) return;
  }
}

bool PendingWrites::ShouldMergeLastTwo() const {
  if (segments_.size() < 2) return false;
  const WriteSegment& older = segments_[segments_.size() - 2];
  const WriteSegment& newer = segments_.back();
  return older.rows < 2 * newer.rows && older.bytes + newer.bytes <= kMergeBytes;
}

void PendingWrites::Truncate(const Layout& layout, size_t rows) {
  size_t kept = this->rows();
  WriteSegment cut;
  while (kept > rows) {
    cut = std::move(segments_.back());
    segments_.pop_back();
    kept -= cut.rows;
    bytes_ -= cut.bytes;
  }
  // Merging keeps changes in their order, so the rest of those to keep are the first of `cut`.
  SegmentBuilder head(layout);
  for (auto changes = cut.changes.begin(); kept < rows; ++changes) {
    const size_t count = std::min(changes->size(), rows - kept);
    head.Add(count == changes->size() ? std::move(*changes) : changes->Take(AllRows(count)));
    kept += count;
  }
  for (WriteSegment& segment : head.Finish()) {
    bytes_ += segment.bytes;
    segments_.push_back(std::move(segment));
  }
}

size_t PendingWrites::rows() const {
  size_t rows = 0;
  for (const WriteSegment& segment : segments_) rows += segment.rows;
  return rows;
}

storage::KeyspaceView PendingWrites::Over(storage::KeyspaceView committed) const {
  for (const WriteSegment& segment : segments_) committed = committed.With(segment.run);
  return committed;
}

storage::KeyspaceView PendingWrites::OverIndex(const Relation& index,
                                               storage::KeyspaceView committed) {
  for (WriteSegment& segment : segments_) {
    if (!segment.index_runs.contains(index.id)) {
      storage::RunBuilder builder;
      for (const Batch& changes : segment.changes)
        WriteRowChanges(index.layout, EntriesOf(index, changes).rows, builder);
      storage::RunPtr run = builder.Finish();
      segment.bytes += storage::RunBytes(*run);
      bytes_ += storage::RunBytes(*run);
      segment.index_runs.emplace(index.id, std::move(run));
    }
    committed = committed.With(segment.index_runs.at(index.id));
  }
  return committed;
}

void PendingWrites::Widen(const Layout& layout) {
  for (WriteSegment& segment : segments_) {
    for (Batch& changes : segment.changes) WidenRows(layout, changes);
  }
}

TableWrites PendingWrites::Take() {
  TableWrites writes;
  for (WriteSegment& segment : std::exchange(segments_, {})) {
    std::ranges::move(segment.changes, std::back_inserter(writes.changes));
    writes.runs.push_back(std::move(segment.run));
  }
  bytes_ = 0;
  return writes;
}

}  // namespace freshet
