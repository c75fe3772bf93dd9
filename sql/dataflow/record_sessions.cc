// The sessions of RecordGroups.
//
// Rule:  a record merges the open sessions that it is within a gap of, and is late if the result
//        would be closed. Each batch gives a tombstone for a session whose bounds it has changed,
//        and then the new one.
// State: (lane, key) -> the time of its alarm, and its open sessions in order, each with its bounds
//        and its calls' states. Alarms are (lane, time, key), and none is set while an earlier
//        stands.
// Cost:  for each batch, a pass over the open sessions of each of its keys.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>

#include "sql/dataflow/record_groups.h"
#include "sql/dataflow/time_queue.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

class RecordSessions final : public GroupingOperator {
 public:
  RecordSessions(const Plan& plan, const TimeServices& services, Outlet outlet)
      : GroupingOperator(plan, services, outlet),
        keys_(AddCache(0, 2)),
        alarms_(services.context, Keyspace(1)),
        stride_(std::max<size_t>(call_count(), 1)) {}

  void Push(size_t /*port*/, const Batch& records) override {
    const std::vector<uint32_t> entries =
        keys_.Load(StoredKeys(records, GroupKeysOf(records), AllRows(records.size()), {}));
    const ByteRows causes = CausesOf(records);
    Arriving arriving{records, CountArrivals(records.size())};
    for (uint32_t row = 0; row < records.size(); ++row)
      Arrive(arriving, row, entries[row], causes[row]);
    UpdatePending(arriving);
    ReportLate(records, arriving.late, arriving.late_times);
    CloseLists();
    EndBatch(records.bytes());
  }

  void Finish() override {
    for (const auto& [lane, time] : CloseLanes()) Ring(lane, time);
    Flush();
  }

 private:
  static constexpr uint32_t kNoGroup = UINT32_MAX;
  static constexpr size_t kAlarmPart = 0;
  static constexpr size_t kSessionsPart = 1;

  struct Session {
    int64_t start;
    int64_t end;
    std::string_view stored;    // Its states. Empty unless it had these bounds before the batch.
    uint32_t group = kNoGroup;  // Among `states_`, once the batch has touched it.
    std::string_view cause;
  };

  struct Arriving {
    const Batch& records;
    uint64_t first_arrival;
    std::vector<uint32_t> rows;  // Not yet added to their groups.
    std::vector<uint32_t> groups;
    std::vector<uint32_t> late;
    std::vector<int64_t> late_times;
  };

  States states() { return {states_.data(), stride_}; }
  std::string* StatesOf(uint32_t group) { return &states_[group * stride_]; }
  std::string_view GroupKey(uint32_t entry) const { return keys_.key(entry).substr(kLaneBytes); }

  // A session is closed by any time after this.
  int64_t LastOpenTime(int64_t end) const {
    return SaturatedSum(end, window().size + window().grace);
  }

  std::vector<Session>& OpenList(uint32_t entry) {
    const auto [found, is_new] = list_of_entry_.try_emplace(entry, opened_.size());
    if (is_new) opened_.push_back(entry);
    if (lists_.size() < opened_.size()) lists_.emplace_back();
    std::vector<Session>& list = lists_[found->second];
    if (!is_new) return list;
    list.clear();
    const std::string& stored = keys_.parts(entry)[kSessionsPart];
    for (const char* in = stored.data(); in < stored.data() + stored.size();) {
      const auto start = static_cast<int64_t>(ReadVarint(in));
      const auto length = static_cast<int64_t>(ReadVarint(in));
      list.push_back({start, start + length, ReadSized(in)});
    }
    return list;
  }

  uint32_t GroupOf(Session& session) {
    if (session.group != kNoGroup) return session.group;
    session.group = static_cast<uint32_t>(states_.size() / stride_);
    states_.resize(states_.size() + stride_);
    const char* in = session.stored.data();
    for (size_t call = 0; call < stride_ && !session.stored.empty(); ++call)
      StatesOf(session.group)[call] = ReadSized(in);
    return session.group;
  }

  void UpdatePending(Arriving& arriving) {
    Update(arriving.records, arriving.rows, arriving.groups, states(), arriving.first_arrival);
    arriving.rows.clear();
    arriving.groups.clear();
  }

  void Arrive(Arriving& arriving, uint32_t row, uint32_t entry, std::string_view cause) {
    const int64_t time = TimesOf(arriving.records)[row];
    const int64_t now = Advance(PartitionsOf(arriving.records)[row], time);
    std::vector<Session>& list = OpenList(entry);
    // The list is in the order of the sessions' ends, so the closed ones come first.
    const auto first = std::ranges::partition_point(list, [&](const Session& session) {
      return session.end < time - window().size || LastOpenTime(session.end) < now;
    });
    const auto last = std::find_if(first, list.end(), [&](const Session& session) {
      return session.start - window().size > time;
    });
    Session merged{time, time};
    for (const Session& part : std::span(first, last))
      merged = {std::min(merged.start, part.start), std::max(merged.end, part.end)};
    if (LastOpenTime(merged.end) < now) {
      arriving.late.push_back(row);
      arriving.late_times.push_back(now);
      return;
    }
    if (last - first > 1) UpdatePending(arriving);
    for (Session& part : std::span(first, last)) Absorb(part, entry, cause, merged);
    merged.cause = cause;
    arriving.rows.push_back(row);
    arriving.groups.push_back(GroupOf(merged));
    list.insert(list.erase(first, last), merged);
  }

