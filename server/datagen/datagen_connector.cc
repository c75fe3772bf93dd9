#include "server/datagen/datagen_connector.h"

#include <pthread.h>

#include <algorithm>
#include <random>
#include <thread>
#include <utility>

#include "server/connectors/bounded.h"
#include "server/connectors/options.h"
#include "server/connectors/reader_queue.h"
#include "server/datagen/row_generator.h"
#include "server/messages/chunk_builder.h"
#include "server/messages/describe.h"
#include "sql/types/wall_time.h"

namespace freshet {
namespace {

// In `feed.found`.
constexpr const char* kSeed = "seed";
constexpr const char* kFirstRowTime = "first_row_time";

constexpr std::chrono::milliseconds kGenerationPause{50};

// When each row is due.
struct Schedule {
  explicit Schedule(const Relation& source)
      : rows(source),
        seed(std::stoull(source.feed.found.at(kSeed))),
        first_time(std::stoll(source.feed.found.at(kFirstRowTime))) {}

  Timestamp TimeOf(int64_t row) const {
    return {first_time +
            static_cast<int64_t>(Int128{row} * kMicrosPerSecond / rows.rows_per_second())};
  }

  int64_t RowsDue() const {
    const Int128 passed = std::max<int64_t>(WallTime(SystemClock()).micros - first_time, 0);
    const auto due = static_cast<int64_t>(passed * rows.rows_per_second() / kMicrosPerSecond);
    return std::min(due, rows.row_count().value_or(due));
  }

  RowGenerator rows;
  uint64_t seed;
  int64_t first_time;
};

class DatagenReader final : public SourceReader {
 public:
  DatagenReader(const Relation& source, int64_t first, const std::vector<uint32_t>& columns,
                MemoryBudget& budget, std::function<void()> ready)
      : schedule_(source),
        builder_(source, columns),
        next_(first),
        queue_(budget, QueueBytes(budget), std::move(ready)),
        thread_([this](const std::stop_token& stop) {
          pthread_setname_np(pthread_self(), "datagen");
          try {
            Generate(stop);
          } catch (...) {
            queue_.Fail(std::current_exception());
          }
        }) {}

  ~DatagenReader() override { queue_.Close(); }

  std::optional<SourceChunk> TryTake() override { return queue_.TryTake(); }
  std::string Outage() const override { return {}; }
  void ReportDurable(const Offsets& /*offsets*/) override {}

 private:
  void Generate(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    HandOver(schedule_.RowsDue());
    while (!stop.stop_requested() && next_ != schedule_.rows.row_count()) {
      if (const int64_t due = schedule_.RowsDue(); next_ < due) {
        HandOver(due);
        if (next_ < due) continue;
      }
      std::condition_variable_any().wait_for(lock, stop, kGenerationPause, [] { return false; });
    }
  }

  void HandOver(int64_t due) {
    for (; next_ < due && !builder_.full(); ++next_) {
      message_.clear();
      schedule_.rows.Append(schedule_.seed, next_, schedule_.TimeOf(next_), message_);
      builder_.Add({.offset = next_, .value = message_});
    }
    SourceChunk chunk = builder_.Finish();
    chunk.next_offset = next_;
    chunk.end_offset = schedule_.rows.row_count().value_or(std::max(due, next_));
    chunk.backlog = next_ < due;
    queue_.Push(std::move(chunk));
  }

  const Schedule schedule_;
  ChunkBuilder builder_;
  std::string message_;
  int64_t next_;
  ReaderQueue<SourceChunk> queue_;
  std::jthread thread_;
};

}  // namespace

UpstreamShape DatagenConnector::Describe(const Relation& /*source*/,
                                         const CancelToken& /*cancel*/) {
  throw SqlError(SqlState::kIndeterminateDatatype, "datagen has no columns of its own")
      .WithHint("List the columns in place of *.");
}

// The first second's rows are due at once, so that a query has something to show.
void DatagenConnector::Prepare(Relation& source, const CancelToken& /*cancel*/) {
  if (source.feed.format != MessageFormat::kPlain || source.feed.encoding != MessageEncoding::kJson)
    throw InvalidOption("datagen needs FORMAT PLAIN ENCODE JSON");
  if (RowGenerator(source).row_count()) source.feed.found[kBoundedMark] = "true";
  CheckMessageColumns(source);
  source.start = {{0, 0}};
  source.feed.found[kSeed] = std::to_string(std::random_device()());
  source.feed.found[kFirstRowTime] =
      std::to_string(WallTime(SystemClock()).micros - kMicrosPerSecond);
}

OffsetRange DatagenConnector::Bounds(const Relation& source, const CancelToken& /*cancel*/) {
  const Schedule schedule(source);
  return {source.start, {{0, schedule.rows.row_count().value_or(schedule.RowsDue())}}};
}

std::unique_ptr<SourceReader> DatagenConnector::Open(const RelationPtr& source, const Offsets& from,
                                                     const std::vector<uint32_t>& columns,
                                                     std::function<void()> ready) {
  return std::make_unique<DatagenReader>(*source, from.contains(0) ? from.at(0) : 0, columns,
                                         budget_, std::move(ready));
}

}  // namespace freshet
