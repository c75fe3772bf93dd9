// Reads a relation in any arrangement.
#include <algorithm>
#include <utility>

#include "sql/query/keyed_rows.h"
#include "sql/query/row_buffer.h"
#include "sql/query/streams.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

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
    return decoder.Finish(scan_);
  }

 private:
  const Scan& scan_;
  storage::KeyspaceView rows_;
  std::optional<std::string> key_;  // Nothing when there is no more to read.
};

class BagScan final : public BatchStream {
 public:
  BagScan(const Scan& scan, storage::Cursor cursor) : scan_(scan), cursor_(std::move(cursor)) {}

  std::optional<Batch> Next() override {
    while (!ended_ && !decoder_.full()) {
      ended_ = !cursor_.Next();
      if (!ended_) decoder_.Add(cursor_.value());
    }
    if (decoder_.empty()) return std::nullopt;
    return decoder_.Finish(scan_);
  }

 private:
  const Scan& scan_;
  storage::Cursor cursor_;
  BagDecoder decoder_;
  bool ended_ = false;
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

StreamPtr OpenBags(const Scan& scan, const QueryContext& context) {
  storage::KeyspaceView rows = context.stored_rows(scan.relation);
  std::optional<std::string> prefix = EncodeKeyPrefix(scan, context.eval);
  if (!prefix || HasWholeKey(scan))
    return std::make_unique<KeyLookup>(scan, std::move(rows), std::move(prefix));
  return std::make_unique<BagScan>(scan, rows.ScanPrefix(*prefix));
}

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

}  // namespace freshet
