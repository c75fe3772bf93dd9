// What the two shards behind sessions.h share: holding changes, judging them and handing on rows.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "sql/dataflow/session_list.h"
#include "sql/dataflow/time_operators.h"

namespace freshet {

// A batch on its way to the shards.
struct SessionInput {
  const Batch& changes;
  const HashedKeys& keys;
  std::span<const int64_t> watermarks;  // In terms of the time. Empty if no row can be behind.
  ByteRows rows;                        // Without calls: StoredSessionColumns, encoded.
};

// All but those that tell of one change, and so differ between a row and its retraction.
std::vector<uint32_t> StoredSessionColumns(const Plan& plan);

class SessionShard : public KeyedShard {
 public:
  // All of it outlives the shard.
  struct Setting {
    const Plan& plan;
    TimeServices services;
    Outlet outlet;
    int64_t frontier = INT64_MIN;  // As of the last step's end.
  };

  void Process(const SessionInput& input, std::span<const uint32_t> rows);
  size_t bytes() const override;

 protected:
  // One change, or with calls, some that follow each other and are sure to share a session.
  struct Held {
    bool is_behind() const { return start < watermark; }

    int64_t start;
    int64_t end;
    int64_t watermark;
    uint32_t number;  // Counts from 0 in each flush.
    uint32_t older;   // Of the same partition.
    uint32_t report;  // If it is behind, its place in `behind_`.
  };

  SessionShard(const Home& home, const Setting& setting);

  // rows[i] of the input has joined the Held of numbers[i]. There are now `count` of those.
  virtual void Keep(const SessionInput& input, std::span<const uint32_t> rows,
                    std::span<const uint32_t> numbers, size_t count) = 0;
  virtual void ForgetHeld() = 0;

  virtual bool Apply(const Held& change, SessionList& list) = 0;  // False if it is late.

  // Calls Output for each of the session's rows.
  virtual void Restate(const TimeSession& session, int64_t sign, SessionList& list) = 0;
  virtual void Drop(const TimeSession& /*session*/, SessionList& /*list*/) {}

  // What Output was given.
  struct Pending {
    std::vector<std::string_view> partitions;
    std::vector<std::string_view> items;
    Column starts;
    Column ends;
    std::vector<int64_t> weights;
  };
  virtual Batch Decode(Pending pending) = 0;

  // Takes the sessions that a change meets out of the list. `bounds` are those of its merger with
  // the open ones. The caller puts the closed ones back.
  struct Meeting {
    TimeSession bounds;
    std::vector<TimeSession> open;
    std::vector<TimeSession> closed;
  };
  Meeting& Meet(const Held& change, SessionList& list);

  void Hide(TimeSession& session, SessionList& list);
  void Output(const TimeSession& session, std::string_view item, int64_t weight);

  const Plan& plan() const { return setting_.plan; }
  const Sessions& node() const { return node_; }
  FailedRows& failed() const { return setting_.services.failed; }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Partition final : SessionListHead {
    uint32_t newest_held = kNone;
  };

  struct Behind {
    uint32_t batch;
    uint32_t row;
  };

  std::unique_ptr<KeyState> NewState() final { return std::make_unique<Partition>(); }
  void BeginFlush(std::span<const uint32_t> changed) final;
  void Update(uint32_t entry);
  void Show(TimeSession& session, SessionList& list);
  void Emit();
  void ReportLate();

  const Setting& setting_;
  const Sessions& node_;
  StateWriter page_writer_;

  std::vector<Held> held_;
  std::vector<Behind> behind_;
  std::vector<Batch> behind_rows_;
  size_t behind_bytes_ = 0;
  std::vector<Behind> late_;

  std::string_view partition_;  // The one that is being flushed.
  Pending pending_;
  ColumnBuilder starts_;
  ColumnBuilder ends_;
  Arena items_;

  std::vector<Held> changes_;  // Scratch, as is the next.
  Meeting meeting_;
};

std::unique_ptr<SessionShard> MakeSessionRowsShard(const KeyedShard::Home& home,
                                                   const SessionShard::Setting& setting);
std::unique_ptr<SessionShard> MakeSessionGroupsShard(const KeyedShard::Home& home,
                                                     const SessionShard::Setting& setting);

}  // namespace freshet
