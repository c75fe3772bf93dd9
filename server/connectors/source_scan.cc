#include "server/connectors/source_scan.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace freshet {
namespace {

using std::chrono::steady_clock;

constexpr std::chrono::milliseconds kCancelCheckInterval{100};
constexpr std::chrono::seconds kOutagePatience{10};

// The rows of `chunk` that come before `end` and have no misfit.
Batch GoodRows(SourceChunk chunk, int64_t end) {
  const auto count =
      static_cast<uint32_t>(std::ranges::lower_bound(chunk.offsets, end) - chunk.offsets.begin());
  if (count == chunk.rows.size() && chunk.misfits.empty()) return std::move(chunk.rows);
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < count; ++row) {
    if (!std::ranges::binary_search(chunk.misfits, row, {}, &Misfit::row)) rows.push_back(row);
  }
  return chunk.rows.Take(rows);
}

class SourceScan final : public BatchStream {
 public:
  SourceScan(SourceConnector& connector, RelationPtr source, const Scan& scan,
             const CancelToken& cancel, std::function<void(std::string)> warn, bool may_quote)
      : source_(std::move(source)), cancel_(cancel), warn_(std::move(warn)), may_quote_(may_quote) {
    const OffsetRange range = connector.Bounds(*source_, cancel);
    Offsets from = range.first;
    for (const auto& [partition, start] : source_->start)
      from[partition] = std::max(from[partition], start);
    for (const auto& [partition, end] : range.end) {
      // A start beyond the end is for the reader to report.
      if (from[partition] != end) unfinished_[partition] = std::max(from[partition] + 1, end);
    }
    if (!unfinished_.empty())
      reader_ = connector.Open(source_, from, scan.columns, [this] { Wake(); });
  }

  std::optional<Batch> Next() override {
    while (!unfinished_.empty()) {
      SourceChunk chunk = AwaitChunk();
      const auto found = unfinished_.find(chunk.partition);
      if (found == unfinished_.end()) continue;
      const int64_t end = found->second;
      if (chunk.next_offset >= end) unfinished_.erase(found);
      CountBadRecords(chunk, end);
      if (!chunk.rows.empty()) return GoodRows(std::move(chunk), end);
    }
    reader_.reset();
    WarnOfBadRecords();
    return std::nullopt;
  }

 private:
  void Wake() {
    const std::lock_guard lock(mutex_);
    ready_ = true;
    woken_.notify_one();
  }

  SourceChunk AwaitChunk() {
    steady_clock::time_point reachable_at = steady_clock::now();
    while (true) {
      cancel_.ThrowIfCancelled();
      if (std::optional<SourceChunk> chunk = reader_->TryTake()) return std::move(*chunk);

      std::string outage = reader_->Outage();
      if (outage.empty()) reachable_at = steady_clock::now();
      if (steady_clock::now() - reachable_at > kOutagePatience)
        throw SqlError(SqlState::kConnectionFailure, std::move(outage));

      std::unique_lock lock(mutex_);
      woken_.wait_for(lock, kCancelCheckInterval, [&] { return std::exchange(ready_, false); });
    }
  }

  void CountBadRecords(const SourceChunk& chunk, int64_t end) {
    for (const BadRecord& bad : chunk.bad_records) {
      if (bad.offset >= end) break;
      if (bad.is_forgiven) continue;
      if (bad_records_++ > 0 || !may_quote_) continue;
      example_ =
          fmt::format(" (partition {}, offset {}: {})", chunk.partition, bad.offset, bad.message);
    }
  }

  void WarnOfBadRecords() {
    if (bad_records_ == 0) return;
    warn_(fmt::format("left out {} bad record{} of source \"{}\"{}", bad_records_,
                      bad_records_ == 1 ? "" : "s", source_->name, example_));
    bad_records_ = 0;
  }

  RelationPtr source_;
  const CancelToken& cancel_;
  std::function<void(std::string)> warn_;
  bool may_quote_;
  Offsets unfinished_;  // The ends that are yet to be reached.
  int64_t bad_records_ = 0;
  std::string example_;

  std::mutex mutex_;  // Guards ready_.
  std::condition_variable woken_;
  bool ready_ = false;
  std::unique_ptr<SourceReader> reader_;  // Last, since it calls Wake until it is destroyed.
};

}  // namespace

std::unique_ptr<BatchStream> OpenSourceScan(SourceConnector& connector, RelationPtr source,
                                            const Scan& scan, const CancelToken& cancel,
                                            std::function<void(std::string)> warn, bool may_quote) {
  return std::make_unique<SourceScan>(connector, std::move(source), scan, cancel, std::move(warn),
                                      may_quote);
}

}  // namespace freshet
