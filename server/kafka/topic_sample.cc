#include "server/kafka/topic_sample.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "wire/kafka/consumer.h"

namespace freshet {
namespace {

// Of each end of the topic, shared among its partitions.
constexpr int64_t kSampledMessages = 1000;
constexpr size_t kSampledBytes = size_t{16} << 20;
constexpr std::chrono::seconds kSamplingTime{5};

constexpr size_t kSampleFetchBytes = size_t{256} << 10;
constexpr std::chrono::milliseconds kSamplePollTimeout{100};

// Reads up to a quota of messages from each partition.
class SamplePass final : private kafka::FetchHandler {
 public:
  SamplePass(const Offsets& from, const Offsets& end, int64_t quota) {
    partitions_.reserve(end.size());
    for (const auto& [number, end_offset] : end)
      partitions_.push_back({from.at(number), end_offset, quota});
  }

  // Adds to `sample`, and returns where each partition was left.
  Offsets Run(const KafkaOptions& options, const CancelToken& cancel,
              std::vector<SampledMessage>& sample) {
    if (!IsDone()) Fetch(options, cancel);
    Offsets reached;
    for (int32_t number = 0; std::cmp_less(number, partitions_.size()); ++number) {
      reached[number] = partitions_[number].next_offset;
      std::ranges::move(partitions_[number].messages, std::back_inserter(sample));
    }
    return reached;
  }

  bool IsDone() const {
    return bytes_ >= kSampledBytes || std::ranges::all_of(partitions_, &Share::is_done);
  }

 private:
  struct Share {
    bool is_done() const { return quota == 0 || next_offset >= end_offset; }

    int64_t next_offset;
    int64_t end_offset;
    int64_t quota;
    std::vector<SampledMessage> messages;
  };

  void Fetch(const KafkaOptions& options, const CancelToken& cancel) {
    const auto deadline = std::chrono::steady_clock::now() + kSamplingTime;
    kafka::Consumer consumer(options.topic, options.properties, kSampleFetchBytes);
    for (const Share& share : partitions_) consumer.StartNextPartition(share.next_offset);
    while (!IsDone() && std::chrono::steady_clock::now() < deadline) {
      cancel.ThrowIfCancelled();
      // Otherwise a long partition would keep the others waiting.
      for (int32_t number = 0; number < consumer.partitions(); ++number) {
        if (partitions_[number].is_done()) consumer.StopPartition(number);
      }
      consumer.Poll(kSamplePollTimeout, *this);
    }
  }

  void OnRecord(const kafka::Record& record) override {
    Share& share = partitions_[record.partition];
    if (share.is_done() || bytes_ >= kSampledBytes) return;
    share.next_offset = record.offset + 1;
    if (record.value.empty()) return;
    --share.quota;
    const std::optional<std::string_view> key = record.Key();
    bytes_ += record.value.size() + (key ? key->size() : 0);
    share.messages.push_back({std::optional<std::string>(key), std::string(record.value)});
  }

  void OnPosition(int32_t partition, int64_t next_offset) override {
    Share& share = partitions_[partition];
    if (!share.is_done()) share.next_offset = std::max(share.next_offset, next_offset);
  }

  // A sample can do without a partition that cannot be read.
  void OnError(const kafka::FetchError& error) override {
    const bool started = error.partition >= 0 && std::cmp_less(error.partition, partitions_.size());
    if (started && error.kind != kafka::FetchError::Kind::kRetried)
      partitions_[error.partition].quota = 0;
  }

  std::vector<Share> partitions_;
  size_t bytes_ = 0;
};

}  // namespace

std::vector<SampledMessage> SampleTopic(const KafkaOptions& options, const OffsetRange& range,
                                        const CancelToken& cancel) {
  const int64_t quota = 1 + (kSampledMessages - 1) / std::max<int64_t>(std::ssize(range.end), 1);
  std::vector<SampledMessage> sample;
  SamplePass oldest(range.first, range.end, quota);
  Offsets from = oldest.Run(options, cancel, sample);
  for (auto& [partition, offset] : from) offset = std::max(offset, range.end.at(partition) - quota);
  SamplePass(from, range.end, quota).Run(options, cancel, sample);
  if (!sample.empty()) return sample;

  if (!oldest.IsDone()) {
    throw SqlError(SqlState::kConnectionFailure,
                   fmt::format("could not read a sample of Kafka topic \"{}\" at \"{}\" in time",
                               options.topic, options.brokers));
  }
  throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                 fmt::format("cannot infer columns: Kafka topic \"{}\" is empty", options.topic))
      .WithHint("Write a message to the topic first, or list the columns.");
}

}  // namespace freshet
