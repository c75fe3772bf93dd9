#include "sql/dataflow/record_groups.h"

#include <algorithm>
#include <utility>

#include "sql/dataflow/time_queue.h"
#include "sql/types/cell.h"
#include "sql/types/value.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

constexpr int64_t kNoRecordYet = -1;
constexpr int64_t kRecordMillisPerDay = kMicrosPerDay / 1000;

Column MillisAsTimestamps(std::span<const int64_t> millis) {
  constexpr int64_t kLatest = 253'402'300'799'999;  // The end of the year 9999.
  ColumnBuilder times(TypeId::kTimestamp, millis.size());
  for (const int64_t time : millis) times.Append(std::min(time, kLatest) * 1000 + kUnixEpochMicros);
  return times.Finish();
}

}  // namespace

GroupingOperator::GroupingOperator(const Plan& plan, const TimeServices& services, Outlet outlet)
    : RecordOperator(plan, services.context, outlet),
      node_(NodeAs<RecordGroups>()),
      late_(services.late),
      no_cause_(NullRow(std::span(plan.types).subspan(record_head::kHeaders, kCauseColumns))) {
  const std::span<const Type> results = std::span(plan.types).last(node_.calls.size());
  for (const RecordCall& call : node_.calls)
    aggregates_.push_back(MakeRecordAggregate(call, results[aggregates_.size()]));
  if (numbers().empty()) numbers() = {0, kNoRecordYet};
}

uint64_t GroupingOperator::CountArrivals(size_t count) {
  return static_cast<uint64_t>(
      std::exchange(numbers()[0], numbers()[0] + static_cast<int64_t>(count)));
}

void GroupingOperator::Update(const Batch& records, std::span<const uint32_t> rows,
                              std::span<const uint32_t> groups, States states,
                              uint64_t first_arrival) {
  std::vector<int64_t> weights(rows.size());
  std::vector<uint64_t> arrivals(rows.size());
  bool is_whole = rows.size() == records.size();
  for (size_t i = 0; i < rows.size(); ++i) {
    weights[i] = records.weights[rows[i]];
    arrivals[i] = first_arrival + rows[i];
    is_whole = is_whole && rows[i] == i;
  }
  for (size_t call = 0; call < aggregates_.size(); ++call) {
    GroupedRecords grouped{groups, weights, arrivals};
    for (const uint32_t argument : node_.calls[call].arguments) {
      const Column& column = records.columns[argument];
      grouped.arguments.push_back(is_whole ? column : column.Take(rows));
    }
    aggregates_[call]->Update(grouped, {states.first + call, states.stride});
  }
}

void GroupingOperator::Merge(const std::string* later, std::string* states) const {
  for (size_t call = 0; call < aggregates_.size(); ++call)
    aggregates_[call]->Merge(later[call], states[call]);
}

void GroupingOperator::Give(std::span<const Result> results, States states) {
  const std::span<const Type> types = plan().types;
  while (!results.empty()) {
    const std::span<const Result> some = results.first(std::min(results.size(), kBatchRows));
    results = results.subspan(some.size());
    ColumnBuilder times(TypeId::kInt64);
    ColumnBuilder deletions(TypeId::kBool);
    ColumnBuilder starts(TypeId::kInt64);
    ColumnBuilder ends(TypeId::kInt64);
    std::vector<std::string_view> causes;
    std::vector<std::string_view> keys;
    std::vector<uint32_t> groups;
    for (const Result& result : some) {
      times.Append(result.time);
      deletions.Append(result.is_deleted);
      starts.Append(result.start);
      ends.Append(result.end);
      causes.push_back(result.cause.empty() ? no_cause_ : result.cause);
      keys.push_back(result.key);
      groups.push_back(result.group);
    }
    Batch output{{times.Finish(), deletions.Finish()}, std::vector<int64_t>(some.size(), 1)};
    const auto columns = std::back_inserter(output.columns);
    std::ranges::move(DecodeRows(causes, types.subspan(record_head::kHeaders, kCauseColumns)),
                      columns);
    std::ranges::move(DecodeKeys(keys, types.subspan(record_head::kWidth, node_.keys)), columns);
    if (node_.window) output.columns.insert(output.columns.end(), {starts.Finish(), ends.Finish()});
    for (size_t call = 0; call < aggregates_.size(); ++call)
      output.columns.push_back(
          aggregates_[call]->Results(groups, {states.first + call, states.stride}));
    outlet().Emit(output);
  }
}

uint32_t GroupingOperator::LaneOf(int32_t partition) const {
  return window().closes_by_partition ? static_cast<uint32_t>(partition) : 0;
}

