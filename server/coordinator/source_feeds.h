// The readers of one source. Jobs that have caught up share one, so that a record is fetched and
// decoded once. A job that is elsewhere in the topic has its own, which never passes the shared one
// and merges with it at the end of an epoch in which they stand at the same offsets.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/coordinator/bad_record_list.h"
#include "server/coordinator/coordinator.h"
#include "server/coordinator/meters.h"
#include "server/coordinator/paced_reader.h"
#include "server/coordinator/partition_progress.h"
#include "server/coordinator/totals.h"

namespace freshet {

// What one epoch takes from readers. More saves no fixed cost that matters, and delays writes.
inline size_t IntakeBytes(const MemoryBudget& budget) {
  return std::min(size_t{32} << 20, budget.Share(MemoryUse::kSources) / 4);
}

// What an epoch has taken from readers so far.
struct Intake {
  bool backlog = false;  // More is on its way.
  bool full = false;     // Some reader has given all that one epoch takes.
};

// What a job would rather not read yet, because its watermarks would only make it hold the rows. A
// reader follows this as far as all its jobs agree.
struct Restraint {
  bool is_total = false;
  std::set<int32_t> partitions;
  bool goes_by_time = true;
};

class SourceFeeds {
  struct Feed;

 public:
  // A job's place on a reader.
  class Subscription {
   public:
    // With no offsets, it joins the shared reader where the last commit left that.
    Subscription(SourceFeeds& source, std::vector<uint32_t> columns, std::optional<Offsets> from);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

    bool is_shared() const;
    const Offsets& offsets() const;       // As the last epoch left them.
    const Offsets& next_offsets() const;  // With this epoch's chunks.
    const std::string& outage() const;
    const std::map<int32_t, PartitionGauge>& progress() const;  // With this epoch's chunks.
    bool is_restrained() const;  // Whether this epoch takes nothing from its reader.
    bool HasChanges() const;

    void Restrain(Restraint restraint) { restraint_ = std::move(restraint); }

    // Lag monitors are not told where its reader stands. They may watch the very group whose
    // offsets it is heading for.
    void GoUnreported() { is_reported_ = false; }

    // Gives each of this epoch's chunks, with its rows in this subscription's columns, and then
    // the misfits in those. Throws if the reader has failed.
    using Visit = std::function<void(const SourceChunk&, Batch, std::span<const Misfit>)>;
    void Read(const Visit& visit) const;

   private:
    friend class SourceFeeds;
    SourceFeeds& source_;
    std::vector<uint32_t> columns_;
    Feed* feed_;
    Restraint restraint_;
    bool is_reported_ = true;
  };

  // `wake` is called, on any thread, when a reader has more.
  SourceFeeds(RelationPtr source, const Machinery& machinery, std::function<void()> wake);
  ~SourceFeeds();

  // Between epochs. Readers connect again if its columns, secrets or connection have changed.
  void Redefine(RelationPtr source);

  // For a source that now reads another topic, once it has no subscription and no stored state.
  void StartOver(RelationPtr source);

  const Relation& source() const { return *source_; }

  size_t reader_count() const { return feeds_.size(); }
  bool HasReached(const Offsets& target) const;
  void Measure(SourceMeter& meter) const;

  // An epoch calls these in turn; Gather as often as it likes, with a limit for each reader.
  void BeginEpoch();
  void Gather(size_t limit_bytes, Intake& intake);
  void EndEpoch();

  // Called when every epoch so far is durable.
  void ReportDurable();

 private:
  struct Feed {
    void DropReader();

    Offsets offsets;       // As the last epoch left them.
    Offsets next_offsets;  // With `taken`.
    std::vector<Subscription*> subscriptions;
    std::vector<uint32_t> columns;  // Ascending.
    std::unique_ptr<PacedReader> reader;
    std::vector<SourceChunk> taken;  // For this epoch.
    std::vector<SourceChunk> held;   // Ahead of the shared reader.
    Reservation memory;              // Of those two.
    std::map<int32_t, PartitionGauge> progress;
    size_t taken_rows = 0;
    bool backlog = false;
    bool is_restrained = false;
    std::string outage;
    std::optional<SqlError> failure;
  };

  Feed& AddFeed(Offsets from);
  static void FollowRestraints(Feed& feed);
  bool MustYield(const Feed& feed) const;
  void Fill(Feed& feed, size_t limit_bytes);
  void Offer(Feed& feed, SourceChunk chunk);
  void Regroup();
  void Count(const SourceChunk& chunk);

  RelationPtr source_;
  const Machinery& machinery_;
  std::function<void()> wake_;
  std::list<Feed> feeds_;     // The first is the shared one.
  size_t catch_up_rows_ = 0;  // The most that another took in the last epoch.
  std::unique_ptr<BadRecordList> bad_records_;
  std::optional<Offsets> stored_offsets_;
  std::map<int32_t, PartitionTotals> totals_;  // Of what the shared reader has taken.
  Offsets ends_;
  std::string failure_;  // Of the shared reader, which goes when its jobs halt.
};

}  // namespace freshet
