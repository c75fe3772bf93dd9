// Reads a relation in any arrangement.
#include <algorithm>
#include <utility>

#include "sql/query/key_ranges.h"
#include "sql/query/keyed_rows.h"
#include "sql/query/row_buffer.h"
#include "sql/query/shared_rows.h"
#include "sql/query/streams.h"
#include "storage/runtime/check.h"
#include "storage/store/backward_cursor.h"

namespace freshet {
namespace {

// Where a LIMIT may want only a few rows, batches start at this size and grow.
constexpr size_t kFirstOrderedRows = 16;

// Rows are fetched by key this many at a time, since nothing tells beforehand how wide they are.
constexpr size_t kFetchedRows = 256;

// A join whose other side has more rows than this reads the whole relation instead.
constexpr size_t kMaxJoinLookups = 10'000;

// What a stream of bags reads: a relation or its index. All of it outlives the stream.
struct StoredColumns {
  storage::KeyspaceView rows;
  const Layout& layout;
  std::span<const uint32_t> wanted;
};

// The row under one key, if any. A look-up can use filters that a cursor cannot.
class KeyLookup final : public BatchStream {
 public:
  KeyLookup(const Scan& scan, storage::KeyspaceView rows, std::optional<std::string> key)
      : scan_(scan), rows_(std::move(rows)), key_(std::move(key)) {}

  std::optional<Batch> Next() override {
    const std::optional<std::string> key = std::exchange(key_, std::nullopt);
    if (!key) return std::nullopt;
    const std::optional<std::string> bag = rows_.Get(*key);
    if (!bag) return std::nullopt;
    BagDecoder decoder;
    decoder.Add(*bag);
    return decoder.Finish(scan_.layout, scan_.columns);
  }

 private:
  const Scan& scan_;
  storage::KeyspaceView rows_;
  std::optional<std::string> key_;  // Nothing when there is no more to read.
};

// For ranges that are each one whole key.
class KeyListLookup final : public BatchStream {
 public:
  KeyListLookup(StoredColumns stored, std::vector<KeyRange> ranges)
      : stored_(std::move(stored)), ranges_(std::move(ranges)) {}

  std::optional<Batch> Next() override {
    std::vector<std::string_view> keys;
    while (next_ < ranges_.size() && keys.size() < kFetchedRows)
      keys.emplace_back(ranges_[next_++].first);
    if (keys.empty()) return std::nullopt;
    return FetchRows(stored_.rows, keys, stored_.layout, stored_.wanted);
  }

 private:
  StoredColumns stored_;
  std::vector<KeyRange> ranges_;
  size_t next_ = 0;
};

// Moves `cursor`, which it opens at first, to the next key in `range`.
bool Step(std::optional<storage::Cursor>& cursor, const storage::KeyspaceView& rows,
          const KeyRange& range) {
  const auto& [first, last] = range;
  if (!cursor) cursor = first == last ? rows.ScanPrefix(first) : rows.ScanFrom(first);
  return cursor->Next() && (last.empty() || cursor->key().substr(0, last.size()) <= last);
}

bool Step(std::optional<storage::BackwardCursor>& cursor, const storage::KeyspaceView& rows,
          const KeyRange& range) {
  if (!cursor)
    cursor.emplace(rows,
                   storage::KeyRange{range.first, storage::KeyRange::WithPrefix(range.last).end});
  return cursor->Next();
}

template <typename Cursor>
class BagScan final : public BatchStream {
 public:
  BagScan(StoredColumns stored, std::vector<KeyRange> ranges, size_t first_rows, size_t most_rows)
      : stored_(std::move(stored)),
        ranges_(std::move(ranges)),
        batch_rows_(first_rows),
        most_rows_(most_rows) {}

  std::optional<Batch> Next() override {
    while (decoder_.size() < batch_rows_ && !decoder_.full() && Advance())
      decoder_.Add(cursor_->value());
    if (decoder_.empty()) return std::nullopt;
    batch_rows_ = std::min(2 * batch_rows_, most_rows_);
    return decoder_.Finish(stored_.layout, stored_.wanted);
  }

 private:
  bool Advance() {
    for (; current_ < ranges_.size(); ++current_) {
      if (Step(cursor_, stored_.rows, ranges_[current_])) return true;
      cursor_.reset();
    }
    return false;
  }

  StoredColumns stored_;
  std::vector<KeyRange> ranges_;
  size_t current_ = 0;
  std::optional<Cursor> cursor_;  // In the current range.
  BagDecoder decoder_;
  size_t batch_rows_;
  size_t most_rows_;
};

// Turns the keys that an index gives into their rows.
class RowFetcher final : public BatchStream {
 public:
  RowFetcher(StoredColumns stored, StreamPtr keys)
      : stored_(std::move(stored)), keys_(std::move(keys)) {}

  std::optional<Batch> Next() override {
    const std::optional<Batch> found = keys_->Next();
    if (!found) return std::nullopt;
    const ByteRows encoded = EncodeKeys(found->columns, found->size());
    std::vector<std::string_view> keys(found->size());
    for (size_t row = 0; row < keys.size(); ++row) keys[row] = encoded[row];
    return FetchRows(stored_.rows, keys, stored_.layout, stored_.wanted);
  }

 private:
  StoredColumns stored_;
  StreamPtr keys_;
};

class ChunkScan final : public BatchStream {
 public:
  ChunkScan(const Scan& scan, storage::Cursor cursor) : scan_(scan), cursor_(std::move(cursor)) {}

  std::optional<Batch> Next() override {
    ended_ = ended_ || !cursor_.Next();
    if (ended_) return std::nullopt;
    return DecodeChunk(cursor_.value(), scan_.layout.types, scan_.columns);
  }