std::string GroupingOperator::LaneKey(uint32_t lane, int64_t time) {
  std::string key;
  AppendBigEndian(lane, key);
  AppendTimeKey(time, key);
  return key;
}

ByteRows GroupingOperator::GroupKeysOf(const Batch& records) const {
  return EncodeKeys(std::span(records.columns).subspan(record_head::kWidth, node_.keys),
                    records.size());
}

HashedKeys GroupingOperator::StoredKeys(const Batch& records, const ByteRows& keys,
                                        std::span<const uint32_t> rows,
                                        std::span<const int64_t> ends) const {
  std::string bytes;
  ByteRows stored{.offsets = {0}};
  for (size_t i = 0; i < rows.size(); ++i) {
    AppendBigEndian(LaneOf(PartitionsOf(records)[rows[i]]), bytes);
    if (!ends.empty()) AppendTimeKey(ends[i], bytes);
    stored.offsets.push_back((bytes += keys[rows[i]]).size());
  }
  stored.data = std::make_unique_for_overwrite<char[]>(bytes.size());
  std::ranges::copy(bytes, stored.data.get());
  return HashedKeys(std::move(stored));
}

int64_t GroupingOperator::Advance(int32_t partition, int64_t time) {
  const auto place = static_cast<size_t>(partition);
  if (place >= partition_times().size()) [[unlikely]]
    numbers().resize(numbers().size() + place + 1 - partition_times().size(), kNoRecordYet);
  int64_t& greatest = partition_times()[place];
  greatest = std::max(greatest, time);
  return std::max(greatest, closed_time());
}

// Where keys mix, results that wait for it go by the greatest time that no backlog is behind. Other
// state waits for the slowest partition, but for at most a day.
std::vector<std::pair<uint32_t, int64_t>> GroupingOperator::CloseLanes() {
  const std::span<const int64_t> times = partition_times();
  std::vector<std::pair<uint32_t, int64_t>> moved;
  if (times.empty()) return moved;
  if (window().closes_by_partition) {
    closed_lanes_.resize(times.size(), kNoRecordYet);
    for (uint32_t lane = 0; lane < times.size(); ++lane) {
      if (std::exchange(closed_lanes_[lane], times[lane]) != times[lane])
        moved.emplace_back(lane, times[lane]);
    }
    return moved;
  }
  int64_t closed = std::min(std::ranges::max(times), HorizonMillis(context()));
  if (!window().gives_once) {
    const int64_t given_up = closed - kRecordMillisPerDay;
    for (const int64_t time : times) {
      if (time != kNoRecordYet) closed = std::min(closed, std::max(time, given_up));
    }
  }
  if (closed > closed_time()) moved.emplace_back(0, closed_time() = closed);
  return moved;
}

void GroupingOperator::ReportLate(const Batch& records, std::span<const uint32_t> rows,
                                  std::span<const int64_t> times) {
  if (rows.empty()) return;
  Batch late = records.Take(rows);
  std::vector<int64_t> watermarks(rows.size());
  std::vector<int64_t> origins(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    watermarks[i] = times[i] - window().grace;
    origins[i] = static_cast<int64_t>(window().origin) << 32 | PartitionsOf(late)[i];
  }
  const auto first = static_cast<uint32_t>(late.columns.size());
  late.columns.insert(late.columns.end(),
                      {MillisAsTimestamps(watermarks), MillisAsTimestamps(TimesOf(late)),
                       NumbersAsColumn(origins), Value::Null(TypeId::kInt64).Repeat(rows.size())});
  Lateness lateness{first,     first + 1,           first + 2,
                    first + 3, AllRows(node_.keys), window().key_names};
  for (uint32_t& column : lateness.shown) column += record_head::kWidth;
  late_.Add(late, AllRows(rows.size()), lateness);
}

namespace {

// An entry's last string is its greatest time.
class FixedGroups final : public GroupingOperator {
 public:
  FixedGroups(const Plan& plan, const TimeServices& services, Outlet outlet)
      : GroupingOperator(plan, services, outlet), groups_(AddCache(0, call_count() + 1)) {}

  void Push(size_t /*port*/, const Batch& records) override {
    const uint64_t first_arrival = CountArrivals(records.size());
    const ByteRows* causes = gives_once() ? nullptr : &held_causes_.emplace_back(CausesOf(records));
    const auto add = [&](std::span<const uint32_t> rows, const HashedKeys& keys) {
      const std::vector<uint32_t> entries = groups_.Load(keys);
      Update(records, rows, entries, states(), first_arrival);
      Touch(records, rows, entries, causes);
    };
    if (node().window) {
      Spread(records, add);
    } else {
      add(AllRows(records.size()), KeysOf(records, record_head::kWidth, node().keys));
    }
    EndBatch(records.bytes());
  }

