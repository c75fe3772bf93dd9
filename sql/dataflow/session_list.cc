#include "sql/dataflow/session_list.h"

#include <algorithm>

#include "storage/runtime/varint.h"

namespace freshet {
namespace {

// These start the keys. Sessions come last, since the last page is the one that is cached.
constexpr char kDebtTag = 'd';
constexpr char kRowTag = 'r';
constexpr char kSessionTag = 's';

constexpr size_t kTimeBytes = sizeof(int64_t);
constexpr size_t kLaneBytes = 1 + sizeof(uint64_t);  // With the tag of a row.

// Of the entry that PagedRows::Next has just given.
void EraseBefore(PagePlace& place) {
  std::vector<PageEntry>& entries = place.page->entries;
  entries.erase(entries.begin() + static_cast<ptrdiff_t>(--place.index));
  place.page->changed = true;
}

std::optional<int64_t> TimeInLane(const PageEntry* entry, std::string_view lane) {
  if (entry == nullptr || !entry->key.bytes.starts_with(lane)) return std::nullopt;
  return ReadTimeKey(entry->key.bytes.substr(kLaneBytes));
}

}  // namespace

void SessionListHead::Load(std::string_view stored) {
  earliest_end = ReadTimeKey(stored);
  const char* in = stored.data() + kTimeBytes;
  overlaps_until = static_cast<int64_t>(ReadVarint(in)) ^ INT64_MIN;
  last_lane = ReadVarint(in);
  debts = UnZigZag(ReadVarint(in));
  last_page.assign(in, stored.data() + stored.size());
}

void SessionListHead::Save(std::string& out) const {
  if (last_page.empty()) return;
  AppendTimeKey(earliest_end, out);
  AppendVarint(static_cast<uint64_t>(overlaps_until ^ INT64_MIN), out);
  AppendVarint(last_lane, out);
  AppendVarint(ZigZag(debts), out);
  out += last_page;
}

SessionList::SessionList(std::string_view partition, SessionListHead& head, StateWriter& writer,
                         bool are_shown)
    : head_(head), are_shown_(are_shown), pages_(partition, head.last_page, writer) {}

std::string_view SessionList::SessionKey(int64_t end, uint64_t lane) {
  key_ = kSessionTag;
  AppendTimeKey(end, key_);
  AppendVarint(lane, key_);
  return key_;
}

std::string_view SessionList::RowKeyOf(uint64_t lane, int64_t time, std::string_view row) {
  key_ = kRowTag;
  AppendBigEndian(lane, key_);
  AppendTimeKey(time, key_);
  return key_ += row;
}

std::string_view SessionList::DebtKey(std::string_view row) {
  key_ = kDebtTag;
  return key_ += row;
}

TimeSession SessionList::Decode(const PageEntry& entry) const {
  const char* lane = entry.key.bytes.data() + 1 + kTimeBytes;
  return {.start = ReadTimeKey(entry.results),
          .end = ReadTimeKey(entry.key.bytes.substr(1)),
          .lane = ReadVarint(lane),
          .is_shown = are_shown_,
          .summary = std::string(entry.results.substr(kTimeBytes))};
}

void SessionList::Store(const TimeSession& session) {
  LimitOpenPages();
  PageEntry& entry = pages_.Upsert({pages_.Keep(SessionKey(session.end, session.lane))});
  key_.clear();
  AppendTimeKey(session.start, key_);
  entry.results = pages_.Keep(key_ += session.summary);
  entry.weight = 1;
  head_.earliest_end = std::min(head_.earliest_end, session.end);
}

void SessionList::LimitOpenPages() {
  if (!pages_.IsLarge()) return;
  pages_.SaveAllButLast();
  pages_.Reopen();
}

void SessionList::Take(int64_t first, int64_t last, std::vector<TimeSession>& taken) {
  for (auto next = put_.lower_bound({first, 0}); next != put_.end();) {
    if (next->second.start <= last) {
      taken.push_back(std::move(next->second));
      next = put_.erase(next);
    } else if ((next++)->second.end > head_.overlaps_until) {
      break;
    }
  }
  LimitOpenPages();
  PagePlace place = pages_.Before(SessionKey(first, 0));
  while (const PageEntry* entry = pages_.Next(place)) {
    if (ReadTimeKey(entry->results) <= last) {
      taken.push_back(Decode(*entry));
      EraseBefore(place);
    } else if (ReadTimeKey(entry->key.bytes.substr(1)) > head_.overlaps_until) {
      break;
    }
  }
}

void SessionList::Put(TimeSession session) {
  const Place place = {session.end, session.lane};
  put_.emplace(place, std::move(session));
}

void SessionList::NoteOverlap(const TimeSession& earlier) {
  head_.overlaps_until = std::max(head_.overlaps_until, earlier.end);
}

void SessionList::CloseStored(int64_t frontier, const VisitSession& close) {
  while (head_.earliest_end < frontier) {
    LimitOpenPages();
    PagePlace place = pages_.Before(SessionKey(head_.earliest_end, 0));
    const PageEntry* entry = pages_.Next(place);
    head_.earliest_end = entry != nullptr ? ReadTimeKey(entry->key.bytes.substr(1)) : kNever;
    if (head_.earliest_end >= frontier) return;
    TimeSession session = Decode(*entry);
    EraseBefore(place);
    close(session);
  }
}

void SessionList::Save(int64_t frontier, const VisitSession& keep, const VisitSession& close) {
  CloseStored(frontier, close);
  for (auto& [place, session] : put_) {
    if (session.end < frontier) {
      close(session);
    } else {
      keep(session);
      Store(session);
    }
  }
  pages_.SaveAllButLast();
  if (head_.last_page.empty()) head_ = SessionListHead();
}

void SessionList::Add(std::string_view key, int64_t weight) {
  LimitOpenPages();
  pages_.Upsert({pages_.Keep(key)}).weight += weight;
}

int64_t SessionList::Remove(std::string_view key, int64_t weight) {
  LimitOpenPages();
  PagePlace place = pages_.Before(key);
  PageEntry* entry = pages_.Next(place);
  if (entry == nullptr || entry->key.bytes != key) return 0;
  const int64_t removed = std::min(weight, entry->weight);
  entry->weight -= removed;
  place.page->changed = true;
  if (entry->weight == 0) EraseBefore(place);
  return removed;
}

void SessionList::AddRow(uint64_t lane, int64_t time, std::string_view row, int64_t weight) {
  Add(RowKeyOf(lane, time, row), weight);
}

int64_t SessionList::RemoveRow(uint64_t lane, int64_t time, std::string_view row, int64_t weight) {
  return Remove(RowKeyOf(lane, time, row), weight);
}

void SessionList::AddDebt(std::string_view row, int64_t weight) {
  Add(DebtKey(row), weight);
  head_.debts += weight;
}

int64_t SessionList::RemoveDebt(std::string_view row, int64_t weight) {
  const int64_t removed = head_.debts > 0 ? Remove(DebtKey(row), weight) : 0;
  head_.debts -= removed;
  return removed;
}

std::pair<std::optional<int64_t>, std::optional<int64_t>> SessionList::TimesAround(uint64_t lane,
                                                                                   int64_t time) {
  const std::string_view key = RowKeyOf(lane, time, {});
  const std::string_view prefix = key.substr(0, kLaneBytes);
  PagePlace backward = pages_.Before(key);
  PagePlace forward = backward;
  return {TimeInLane(pages_.Previous(backward), prefix), TimeInLane(pages_.Next(forward), prefix)};
}

void SessionList::ForEachRow(const TimeSession& session, const VisitRow& visit) {
  std::string key(RowKeyOf(session.lane, session.start, {}));
  while (true) {
    LimitOpenPages();
    PagePlace place = pages_.After(key);
    const PageEntry* entry = pages_.Next(place);
    const std::optional<int64_t> time =
        TimeInLane(entry, std::string_view(key).substr(0, kLaneBytes));
    if (!time || *time > session.end) return;
    key = entry->key.bytes;
    visit(*time, std::string_view(key).substr(kLaneBytes + kTimeBytes), entry->weight);
  }
}

}  // namespace freshet