  void Absorb(Session& part, uint32_t entry, std::string_view cause, Session& merged) {
    const uint32_t group = GroupOf(part);
    if (merged.group == kNoGroup) {
      merged.group = group;
    } else {
      Merge(StatesOf(group), StatesOf(merged.group));
    }
    if (part.start == merged.start && part.end == merged.end) {
      merged.stored = part.stored;
    } else if (!part.stored.empty() && !window().gives_once) {
      results_.push_back({GroupKey(entry), cause, part.end, part.start, part.end, group, true});
    }
  }

  // Stores the lists that were opened, and gives what has changed in them.
  void CloseLists() {
    std::string stored;
    std::string states_bytes;
    for (size_t index = 0; index < opened_.size(); ++index) {
      const uint32_t entry = opened_[index];
      stored.clear();
      for (const Session& session : lists_[index]) {
        AppendVarint(static_cast<uint64_t>(session.start), stored);
        AppendVarint(static_cast<uint64_t>(session.end - session.start), stored);
        if (session.group == kNoGroup) {
          AppendSized(session.stored, stored);
          continue;
        }
        states_bytes.clear();
        for (const std::string& state : std::span(StatesOf(session.group), stride_))
          AppendSized(state, states_bytes);
        AppendSized(states_bytes, stored);
        if (!window().gives_once) AddResult(entry, session);
      }
      if (!lists_[index].empty()) SetAlarm(entry, LastOpenTime(lists_[index].front().end));
      keys_.Change(entry, kSessionsPart) = stored;
    }
    Give(results_, states());
    results_.clear();
    states_.clear();
    opened_.clear();
    list_of_entry_.clear();
  }

  void AddResult(uint32_t entry, const Session& session) {
    results_.push_back(
        {GroupKey(entry), session.cause, session.end, session.start, session.end, session.group});
  }

  void SetAlarm(uint32_t entry, int64_t time) {
    std::string& alarm = keys_.Change(entry, kAlarmPart);
    if (!alarm.empty() && ReadTimeKey(alarm) <= time) return;
    alarm.clear();
    AppendTimeKey(time, alarm);
    alarm_key_.assign(keys_.key(entry).substr(0, kLaneBytes)).append(alarm).append(GroupKey(entry));
    alarms_.run().Put(alarm_key_, keys_.key(entry));
  }

  void Ring(uint32_t lane, int64_t time) {
    alarms_.Stage();
    const std::string first = LaneKey(lane, 0);
    const std::string end = LaneKey(lane, time);
    std::vector<std::string_view> due;
    Arena bytes;
    storage::Cursor cursor = alarms_.Head().ScanFrom(first);
    if (!cursor.Next() || cursor.key() >= end) return;
    for (bool has_more = true; has_more;) {
      due.push_back(bytes.Copy(cursor.value()));
      has_more = cursor.Next() && cursor.key() < end;
      if (has_more && due.size() < kBatchRows) continue;
      for (const uint32_t entry : keys_.Load(HashedKeys(PackKeys(due)))) CloseSessions(entry, time);
      CloseLists();
      EndBatch(bytes.bytes());
      due.clear();
      bytes = Arena();
    }
    context().store.StageDeleteRange(Keyspace(1), first, end);
  }

  void CloseSessions(uint32_t entry, int64_t time) {
    std::string& alarm = keys_.Change(entry, kAlarmPart);
    if (alarm.empty() || ReadTimeKey(alarm) >= time) return;
    alarm.clear();
    std::vector<Session>& list = OpenList(entry);
    const auto first_open = std::ranges::partition_point(
        list, [&](const Session& session) { return LastOpenTime(session.end) < time; });
    for (Session& session :
         std::span(list.begin(), window().gives_once ? first_open : list.begin())) {
      GroupOf(session);
      AddResult(entry, session);
    }
    list.erase(list.begin(), first_open);
  }

  void Drain() override { alarms_.Stage(); }

  RecordCache& keys_;
  StateWriter alarms_;
  size_t stride_;

  // Of the batch at hand.
  std::vector<uint32_t> opened_;
  absl::flat_hash_map<uint32_t, size_t> list_of_entry_;
  std::vector<std::vector<Session>> lists_;  // One for each of `opened_`, and spare ones.
  std::vector<std::string> states_;
  std::vector<Result> results_;
  std::string alarm_key_;
};

}  // namespace

std::unique_ptr<Operator> MakeRecordSessions(const Plan& plan, const TimeServices& services,
                                             Outlet outlet) {
  return std::make_unique<RecordSessions>(plan, services, outlet);
}

}  // namespace freshet
