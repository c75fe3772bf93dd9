// Joins two streams within a span of time.
//
// Rule:  in the order of record_merger.h, a record meets the other side's earlier arrivals, by
// their
//        times. One without a match is given at once, or if the join waits, once the greatest time
//        has passed its span and the grace.
// State: for each side, (bucket, key) -> rows. A bucket is as long as the span, so a record's
// matches
//        lie in two, and those that their side has left behind go as one range. Rows that wait are
//        also kept whole by (due time, number).
// Cost:  three look-ups for each record, and about twice as many rows read as match.
#include <absl/container/btree_map.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sql/dataflow/record_joins.h"
#include "sql/dataflow/record_merger.h"
#include "sql/dataflow/time_queue.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

// The rows of an outer join that have had no match, until they are due. Those that the records at
// hand may make due are in memory too.
class LoneRecords {
 public:
  using Place = std::pair<int64_t, int64_t>;  // The due time and a number.

  LoneRecords(const JobContext& context, storage::KeyspaceId keyspace)
      : writer_(context, keyspace) {}

  // Before any call of TakeBefore with that time.
  void LoadBefore(int64_t time) {
    if (time <= loaded_before_) return;
    writer_.Stage();
    for (storage::Cursor cursor = writer_.Head().ScanFrom(KeyOf({loaded_before_, 0}));
         cursor.Next() && ReadTimeKey(cursor.key()) < time;) {
      const Place place(ReadTimeKey(cursor.key()), ReadTimeKey(cursor.key().substr(sizeof time)));
      loaded_.emplace(place, cursor.value());
    }
    loaded_before_ = time;
  }

  void Add(Place place, std::string_view record) {
    writer_.run().Put(KeyOf(place), record);
    if (place.first < loaded_before_) loaded_.emplace(place, record);
  }

  void Remove(Place place) {
    writer_.run().Delete(KeyOf(place));
    loaded_.erase(place);
  }

  void TakeBefore(int64_t time, const auto& visit) {
    while (!loaded_.empty() && loaded_.begin()->first.first < time) {
      visit(loaded_.begin()->second);
      Remove(loaded_.begin()->first);
    }
  }

  void Stage() { writer_.Stage(); }

 private:
  std::string_view KeyOf(Place place) {
    key_.clear();
    AppendTimeKey(place.first, key_);
    AppendTimeKey(place.second, key_);
    return key_;
  }

  StateWriter writer_;
  absl::btree_map<Place, std::string> loaded_;
  int64_t loaded_before_ = 0;
  std::string key_;
};

class StreamsJoin final : public RecordJoinOperator {
 public:
  StreamsJoin(const Plan& plan, const JobContext& context, Outlet outlet)
      : RecordJoinOperator(plan, context, outlet),
        merger_(plan, context, Keyspace(kWaitingRecordsPart)),
        buckets_{&AddCache(0, 1), &AddCache(1, 1)},
        lone_(context, Keyspace(2)),
        bucket_length_(join().before + join().after + 1),
        kept_for_(join().before + join().after + join().grace) {
    numbers().resize(3);
  }

  void Push(size_t port, const Batch& records) override { merger_.Add(port, records); }

  void Finish() override {
    merger_.Release([this](const MergedRecords& merged) {
      Process(merged);
      EndBatch(merged.sides[0].bytes() + merged.sides[1].bytes());
    });
    Flush();
    for (size_t side = 0; side < 2; ++side) {
      const int64_t first_kept = BucketOf(greatest(side) - kept_for_);
      if (std::exchange(first_buckets_.at(side), first_kept) == first_kept) continue;
      const Column end = NumbersAsColumn({&first_kept, 1});
      BucketsOf(side).TakeRange("", std::string(EncodeKeys({&end, 1}, 1)[0]));
    }
  }

 private:
  // One side's share of the records at hand.
  struct Arrivals {
    const Batch& records;
    ByteRows causes;
    ByteRows keys;
    ByteRows values;
    std::vector<uint32_t> own_buckets;
    std::vector<uint32_t> first_buckets;  // The other side's, at the start of each row's span,
    std::vector<uint32_t> last_buckets;   // and at its end.
    size_t next = 0;
  };

  // As a bucket has it: the time, whether it waits, its number, and the values with their length.
  struct Kept {
    int64_t time;
    uint32_t entry;
    size_t flag_place;
    int64_t number;
    std::string_view values;
  };

  RecordCache& BucketsOf(size_t side) { return *buckets_.at(side); }
  int64_t& greatest(size_t side) { return numbers()[side]; }
  int64_t greatest_time() { return std::max(greatest(0), greatest(1)); }
  int64_t NextNumber() { return ++numbers()[2]; }

  int64_t BucketOf(int64_t time) const { return FloorDivide(time, bucket_length_); }
  int64_t SpanStart(size_t side, int64_t time) const {
    return time - (side == 0 ? join().before : join().after);
  }
  int64_t SpanEnd(size_t side, int64_t time) const {
    return SaturatedSum(time, side == 0 ? join().after : join().before);
  }
  int64_t DueTime(size_t side, int64_t time) const {
    return SaturatedSum(SpanEnd(side, time), join().grace);
  }

