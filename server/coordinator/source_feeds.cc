#include "server/coordinator/source_feeds.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "server/coordinator/offsets.h"
#include "server/coordinator/records.h"
#include "sql/catalog/keyspaces.h"
#include "sql/catalog/references.h"
#include "sql/dataflow/key_index.h"

namespace freshet {
namespace {

// Takes the records before `offset` out of `chunk`.
SourceChunk SplitOff(SourceChunk& chunk, int64_t offset) {
  SourceChunk front{.partition = chunk.partition, .next_offset = offset};
  const auto count = static_cast<uint32_t>(
      std::lower_bound(chunk.offsets.begin(), chunk.offsets.end(), offset) - chunk.offsets.begin());
  const std::vector<uint32_t> rows = AllRows(chunk.rows.size());
  front.rows = chunk.rows.Take(std::span(rows).first(count));
  chunk.rows = chunk.rows.Take(std::span(rows).subspan(count));
  front.offsets.assign(chunk.offsets.begin(), chunk.offsets.begin() + count);
  chunk.offsets.erase(chunk.offsets.begin(), chunk.offsets.begin() + count);
  for (const Misfit misfit : std::exchange(chunk.misfits, {})) {
    if (misfit.row < count) {
      front.misfits.push_back(misfit);
    } else {
      chunk.misfits.push_back({misfit.row - count, misfit.column});
    }
  }
  for (BadRecord& bad : std::exchange(chunk.bad_records, {})) {
    (bad.offset < offset ? front : chunk).bad_records.push_back(std::move(bad));
  }
  return front;
}

}  // namespace

SourceFeeds::Subscription::Subscription(SourceFeeds& source, std::vector<uint32_t> columns,
                                        std::optional<Offsets> from)
    : source_(source), columns_(std::move(columns)) {
  if (!from && source.feeds_.empty()) from = source.stored_offsets_.value();
  feed_ = from ? &source.AddFeed(std::move(*from)) : &source.feeds_.front();
  feed_->subscriptions.push_back(this);
}

SourceFeeds::Subscription::~Subscription() { std::erase(feed_->subscriptions, this); }

bool SourceFeeds::Subscription::is_shared() const { return feed_ == &source_.feeds_.front(); }
const Offsets& SourceFeeds::Subscription::offsets() const { return feed_->offsets; }
const Offsets& SourceFeeds::Subscription::next_offsets() const { return feed_->next_offsets; }
const std::string& SourceFeeds::Subscription::outage() const { return feed_->outage; }
const std::map<int32_t, PartitionGauge>& SourceFeeds::Subscription::progress() const {
  return feed_->progress;
}
bool SourceFeeds::Subscription::is_restrained() const { return feed_->is_restrained; }
bool SourceFeeds::Subscription::HasChanges() const {
  return !feed_->taken.empty() || feed_->failure;
}

void SourceFeeds::Subscription::Read(const Visit& visit) const {
  // What came before a failure is still read, in an epoch of its own.
  if (feed_->failure && feed_->taken.empty()) throw SqlError(*feed_->failure);
  std::vector<uint32_t> places;
  for (const uint32_t column : columns_) {
    const auto place = std::lower_bound(feed_->columns.begin(), feed_->columns.end(), column);
    places.push_back(static_cast<uint32_t>(place - feed_->columns.begin()));
  }
  for (const SourceChunk& chunk : feed_->taken) {
    std::vector<Misfit> misfits;
    for (const Misfit misfit : chunk.misfits) {
      const auto own = std::ranges::find(places, misfit.column);
      if (own != places.end())
        misfits.push_back({misfit.row, static_cast<uint32_t>(own - places.begin())});
    }
    visit(chunk, chunk.rows.empty() ? Batch() : chunk.rows.Select(places), misfits);
  }
}

SourceFeeds::SourceFeeds(RelationPtr source, const Machinery& machinery, std::function<void()> wake)
    : source_(std::move(source)),
      machinery_(machinery),
      wake_(std::move(wake)),
      bad_records_(std::make_unique<BadRecordList>(*source_, machinery.store, machinery.clock)) {
  if (const auto record = ReadRecord(machinery.store, kPositionsKeyspace, source_->id)) {
    SourcePosition position = SourcePosition::Decode(*record);
    stored_offsets_ = std::move(position.offsets);
    totals_ = std::move(position.totals);
  }
}

SourceFeeds::~SourceFeeds() = default;

void SourceFeeds::Redefine(RelationPtr source) {
  // A job may read columns that its transaction has added, and is yet to commit.
  const auto is_missing = [&](uint32_t column) { return column >= source->columns.size(); };
  for (const Feed& feed : feeds_) {
    for (const Subscription* subscription : feed.subscriptions) {
      if (std::ranges::any_of(subscription->columns_, is_missing)) return;
    }
  }
  const bool is_alike =
      ConnectsAlike(*source_, *source) && source_->layout.types == source->layout.types;
  source_ = std::move(source);
  if (is_alike) return;
  for (Feed& feed : feeds_) feed.DropReader();
}

void SourceFeeds::StartOver(RelationPtr source) {
  source_ = std::move(source);
  Regroup();
  bad_records_ = std::make_unique<BadRecordList>(*source_, machinery_.store, machinery_.clock);
  stored_offsets_.reset();
  totals_.clear();
  ends_.clear();
  failure_.clear();
}

// The next reader starts from the epoch's offsets, so what was decoded ahead goes too.
void SourceFeeds::Feed::DropReader() {
  reader.reset();
  held.clear();
  progress.clear();
  memory.Resize(0);
}

SourceFeeds::Feed& SourceFeeds::AddFeed(Offsets from) {
  Feed& feed = feeds_.emplace_back();
  feed.next_offsets = from;
  feed.offsets = std::move(from);
  feed.memory = Reservation(machinery_.budget, MemoryUse::kSources);
  return feed;
}

bool SourceFeeds::HasReached(const Offsets& target) const {
  return feeds_.empty() || freshet::HasReached(feeds_.front().offsets, target);
}

void SourceFeeds::Regroup() {
  feeds_.remove_if([](const Feed& feed) { return feed.subscriptions.empty(); });
  if (feeds_.empty()) return;
  Feed& shared = feeds_.front();
  for (auto own = std::next(feeds_.begin()); own != feeds_.end();) {
    if (!freshet::HasReached(own->offsets, shared.offsets) ||
        !freshet::HasReached(shared.offsets, own->offsets)) {
      ++own;
      continue;
    }
    for (Subscription* subscription : own->subscriptions) {
      subscription->feed_ = &shared;
      shared.subscriptions.push_back(subscription);
    }
    own = feeds_.erase(own);
  }
}

void SourceFeeds::BeginEpoch() {
  Regroup();
  for (Feed& feed : feeds_) {
    std::set<uint32_t> wanted;
    for (const Subscription* subscription : feed.subscriptions)
      wanted.insert(subscription->columns_.begin(), subscription->columns_.end());
    if (feed.reader &&
        std::equal(wanted.begin(), wanted.end(), feed.columns.begin(), feed.columns.end()))
      continue;
    feed.columns.assign(wanted.begin(), wanted.end());
    feed.DropReader();
  }
}

void SourceFeeds::Offer(Feed& feed, SourceChunk chunk) {
  const auto take = [&](SourceChunk taken) {
    feed.next_offsets[taken.partition] = taken.next_offset;
    feed.progress[taken.partition].Follow(taken);
    feed.taken_rows += taken.rows.size();
    feed.taken.push_back(std::move(taken));
  };
  const Feed& shared = feeds_.front();
  const int64_t limit = OffsetOf(shared.next_offsets, chunk.partition);
  if (&feed == &shared || chunk.next_offset <= limit) {
    feed.backlog = chunk.backlog;
    take(std::move(chunk));
    return;
  }
  if (OffsetOf(feed.next_offsets, chunk.partition) < limit) take(SplitOff(chunk, limit));
  feed.backlog = false;
  feed.held.push_back(std::move(chunk));
}

// Under a lasting backlog, no reader would ever gain on a shared one that ran at full speed.
bool SourceFeeds::MustYield(const Feed& feed) const {
  return &feed == &feeds_.front() && feed.backlog && catch_up_rows_ > 0 &&
         2 * feed.taken_rows >= catch_up_rows_;
}

void SourceFeeds::FollowRestraints(Feed& feed) {
  std::optional<std::set<int32_t>> paused;
  feed.is_restrained = !feed.subscriptions.empty();
  bool takes_turns = false;
  for (const Subscription* subscription : feed.subscriptions) {
    const Restraint& own = subscription->restraint_;
    feed.is_restrained = feed.is_restrained && own.is_total;
    takes_turns = takes_turns || own.goes_by_time;
    if (!paused) paused = own.partitions;
    std::erase_if(*paused, [&own](int32_t number) { return !own.partitions.contains(number); });
  }
  if (paused) feed.reader->HoldBack(std::move(*paused), takes_turns);
}

void SourceFeeds::Fill(Feed& feed, size_t limit_bytes) {
  if (!feed.reader) {
    feed.reader = std::make_unique<PacedReader>(
        machinery_.connector.Open(source_, feed.offsets, feed.columns, wake_),
        source_->timing.watermark.has_value(), machinery_.budget, limit_bytes / 2);
  }
  feed.outage = feed.reader->reader().Outage();
  FollowRestraints(feed);
  if (feed.is_restrained) return;
  for (SourceChunk& chunk : std::exchange(feed.held, {})) Offer(feed, std::move(chunk));
  while (feed.memory.bytes() < limit_bytes && !MustYield(feed)) {
    std::optional<SourceChunk> chunk = feed.reader->TryTake();
    if (!chunk) break;
    feed.memory.Resize(feed.memory.bytes() + chunk->bytes());
    Offer(feed, std::move(*chunk));
  }
}

void SourceFeeds::Gather(size_t limit_bytes, Intake& intake) {
  for (Feed& feed : feeds_) {
    try {
      if (!feed.failure) Fill(feed, limit_bytes);
    } catch (const std::exception&) {
      feed.failure = ToSqlError(std::current_exception());
      if (&feed == &feeds_.front()) failure_ = feed.failure->message();
    }
    if (feed.taken.empty() && !feed.failure) continue;
    intake.backlog = intake.backlog || (feed.backlog && !feed.failure);
    intake.full = intake.full || feed.memory.bytes() >= limit_bytes ||
                  (feed.reader && feed.reader->has_ended_turn());
  }
}

void SourceFeeds::EndEpoch() {
  catch_up_rows_ = 0;
  for (Feed& feed : feeds_) {
    const size_t rows = std::exchange(feed.taken_rows, 0);
    if (&feed != &feeds_.front()) catch_up_rows_ = std::max(catch_up_rows_, rows);
    if (feed.subscriptions.empty()) continue;
    if (feed.reader) feed.reader->EndEpoch();
    for (const SourceChunk& chunk : feed.taken) {
      bad_records_->Add(chunk.partition, chunk.bad_records);
      if (&feed == &feeds_.front()) Count(chunk);
    }
    if (!feed.taken.empty()) feed.offsets = feed.next_offsets;
    feed.taken.clear();
    const auto add_bytes = [](size_t bytes, const SourceChunk& chunk) {
      return bytes + chunk.bytes();
    };
    feed.memory.Resize(std::accumulate(feed.held.begin(), feed.held.end(), size_t{0}, add_bytes));
  }
  bad_records_->Stage();
  Regroup();

  // Offsets share a commit with the state: written apart, a crash would replay or skip records.
  if (feeds_.empty() || stored_offsets_ == feeds_.front().offsets) return;
  stored_offsets_ = feeds_.front().offsets;
  const SourcePosition position{feeds_.front().offsets, totals_};
  StageRecord(machinery_.store, kPositionsKeyspace, source_->id, position.Encode());
}

void SourceFeeds::Count(const SourceChunk& chunk) {
  if (!feeds_.front().failure) failure_.clear();
  ends_[chunk.partition] = std::max(chunk.end_offset, chunk.next_offset);
  totals_[chunk.partition].rows += chunk.rows.size();
  totals_[chunk.partition].bytes += chunk.message_bytes;
}

void SourceFeeds::Measure(SourceMeter& meter) const {
  meter.is_read = !feeds_.empty();
  meter.failure = failure_;
  if (feeds_.empty()) return;
  const Feed& shared = feeds_.front();
  meter.ends = ends_;
  meter.outage = shared.outage;
  meter.NoteBehind(shared.backlog || !shared.outage.empty(), machinery_.clock);
}

void SourceFeeds::ReportDurable() {
  if (feeds_.empty()) return;
  const Feed& shared = feeds_.front();
  if (shared.reader && std::ranges::all_of(shared.subscriptions, &Subscription::is_reported_))
    shared.reader->reader().ReportDurable(shared.offsets);
}

}  // namespace freshet