  void Finish() override {
    const auto lanes = node().window ? CloseLanes() : std::vector<std::pair<uint32_t, int64_t>>();
    Flush();
    for (const auto& [lane, time] : lanes) Close(lane, time);
  }

 private:
  bool gives_once() const { return node().window && window().gives_once; }
  States states() { return {groups_.parts(0), groups_.width()}; }

  // Calls add(rows, keys) with each record once for each of its open windows.
  void Spread(const Batch& records, const auto& add) {
    const auto [size, advance] = std::pair(window().size, window().advance);
    std::vector<uint32_t> rows;
    const ByteRows keys = GroupKeysOf(records);
    std::vector<int64_t> ends;
    const auto hand_on = [&] {
      if (rows.empty()) return;
      add(rows, StoredKeys(records, keys, rows, ends));
      rows.clear();
      ends.clear();
    };
    std::vector<uint32_t> late;
    std::vector<int64_t> late_times;
    for (uint32_t row = 0; row < records.size(); ++row) {
      const int64_t time = TimesOf(records)[row];
      const int64_t now = Advance(PartitionsOf(records)[row], time);
      // A window that holds the time, and is open, ends after this.
      const int64_t passed = std::max(time, now - window().grace);
      const int64_t first = std::max<int64_t>(FloorDivide(passed - size, advance) + 1, 0);
      if (first > time / advance) {
        late.push_back(row);
        late_times.push_back(now);
      }
      for (int64_t number = time / advance; number >= first; --number) {
        rows.push_back(row);
        ends.push_back(SaturatedSum(number * advance, size));
      }
      if (rows.size() >= 4 * kBatchRows) hand_on();
    }
    hand_on();
    ReportLate(records, late, late_times);
  }

  void Touch(const Batch& records, std::span<const uint32_t> rows,
             std::span<const uint32_t> entries, const ByteRows* causes) {
    for (size_t i = 0; i < rows.size(); ++i) {
      std::string& stored = groups_.Change(entries[i], call_count());
      const int64_t time = TimesOf(records)[rows[i]];
      if (stored.empty() || FromCell<int64_t>(stored) < time)
        stored.assign(reinterpret_cast<const char*>(&time), sizeof time);
      if (causes == nullptr) continue;
      if (entries[i] >= last_causes_.size()) last_causes_.resize(entries[i] + 1);
      last_causes_[entries[i]] = (*causes)[rows[i]];
    }
  }

  // The results' keys come as they are stored.
  void GiveStored(std::vector<Result>& results, States from) {
    if (node().window) {
      for (Result& result : results) {
        result.end = ReadTimeKey(result.key.substr(kLaneBytes));
        result.start = result.end - window().size;
        result.key.remove_prefix(kLaneBytes + sizeof result.end);
      }
    }
    Give(results, from);
    results.clear();
  }

  void Drain() override {
    if (gives_once() || groups_.changed().empty()) return held_causes_.clear();
    std::vector<Result> results;
    results.reserve(groups_.changed().size());
    for (const uint32_t entry : groups_.changed()) {
      results.push_back({.key = groups_.key(entry),
                         .cause = last_causes_[entry],
                         .time = FromCell<int64_t>(groups_.parts(entry)[call_count()]),
                         .group = entry});
    }
    GiveStored(results, states());
    held_causes_.clear();
  }

  void Close(uint32_t lane, int64_t time) {
    const std::string first = LaneKey(lane, 0);
    const std::string end =
        LaneKey(lane, SaturatedSum(std::max<int64_t>(time - window().grace, 0), 1));
    if (!gives_once()) return groups_.TakeRange(first, end);
    std::vector<Result> results;
    std::vector<std::string> closed;
    Arena keys;
    const auto give = [&] {
      GiveStored(results, {closed.data(), call_count()});
      closed.clear();
      keys = Arena();
    };
    groups_.TakeRange(first, end, [&](std::string_view key, auto parts) {
      results.push_back({.key = keys.Copy(key),
                         .time = FromCell<int64_t>(parts.back()),
                         .group = static_cast<uint32_t>(results.size())});
      closed.insert(closed.end(), parts.begin(), parts.end() - 1);
      if (results.size() == kBatchRows) give();
    });
    if (!results.empty()) give();
  }

  RecordCache& groups_;
  std::list<ByteRows> held_causes_;
  std::vector<std::string_view> last_causes_;  // By entry, of those that have changed.
};

}  // namespace

std::unique_ptr<Operator> MakeRecordGroups(const Plan& plan, const TimeServices& services,
                                           Outlet outlet) {
  return std::make_unique<FixedGroups>(plan, services, outlet);
}

}  // namespace freshet
