// The sessions of one partition that are not yet known to be closed, and their rows if those are
// kept. It lives for one flush.
//
// Sessions are ordered by their ends. Two overlap only where a row that was behind passed over one
// that was closed for it. Their rows then lie in different lanes: those of one lane never overlap.
//
// Stored form: PagedRows of (kSession, end, lane) -> start and summary, (kRow, lane, time, row) and
// (kDebt, row), which is a row that was taken back before it came.
#pragma once

#include <absl/container/btree_map.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sql/dataflow/keyed_operator.h"
#include "sql/dataflow/paged_rows.h"

namespace freshet {

struct TimeSession {
  int64_t start = 0;
  int64_t end = 0;
  uint64_t lane = 0;
  bool is_shown = false;  // The output has it as it is.
  std::string summary;    // The states of its calls.
};

// The part of a SessionList that stays in memory.
struct SessionListHead : KeyState {
  void Load(std::string_view stored) final;
  void Save(std::string& out) const final;
  int64_t due() const final { return earliest_end; }
  size_t bytes() const final { return sizeof(*this) + last_page.capacity(); }

  std::string last_page;
  int64_t earliest_end = kNever;       // No session ends before this.
  int64_t overlaps_until = INT64_MIN;  // Of two that overlap, one ends no later than this.
  uint64_t last_lane = 0;
  int64_t debts = 0;
};

class SessionList {
 public:
  using VisitSession = std::function<void(TimeSession&)>;
  using VisitRow = std::function<void(int64_t time, std::string_view row, int64_t weight)>;

  // The first three outlive this. `are_shown` is true of all stored sessions or of none.
  SessionList(std::string_view partition, SessionListHead& head, StateWriter& writer,
              bool are_shown);

  // Takes out those that meet the span from `first` to `last`, and appends them to `taken`.
  void Take(int64_t first, int64_t last, std::vector<TimeSession>& taken);
  void Put(TimeSession session);

  void NoteOverlap(const TimeSession& earlier);
  bool has_overlaps() const { return head_.overlaps_until != INT64_MIN; }
  uint64_t NewLane() { return ++head_.last_lane; }

  // Drops those that end before `frontier`, once `close` has seen them. Stores the others, once
  // `keep` has seen those that were put. Nothing may follow.
  void Save(int64_t frontier, const VisitSession& keep, const VisitSession& close);

  // `weight` is positive. The second removes as much of it as there is, and returns that.
  void AddRow(uint64_t lane, int64_t time, std::string_view row, int64_t weight);
  int64_t RemoveRow(uint64_t lane, int64_t time, std::string_view row, int64_t weight);

  // Likewise.
  void AddDebt(std::string_view row, int64_t weight);
  int64_t RemoveDebt(std::string_view row, int64_t weight);

  // The times of a lane's nearest rows: before `time`, and at or after it.
  std::pair<std::optional<int64_t>, std::optional<int64_t>> TimesAround(uint64_t lane,
                                                                        int64_t time);

  // `visit` may change the list.
  void ForEachRow(const TimeSession& session, const VisitRow& visit);

 private:
  using Place = std::pair<int64_t, uint64_t>;  // A session's end and lane.

  std::string_view SessionKey(int64_t end, uint64_t lane);
  std::string_view RowKeyOf(uint64_t lane, int64_t time, std::string_view row);
  std::string_view DebtKey(std::string_view row);
  TimeSession Decode(const PageEntry& entry) const;
  void Store(const TimeSession& session);
  void CloseStored(int64_t frontier, const VisitSession& close);
  void Add(std::string_view key, int64_t weight);
  int64_t Remove(std::string_view key, int64_t weight);
  void LimitOpenPages();

  SessionListHead& head_;
  bool are_shown_;
  PagedRows pages_;
  absl::btree_map<Place, TimeSession> put_;  // These are not in the pages.
  std::string key_;                          // Scratch.
};

}  // namespace freshet