  Arrivals Prepare(size_t side, const Batch& records) {
    Arrivals arrivals{records, CausesOf(records), RowsOf(records, record_head::kWidth, join().keys),
                      ValuesOf(side, records)};
    const auto keys = std::span(records.columns).subspan(record_head::kWidth, join().keys);
    std::vector<int64_t> buckets(records.size());
    const auto load = [&](size_t of_side, const auto& time_of) {
      std::ranges::transform(TimesOf(records), buckets.begin(),
                             [&](int64_t time) { return BucketOf(time_of(time)); });
      std::vector<Column> columns = {NumbersAsColumn(buckets)};
      columns.insert(columns.end(), keys.begin(), keys.end());
      return BucketsOf(of_side).Load(HashedKeys(EncodeKeys(columns, records.size())));
    };
    arrivals.own_buckets = load(side, std::identity());
    arrivals.first_buckets = load(1 - side, [&](int64_t time) { return SpanStart(side, time); });
    arrivals.last_buckets = load(1 - side, [&](int64_t time) { return SpanEnd(side, time); });
    if (join().waits && !records.empty()) lone_.LoadBefore(std::ranges::max(TimesOf(records)));
    return arrivals;
  }

  void Process(const MergedRecords& merged) {
    std::array<Arrivals, 2> sides = {Prepare(0, merged.sides[0]), Prepare(1, merged.sides[1])};
    for (const uint8_t side : merged.turns) Arrive(side, sides.at(side), sides.at(side).next++);
    output().Emit();
  }

  void Arrive(size_t side, const Arrivals& own, size_t row) {
    const int64_t time = TimesOf(own.records)[row];
    const auto give = [&](int64_t at, std::string_view other) {
      Give(at, own.causes[row], own.keys[row], side, own.values[row], other);
    };
    if (!CanMatch(own.records, row)) {
      if (Keeps(side)) give(time, {});
      return;
    }
    greatest(side) = std::max(greatest(side), time);
    lone_.TakeBefore(greatest_time(), [this](std::string_view lone) { GiveLone(lone); });

    FindMatches(side, time, own.first_buckets[row], own.last_buckets[row]);
    for (const Kept& match : matches_) {
      give(std::max(time, match.time), match.values);
      if ((*BucketsOf(1 - side).parts(match.entry))[match.flag_place] == 0) continue;
      BucketsOf(1 - side).Change(match.entry)[match.flag_place] = 0;
      lone_.Remove({DueTime(1 - side, match.time), match.number});
    }
    const bool is_lone = matches_.empty() && Keeps(side);
    const bool waits = is_lone && join().waits && DueTime(side, time) >= greatest_time();
    if (is_lone && !waits) give(time, {});
    const int64_t number = waits ? NextNumber() : 0;
    if (waits) AddLone(side, own, row, number);

    if (time < greatest(side) - kept_for_) return;
    std::string& kept = BucketsOf(side).Change(own.own_buckets[row]);
    AppendVarint(static_cast<uint64_t>(time), kept);
    kept += static_cast<char>(waits);
    AppendVarint(static_cast<uint64_t>(number), kept);
    AppendSized(own.values[row], kept);
  }

  void FindMatches(size_t side, int64_t time, uint32_t first_bucket, uint32_t last_bucket) {
    const int64_t first = std::max(SpanStart(side, time), greatest(1 - side) - kept_for_);
    const int64_t last = SpanEnd(side, time);
    matches_.clear();
    const auto search = [&](uint32_t entry) {
      const std::string& kept = *BucketsOf(1 - side).parts(entry);
      for (const char* in = kept.data(); in < kept.data() + kept.size();) {
        Kept row{static_cast<int64_t>(ReadVarint(in)), entry};
        row.flag_place = static_cast<size_t>(in++ - kept.data());
        row.number = static_cast<int64_t>(ReadVarint(in));
        row.values = ReadSized(in);
        if (row.time >= first && row.time <= last) matches_.push_back(row);
      }
    };
    search(first_bucket);
    if (last_bucket != first_bucket) search(last_bucket);
    std::ranges::sort(matches_, {},
                      [](const Kept& row) { return std::pair(row.time, row.flag_place); });
  }

  void AddLone(size_t side, const Arrivals& own, size_t row, int64_t number) {
    const int64_t time = TimesOf(own.records)[row];
    scratch_.assign(1, static_cast<char>(side));
    AppendVarint(static_cast<uint64_t>(time), scratch_);
    for (const ByteRows* piece : {&own.causes, &own.keys, &own.values})
      AppendSized((*piece)[row], scratch_);
    lone_.Add({DueTime(side, time), number}, scratch_);
  }

  void GiveLone(std::string_view lone) {
    const char* in = lone.data() + 1;
    const auto time = static_cast<int64_t>(ReadVarint(in));
    const std::string_view cause = ReadSized(in);
    const std::string_view key = ReadSized(in);
    Give(time, cause, key, lone[0] == 0 ? 0 : 1, ReadSized(in), {});
  }

  void Drain() override { lone_.Stage(); }

  RecordMerger merger_;
  std::array<RecordCache*, 2> buckets_;
  LoneRecords lone_;
  int64_t bucket_length_;
  int64_t kept_for_;
  std::array<int64_t, 2> first_buckets_{};
  std::vector<Kept> matches_;
  std::string scratch_;
};

}  // namespace

std::unique_ptr<Operator> MakeStreamsJoin(const Plan& plan, const JobContext& context,
                                          Outlet outlet) {
  return std::make_unique<StreamsJoin>(plan, context, outlet);
}

}  // namespace freshet
