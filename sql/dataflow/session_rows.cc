// Sessions without calls, which keep their rows. A session stays shown while its bounds stand, and
// a change of its rows then goes out by itself.
#include <algorithm>
#include <utility>

#include "sql/dataflow/session_bounds.h"
#include "sql/dataflow/session_shard.h"

namespace freshet {
namespace {

uint64_t LengthOf(const TimeSession& session) {
  return static_cast<uint64_t>(session.end) - static_cast<uint64_t>(session.start);
}

void MoveToLane(const TimeSession& session, uint64_t lane, SessionList& list) {
  if (session.lane == lane) return;
  list.ForEachRow(session, [&](int64_t time, std::string_view row, int64_t weight) {
    list.RemoveRow(session.lane, time, row, weight);
    list.AddRow(lane, time, row, weight);
  });
}

class SessionRowsShard final : public SessionShard {
 public:
  SessionRowsShard(const Home& home, const Setting& setting)
      : SessionShard(home, setting), stored_columns_(StoredSessionColumns(plan())) {
    for (const uint32_t column : stored_columns_) stored_types_.push_back(plan().types[column]);
  }

  size_t bytes() const override {
    return SessionShard::bytes() + held_rows_.capacity() * sizeof(HeldRow) + held_bytes_.bytes();
  }

 private:
  struct HeldRow {
    std::string_view row;
    int64_t weight;
  };

  void Keep(const SessionInput& input, std::span<const uint32_t> rows,
            std::span<const uint32_t> /*numbers*/, size_t /*count*/) override {
    for (const uint32_t row : rows)
      held_rows_.push_back({held_bytes_.Copy(input.rows[row]), input.changes.weights[row]});
  }

  void ForgetHeld() override {
    held_rows_ = std::vector<HeldRow>();
    held_bytes_ = Arena();
  }

  bool Apply(const Held& change, SessionList& list) override {
    const auto [row, weight] = held_rows_[change.number];
    if (weight < 0) return Remove(change, row, -weight, list);
    const int64_t added = weight - list.RemoveDebt(row, weight);
    return added == 0 || Insert(change, row, added, list);
  }

  bool Insert(const Held& change, std::string_view row, int64_t weight, SessionList& list) {
    auto& [merged, open, closed] = Meet(change, list);
    const bool is_late = merged.end < change.watermark;
    if (!is_late) merged.lane = ChooseLane(merged, open, closed, list);
    for (TimeSession& passed : closed) {
      if (!is_late) list.NoteOverlap(passed);
      list.Put(std::move(passed));
    }
    if (is_late) return false;

    if (open.size() == 1 && open[0].start == merged.start && open[0].end == merged.end)
      merged.is_shown = std::exchange(open[0].is_shown, false);
    for (TimeSession& part : open) Hide(part, list);
    for (const TimeSession& part : open) MoveToLane(part, merged.lane, list);
    list.AddRow(merged.lane, change.start, row, weight);
    if (merged.is_shown) Output(merged, row, weight);
    list.Put(std::move(merged));
    return true;
  }

  // That of the longest part, unless a session that stays apart is in the way there.
  static uint64_t ChooseLane(const TimeSession& merged, std::span<const TimeSession> parts,
                             std::span<const TimeSession> closed, SessionList& list) {
    const uint64_t lane = parts.empty() ? 0 : std::ranges::max(parts, {}, LengthOf).lane;
    const auto is_there = [lane](const TimeSession& session) { return session.lane == lane; };
    bool is_taken = std::ranges::any_of(closed, is_there);
    if (!std::ranges::all_of(parts, is_there)) {
      std::vector<TimeSession> others;
      list.Take(merged.start, merged.end, others);
      is_taken = is_taken || std::ranges::any_of(others, is_there);
      for (TimeSession& other : others) list.Put(std::move(other));
    }
    return is_taken ? list.NewLane() : lane;
  }

  bool Remove(const Held& change, std::string_view row, int64_t weight, SessionList& list) {
    holders_.clear();
    list.Take(std::max(change.start, change.watermark), change.start, holders_);
    std::ranges::sort(holders_, std::greater(), [](const TimeSession& session) {
      return std::pair(session.end, session.start);
    });
    for (TimeSession& session : holders_) weight -= RemoveFrom(session, change, row, weight, list);
    if (weight > 0 && change.is_behind()) return false;
    if (weight > 0) list.AddDebt(row, weight);
    return true;
  }

  // Puts back what is left of the session, and returns how much of `weight` it gave up. It gives up
  // none if that would leave a part that is already closed, which later operators could not take.
  int64_t RemoveFrom(TimeSession& session, const Held& change, std::string_view row, int64_t weight,
                     SessionList& list) {
    const int64_t time = change.start;
    int64_t removed = list.RemoveRow(session.lane, time, row, weight);
    auto [before, after] = list.TimesAround(session.lane, time);
    if (before && *before < session.start) before.reset();
    if (after && *after > session.end) after.reset();
    const bool stands =
        after == time || (before && after && *after <= SessionEnd(*before, node().gap));
    if (!stands && removed > 0 && before && SessionEnd(*before, node().gap) < change.watermark)
      list.AddRow(session.lane, time, row, std::exchange(removed, 0));
    if (removed > 0 && session.is_shown) Output(session, row, -removed);
    if (stands || removed == 0) {
      list.Put(std::move(session));
      return removed;
    }
    Hide(session, list);
    if (before) list.Put({session.start, SessionEnd(*before, node().gap), session.lane});
    if (after) list.Put({*after, session.end, session.lane});
    return removed;
  }

  void Restate(const TimeSession& session, int64_t sign, SessionList& list) override {
    list.ForEachRow(session, [&](int64_t /*time*/, std::string_view row, int64_t weight) {
      Output(session, row, sign * weight);
    });
  }

  void Drop(const TimeSession& session, SessionList& list) override {
    list.ForEachRow(session, [&](int64_t time, std::string_view row, int64_t weight) {
      list.RemoveRow(session.lane, time, row, weight);
    });
  }

  Batch Decode(Pending pending) override {
    std::vector<Column> stored = DecodeRows(pending.items, stored_types_);
    Batch output{.weights = std::move(pending.weights)};
    size_t next = 0;
    for (const Type type : plan().inputs[0].types) {
      const bool is_stored = next < stored.size() && stored_columns_[next] == output.columns.size();
      output.columns.push_back(is_stored ? std::move(stored[next++])
                                         : Value::Null(type).Repeat(output.size()));
    }
    output.columns.push_back(std::move(pending.starts));
    output.columns.push_back(std::move(pending.ends));
    return output;
  }

  std::vector<uint32_t> stored_columns_;
  std::vector<Type> stored_types_;
  std::vector<HeldRow> held_rows_;  // One for each Held.
  Arena held_bytes_;
  std::vector<TimeSession> holders_;  // Scratch.
};

}  // namespace

std::unique_ptr<SessionShard> MakeSessionRowsShard(const KeyedShard::Home& home,
                                                   const SessionShard::Setting& setting) {
  return std::make_unique<SessionRowsShard>(home, setting);
}

}  // namespace freshet