 private:
  const Scan& scan_;
  storage::Cursor cursor_;
  bool ended_ = false;
};

// Gives a row of weight n as n rows, and leaves out those whose weight is not positive.
class WeightExpander final : public BatchStream {
 public:
  explicit WeightExpander(StreamPtr input) : input_(std::move(input)) {}

  std::optional<Batch> Next() override {
    if (next_row_ < weighted_.size()) return NextCopies();
    std::optional<Batch> batch = input_->Next();
    if (!batch || std::ranges::all_of(batch->weights, [](int64_t weight) { return weight == 1; }))
      return batch;
    weighted_ = std::move(*batch);
    next_row_ = 0;
    batch_rows_ = RowsPerBatch(MeanRowBytes(weighted_));
    return NextCopies();
  }

 private:
  Batch NextCopies() {
    std::vector<uint32_t> rows;
    while (next_row_ < weighted_.size() && rows.size() < batch_rows_) {
      int64_t& remaining = weighted_.weights[next_row_];
      const auto room = static_cast<int64_t>(batch_rows_ - rows.size());
      const int64_t copies = std::clamp<int64_t>(remaining, 0, room);
      rows.insert(rows.end(), static_cast<size_t>(copies), next_row_);
      remaining -= copies;
      if (remaining <= 0) ++next_row_;
    }
    return BatchOf(weighted_.Take(rows).columns, rows.size());
  }

  StreamPtr input_;
  Batch weighted_;  // Its weights count the copies that are yet to come.
  uint32_t next_row_ = 0;
  size_t batch_rows_ = 0;
};

StoredColumns OwnColumns(const Scan& scan, const QueryContext& context) {
  return {context.stored_rows(scan.relation), scan.layout, scan.columns};
}

StreamPtr ScanRanges(const Scan& scan, StoredColumns stored, std::vector<KeyRange> ranges) {
  const size_t most_rows = scan.index ? kFetchedRows : kBatchRows;
  const size_t first_rows = scan.search.ordered ? kFirstOrderedRows : most_rows;
  if (scan.search.backward) {
    return std::make_unique<BagScan<storage::BackwardCursor>>(std::move(stored), std::move(ranges),
                                                              first_rows, most_rows);
  }
  return std::make_unique<BagScan<storage::Cursor>>(std::move(stored), std::move(ranges),
                                                    first_rows, most_rows);
}

StreamPtr OpenRanges(const Scan& scan, std::vector<KeyRange> ranges, const QueryContext& context) {
  const KeySearch& search = scan.search;
  if (search.backward) std::ranges::reverse(ranges);
  if (scan.index) {
    const IndexPath& index = *scan.index;
    StoredColumns keys{context.stored_rows(index.relation), index.layout, index.parent_key};
    return std::make_unique<RowFetcher>(OwnColumns(scan, context),
                                        ScanRanges(scan, std::move(keys), std::move(ranges)));
  }
  const bool has_choices = !search.choices.empty() || search.choices_from;
  if (has_choices && scan.key_prefix.size() + 1 == scan.layout.key.size())
    return std::make_unique<KeyListLookup>(OwnColumns(scan, context), std::move(ranges));
  return ScanRanges(scan, OwnColumns(scan, context), std::move(ranges));
}

StreamPtr OpenBags(const Scan& scan, const QueryContext& context) {
  if (!HasWholeKey(scan)) return OpenRanges(scan, KeyRangesOf(scan, context.eval), context);
  return std::make_unique<KeyLookup>(scan, context.stored_rows(scan.relation),
                                     EncodeKeyPrefix(scan, context.eval));
}

// Reads the rows whose keys the other side of a join has, or all of them if that side is large.
class JoinLookup final : public BatchStream {
 public:
  JoinLookup(const Scan& scan, std::shared_ptr<SharedRows> other_side, const QueryContext& context)
      : scan_(scan), other_side_(std::move(other_side)), context_(context) {}

  std::optional<Batch> Next() override {
    if (!rows_) rows_ = Open();
    return rows_->Next();
  }

 private:
  StreamPtr Open() const {
    std::vector<Column> choices;
    size_t count = 0;
    while (const Batch* batch = other_side_->BatchAt(choices.size())) {
      count += batch->size();
      if (count > kMaxJoinLookups) {
        return std::make_unique<BagScan<storage::Cursor>>(
            OwnColumns(scan_, context_), std::vector<KeyRange>(1), kBatchRows, kBatchRows);
      }
      choices.push_back(batch->columns[scan_.search.choices_column]);
    }
    return OpenRanges(scan_, KeyRangesOf(scan_, choices, context_.eval), context_);
  }

  const Scan& scan_;
  std::shared_ptr<SharedRows> other_side_;
  const QueryContext& context_;
  StreamPtr rows_;
};

StreamPtr OpenWeighted(const Scan& scan, const QueryContext& context) {
  switch (scan.layout.arrangement) {
    case Arrangement::kKeyed:
    case Arrangement::kHashed:
      return OpenBags(scan, context);
    case Arrangement::kChunks:
      return std::make_unique<ChunkScan>(scan, context.stored_rows(scan.relation).ScanPrefix(""));
    case Arrangement::kSource:
    case Arrangement::kSystem:
      return context.open_unstored(scan);
  }
  FRESHET_FAIL("relation {} has no known arrangement", scan.name);
}

}  // namespace

StreamPtr OpenScan(const Scan& scan, const QueryContext& context) {
  return std::make_unique<WeightExpander>(OpenWeighted(scan, context));
}

StreamPtr OpenJoinLookup(const Scan& scan, std::shared_ptr<SharedRows> other_side,
                         const QueryContext& context) {
  return std::make_unique<WeightExpander>(
      std::make_unique<JoinLookup>(scan, std::move(other_side), context));
}

}  // namespace freshet
