#include "server/coordinator/paced_reader.h"

#include <utility>

namespace freshet {
namespace {

constexpr size_t kTurnRows = 8 * kBatchRows;

}  // namespace

PacedReader::PacedReader(std::unique_ptr<SourceReader> reader, bool has_watermark,
                         MemoryBudget& budget, size_t room_bytes)
    : reader_(std::move(reader)),
      has_watermark_(has_watermark),
      room_bytes_(room_bytes),
      waiting_memory_(budget, MemoryUse::kSources) {}

void PacedReader::HoldBack(std::set<int32_t> partitions_ahead, bool takes_turns) {
  turn_rows_ = takes_turns ? kTurnRows : SIZE_MAX;
  ahead_ = std::move(partitions_ahead);
  PauseFetching();
}

void PacedReader::PauseFetching() {
  const bool is_crowded = waiting_memory_.bytes() >= room_bytes_ / 4;
  for (const auto& [number, partition] : partitions_) {
    if (partition.waiting.empty()) {
      paused_.erase(number);
    } else if (is_crowded && ahead_.contains(number)) {
      paused_.insert(number);
    }
  }
  reader_->Pause(paused_);
}

bool PacedReader::MayGive(int32_t number, const Partition& partition) const {
  if (partition.waiting.empty()) return false;
  return waiting_memory_.bytes() >= room_bytes_ ||
         (!ahead_.contains(number) && partition.taken_rows < turn_rows_);
}

SourceChunk PacedReader::Give(Partition& partition) {
  waiting_memory_.Resize(waiting_memory_.bytes() - partition.waiting.front().bytes());
  SourceChunk chunk = std::move(partition.waiting.front());
  partition.waiting.pop_front();
  partition.taken_rows += chunk.rows.size();
  has_ended_turn_ = has_ended_turn_ || partition.taken_rows >= turn_rows_;
  return chunk;
}

std::optional<SourceChunk> PacedReader::TryTake() {
  if (!has_watermark_) return reader_->TryTake();
  for (auto& [number, partition] : partitions_) {
    if (MayGive(number, partition)) return Give(partition);
  }
  while (!has_ended_turn_) {
    std::optional<SourceChunk> chunk = reader_->TryTake();
    if (!chunk) break;
    const int32_t number = chunk->partition;
    Partition& partition = partitions_[number];
    waiting_memory_.Resize(waiting_memory_.bytes() + chunk->bytes());
    partition.waiting.push_back(std::move(*chunk));
    if (MayGive(number, partition)) return Give(partition);
  }
  return std::nullopt;
}

void PacedReader::EndEpoch() {
  for (auto& [number, partition] : partitions_) partition.taken_rows = 0;
  has_ended_turn_ = false;
}

}  // namespace freshet
