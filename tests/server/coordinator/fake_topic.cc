#include "tests/server/coordinator/fake_topic.h"

#include <algorithm>
#include <array>
#include <utility>

namespace freshet {

// Gives a few records at a time, and often nothing, so that readers overtake each other.
class FakeTopic::Reader final : public SourceReader {
 public:
  Reader(FakeTopic& topic, Offsets from, std::vector<uint32_t> columns)
      : topic_(topic), next_(std::move(from)), columns_(std::move(columns)) {
    ++topic_.open_readers_;
  }
  ~Reader() override { --topic_.open_readers_; }

  std::optional<SourceChunk> TryTake() override {
    if (topic_.failure_) std::rethrow_exception(topic_.failure_);
    if (++calls_ % 4 == 0) return std::nullopt;
    for (int32_t i = 0; i < kPartitions; ++i) {
      const int32_t partition = (calls_ + i) % kPartitions;
      const int64_t first = next_[partition];
      const int64_t end =
          std::min(first + 1 + calls_ % 23, std::ssize(topic_.partitions_[partition]));
      if (first == end) continue;
      next_[partition] = end;
      return topic_.Read(partition, first, end, columns_);
    }
    return std::nullopt;
  }

  std::string Outage() const override { return {}; }
  void ReportDurable(const Offsets& /*offsets*/) override {}

 private:
  FakeTopic& topic_;
  Offsets next_;
  std::vector<uint32_t> columns_;
  int32_t calls_ = 0;
};

void FakeTopic::Send(int32_t partition, int64_t k, std::optional<int64_t> v, Timestamp at) {
  partitions_[partition].push_back({k, v, at});
}

SourceChunk FakeTopic::Read(int32_t partition, int64_t first, int64_t end,
                            const std::vector<uint32_t>& columns) const {
  SourceChunk chunk{.partition = partition,
                    .next_offset = end,
                    .backlog = end < std::ssize(partitions_[partition])};
  for (int64_t offset = first; offset < end; ++offset) chunk.offsets.push_back(offset);
  chunk.rows.weights.assign(chunk.offsets.size(), 1);
  for (uint32_t place = 0; place < columns.size(); ++place) {
    ColumnBuilder column(columns[place] == 2 ? TypeId::kTimestamp : TypeId::kInt64);
    for (const int64_t offset : chunk.offsets) {
      const Record& record = partitions_[partition][offset];
      if (columns[place] == 1 && !record.v) {
        chunk.misfits.push_back({static_cast<uint32_t>(column.size()), place});
        chunk.bad_records.push_back({offset, "v is no number", "{}"});
      }
      column.Append(
          std::array{record.k, record.v.value_or(0), record.at.micros}.at(columns[place]));
    }
    chunk.rows.columns.push_back(column.Finish());
  }
  return chunk;
}

OffsetRange FakeTopic::Bounds(const Relation& /*source*/, const CancelToken& /*cancel*/) {
  OffsetRange range;
  for (int32_t partition = 0; partition < kPartitions; ++partition)
    range.end[partition] = std::ssize(partitions_[partition]);
  return range;
}

std::unique_ptr<SourceReader> FakeTopic::Open(const RelationPtr& /*source*/, const Offsets& from,
                                              const std::vector<uint32_t>& columns,
                                              std::function<void()> /*ready*/) {
  return std::make_unique<Reader>(*this, from, columns);
}

}  // namespace freshet
