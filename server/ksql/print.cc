#include "server/ksql/print.h"

#include <fmt/core.h>

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "server/kafka/topic_probe.h"
#include "server/ksql/objects.h"
#include "server/ksql/shown_payloads.h"
#include "server/ksql/topics.h"
#include "wire/kafka/consumer.h"

namespace freshet {
namespace {

constexpr std::chrono::seconds kPrintPatience{10};
constexpr std::chrono::milliseconds kPrintWait{100};
constexpr size_t kPrintFetchBytes = size_t{256} << 10;

// Gathers the rows of one poll.
class PrintedRecords final : public kafka::FetchHandler {
 public:
  PrintedRecords(const ast::KsqlPrint& print, const StatementContext& context)
      : payloads_(DefaultCluster(context.services).registry_url, context.cancel),
        interval_(print.interval),
        left_(print.limit.value_or(INT64_MAX)) {}

  bool is_done() const { return left_ == 0; }

  Batch Take() {
    std::vector<int64_t> weights(times_.size(), 1);
    return {{times_.Finish(), keys_.Finish(), values_.Finish(), partitions_.Finish(),
             offsets_.Finish()},
            std::move(weights)};
  }

  void OnRecord(const kafka::Record& record) override {
    if (is_done() || seen_++ % interval_ != 0) return;
    --left_;
    int64_t micros = 0;
    const std::optional<int64_t> millis = record.TimestampMillis();
    if (millis && *millis >= 0 && !__builtin_mul_overflow(*millis, 1000, &micros)) {
      times_.Append(Timestamp{micros + kUnixEpochMicros});
    } else {
      times_.AppendNull();
    }
    AddBytes(record.Key(), keys_);
    AddBytes(record.tombstone ? std::nullopt : std::optional(record.value), values_);
    partitions_.Append(record.partition);
    offsets_.Append(record.offset);
  }

  void OnPosition(int32_t /*partition*/, int64_t /*next_offset*/) override {}

  void OnError(const kafka::FetchError& error) override {
    if (error.kind == kafka::FetchError::Kind::kRetried) return;
    throw SqlError(SqlState::kConnectionFailure,
                   fmt::format("could not read partition {}: {}", error.partition, error.cause));
  }

 private:
  void AddBytes(std::optional<std::string_view> bytes, ColumnBuilder& out) {
    if (!bytes) return out.AppendNull();
    out.Append(out.arena().Copy(payloads_.Show(*bytes)));
  }

  ShownPayloads payloads_;
  int64_t interval_;
  int64_t left_;
  int64_t seen_ = 0;
  ColumnBuilder times_{TypeId::kTimestamp};
  ColumnBuilder keys_{TypeId::kText};
  ColumnBuilder values_{TypeId::kText};
  ColumnBuilder partitions_{TypeId::kInt32};
  ColumnBuilder offsets_{TypeId::kInt64};
};

// A consumer stays on one thread, and a session does not. This one polls again only when its last
// batch has been taken.
class PrintedRows final : public BatchStream {
 public:
  PrintedRows(const ast::KsqlPrint& print, KafkaOptions options, Offsets start,
              const StatementContext& context)
      : records_(print, context),
        options_(std::move(options)),
        start_(std::move(start)),
        cancel_(context.cancel),
        output_(context.output),
        thread_([this](const std::stop_token& stop) { Run(stop); }) {}

  std::optional<Batch> Next() override {
    output_.Send();  // The rows so far must not wait for more.
    cancel_.ThrowIfCancelled();
    std::unique_lock guard(mutex_);
    changed_.wait_for(guard, kPrintWait, [this] { return !batch_.empty() || has_ended_; });
    if (batch_.empty() && failure_) std::rethrow_exception(failure_);
    if (batch_.empty() && has_ended_) return std::nullopt;
    changed_.notify_all();
    return std::exchange(batch_, {});
  }

 private:
  void Run(const std::stop_token& stop) {
    std::exception_ptr failure;
    try {
      Fetch(stop);
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard guard(mutex_);
    failure_ = failure;
    has_ended_ = true;
    changed_.notify_all();
  }

  void Fetch(const std::stop_token& stop) {
    kafka::Consumer consumer(options_.topic, options_.properties, kPrintFetchBytes);
    for (const auto& [partition, offset] : start_) consumer.StartNextPartition(offset);
    while (!records_.is_done() && !stop.stop_requested()) {
      consumer.Poll(kPrintWait, records_);
      std::unique_lock guard(mutex_);
      batch_ = records_.Take();
      changed_.notify_all();
      changed_.wait(guard, stop, [this] { return batch_.empty(); });
    }
  }

  PrintedRecords records_;
  KafkaOptions options_;
  Offsets start_;
  const CancelToken& cancel_;
  ClientOutput& output_;

  std::mutex mutex_;  // Guards the next three.
  Batch batch_;
  bool has_ended_ = false;
  std::exception_ptr failure_;
  std::condition_variable_any changed_;
  std::jthread thread_;  // Last, so that it is joined before the rest is destroyed.
};

}  // namespace

StatementResult PrintTopic(const ast::KsqlPrint& print, const StatementContext& context) {
  RequireRightToTopics(*context.view.catalog);
  TopicProbe probe(ParseKafkaClientOptions(TopicOptions(print.topic.text, context.services), {}));
  if (!probe.Exists(kPrintPatience, context.cancel)) {
    throw SqlError(SqlState::kUndefinedObject,
                   fmt::format("Kafka topic \"{}\" does not exist", print.topic.text))
        .WithHint("The names of topics keep their case. SHOW TOPICS lists them.")
        .At(print.topic.position);
  }
  const OffsetRange range = probe.Bounds(kPrintPatience, context.cancel);
  return {.tag = "SELECT",
          .counts_rows = true,
          .more = std::make_unique<PrintedRows>(
              print, probe.options(), print.from_beginning ? range.first : range.end, context)};
}

}  // namespace freshet
