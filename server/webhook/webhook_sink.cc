#include "server/webhook/webhook_sink.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <array>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "server/webhook/webhook_poster.h"
#include "wire/formats/json_encoder.h"

namespace freshet {
namespace {

constexpr size_t kFullRequestBytes = size_t{1} << 20;

using ChangeId = std::array<char, 32>;  // Hexadecimal digits.

ChangeId DigestOf(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  ChangeId id{};
  fmt::format_to(id.data(), "{:016x}{:016x}", hash.high64, hash.low64);
  return id;
}

std::string_view TextOfId(const ChangeId& id) { return {id.data(), id.size()}; }

JsonEncoder EncoderOfSink(const Relation& sink) {
  std::vector<MessageField> fields;
  fields.reserve(sink.columns.size());
  for (const ColumnDefinition& column : sink.columns) fields.push_back({column.name, column.type});
  return JsonEncoder(fields);
}

// Names each change by its sink, its transaction, its version, its text and a count that tells
// equal ones apart. An append-only log is read in one order, so that count is the change's place. A
// net change's order depends on the memory at hand, but its equal rows always come together.
class ChangeIds {
 public:
  explicit ChangeIds(const Relation& sink)
      : token_(sink.feed.found.at(kSinkToken)), keeps_order_(sink.layout.append_only) {}

  void Begin(Epoch position) {
    position_ = position;
    count_ = 0;
  }

  ChangeId Next(Epoch version, std::string_view text) {
    const ChangeId content = DigestOf(text);
    const bool is_repeat = version == last_version_ && content == last_content_;
    count_ = keeps_order_ || is_repeat ? count_ + 1 : 0;
    last_version_ = version;
    last_content_ = content;
    parts_.clear();
    fmt::format_to(std::back_inserter(parts_), "{} {} {} {} {}", token_, position_, version,
                   TextOfId(content), count_);
    return DigestOf(parts_);
  }

 private:
  std::string token_;
  bool keeps_order_;
  Epoch position_ = 0;
  Epoch last_version_ = 0;
  ChangeId last_content_{};
  uint64_t count_ = 0;
  std::string parts_;  // Kept only to reuse its memory.
};

class WebhookWriter final : public SinkWriter {
 public:
  WebhookWriter(const Relation& sink, const WebhookOptions& options, const CancelToken& cancel)
      : batch_size_(options.batch_size),
        sends_bare_rows_(options.sends_bare_rows),
        encoder_(EncoderOfSink(sink)),
        ids_(sink),
        poster_(options, cancel) {}

  std::optional<Epoch> StoredPosition() override { return std::nullopt; }

  void Begin(Epoch position, Outages& outages) override {
    ids_.Begin(position);
    outages_ = &outages;
  }

  void Write(const SinkBatch& batch, Refusals& refusals) override {
    batches_.push_back(batch.rows);
    for (size_t row = 0; row < batch.rows.size(); ++row) {
      if (batch.changes[row] == RowChange::kBefore) continue;
      Gather(batch, row);
      if (gathered_.size() < batch_size_ && texts_.size() < kFullRequestBytes) continue;
      SendGathered(refusals);
      batches_.erase(batches_.begin(), batches_.end() - 1);
    }
  }

  void Finish(Refusals& refusals) override {
    SendGathered(refusals);
    batches_.clear();
  }

  uint64_t Commit(Epoch /*position*/) override { return std::exchange(sent_bytes_, 0); }

 private:
  struct Change {
    ChangeId id;
    size_t begin;  // In `texts_`.
    size_t end;
    size_t batch;  // In `batches_`.
    size_t row;
  };

  void Gather(const SinkBatch& batch, size_t row) {
    const size_t begin = texts_.size();
    if (sends_bare_rows_) {
      encoder_.Encode(batch.rows, row, texts_);
    } else {
      AppendMembers(batch, row);
    }
    const ChangeId id = ids_.Next(batch.version, std::string_view(texts_).substr(begin));
    gathered_.push_back({id, begin, texts_.size(), batches_.size() - 1, row});
  }

  // Those of a change's object that follow its id.
  void AppendMembers(const SinkBatch& batch, size_t row) {
    fmt::format_to(std::back_inserter(texts_), R"("timestamp":{},)", TimestampOf(batch.version));
    const RowChange change = batch.changes[row];
    if (change == RowChange::kDelete) {
      texts_ += R"("op":"delete","before":)";
      encoder_.Encode(batch.rows, row, texts_);
      texts_ += R"(,"after":null)";
      return;
    }
    if (change == RowChange::kAfter) {
      texts_ += R"("op":"update","before":)";
      encoder_.Encode(batch.rows, row - 1, texts_);
    } else {
      texts_ += R"("op":"insert","before":null)";
    }
    texts_ += R"(,"after":)";
    encoder_.Encode(batch.rows, row, texts_);
  }

  void SendGathered(Refusals& refusals) {
    if (!gathered_.empty()) Send(gathered_, refusals);
    gathered_.clear();
    texts_.clear();
  }

  // What is rejected is sent again in halves, down to the changes that are to blame.
  void Send(std::span<const Change> changes, Refusals& refusals) {
    ComposeBody(changes);
    const std::optional<std::string> rejection =
        poster_.Post(body_, TextOfId(KeyOf(changes)), *outages_);
    if (!rejection) {
      sent_bytes_ += body_.size();
    } else if (changes.size() == 1) {
      refusals.Add(batches_[changes[0].batch], changes[0].row, *rejection);
    } else {
      Send(changes.first(changes.size() / 2), refusals);
      Send(changes.subspan(changes.size() / 2), refusals);
    }
  }

  ChangeId KeyOf(std::span<const Change> changes) const {
    return changes.size() == 1 ? changes[0].id : DigestOf(body_);
  }

  void ComposeBody(std::span<const Change> changes) {
    if (sends_bare_rows_) {
      body_ = TextOf(changes[0]);
      return;
    }
    body_ = R"({"changes":[)";
    for (const Change& change : changes) {
      fmt::format_to(std::back_inserter(body_), R"({{"id":"{}",{}}},)", TextOfId(change.id),
                     TextOf(change));
    }
    body_.back() = ']';
    body_ += '}';
  }

  std::string_view TextOf(const Change& change) const {
    return std::string_view(texts_).substr(change.begin, change.end - change.begin);
  }

  size_t batch_size_;
  bool sends_bare_rows_;
  JsonEncoder encoder_;
  ChangeIds ids_;
  WebhookPoster poster_;
  Outages* outages_ = nullptr;
  uint64_t sent_bytes_ = 0;

  // Of the request that is being gathered.
  std::vector<Change> gathered_;
  std::vector<Batch> batches_;
  std::string texts_;
  std::string body_;
};

class WebhookTarget final : public SinkTarget {
 public:
  explicit WebhookTarget(const Relation& sink) : sink_(sink), options_(sink) {}

  SinkHabits habits() const override { return {.repeats_attempts = true}; }

  // The receiver is not tried, since it might act on any request.
  void Prepare(Relation& sink, const CancelToken& /*cancel*/) override { EncoderOfSink(sink); }

  std::unique_ptr<SinkWriter> Open(const CancelToken& cancel) override {
    return std::make_unique<WebhookWriter>(sink_, options_, cancel);
  }

 private:
  Relation sink_;
  WebhookOptions options_;
};

}  // namespace

std::unique_ptr<SinkTarget> MakeWebhookTarget(const Relation& sink) {
  return std::make_unique<WebhookTarget>(sink);
}

}  // namespace freshet
