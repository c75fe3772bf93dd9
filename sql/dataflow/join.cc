#include "sql/dataflow/join.h"

#include <algorithm>
#include <array>
#include <utility>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/join_probe.h"
#include "sql/dataflow/match_counts.h"
#include "sql/dataflow/matchable_rows.h"
#include "sql/dataflow/row_emitter.h"
#include "sql/dataflow/sharded_operator.h"
#include "storage/store/bag.h"

namespace freshet {
namespace {

storage::KeyspaceId BagsKeyspace(const Plan& plan, RelationId job, size_t port) {
  return StateKeyspace(job, plan.id, static_cast<uint16_t>(2 * port));
}

storage::KeyspaceId PagesKeyspace(const Plan& plan, RelationId job, size_t port) {
  return StateKeyspace(job, plan.id, static_cast<uint16_t>(2 * port + 1));
}

storage::KeyspaceId CountsKeyspace(const Plan& plan, RelationId job) {
  return StateKeyspace(job, plan.id, 4);
}

class JoinShard final : public Shard {
 public:
  JoinShard(const Plan& plan, const JobContext& context, Outlet outlet, bool complete)
      : plan_(plan),
        context_(context),
        outlet_(outlet),
        complete_(complete),
        kind_(std::get<Join>(plan.node).kind),
        sides_{MakeSide(0), MakeSide(1)},
        counts_(context, CountsKeyspace(plan, context.job), index_) {}

  void Process(const Arrival& arrival, std::span<const uint32_t> rows) {
    const std::vector<uint32_t> entries = index_.Insert(arrival.keys, rows);
    for (JoinSide& side : sides_) side.Grow(complete_);
    last_used_.resize(index_.size());
    ++stamp_;
    const bool keeps_rows = arrival.port == 0 || GivesPairs(kind_);
    for (const uint32_t entry : entries) last_used_[entry] = stamp_;
    JoinSide& side = sides_[arrival.port];
    for (size_t i = 0; keeps_rows && i < rows.size(); ++i) {
      side.Prefetch(entries, i);
      side.Add(entries[i], arrival.rows[rows[i]], arrival.changes.weights[rows[i]]);
    }
    if (GivesPairs(kind_)) Probe(arrival, rows, entries);
    if (kind_ != JoinKind::kInner) CountAndEmitLoneRows(arrival, rows, entries);
  }

  void Flush() override { FlushAtMost(SIZE_MAX); }
  bool FlushSome() override { return FlushAtMost(kEntriesPerRelease); }

  void Evict() override {
    complete_ = false;
    KeepUsedAfter(MedianStamp(last_used_));
  }

  // The pairs that were given stay. Rows of an input that is not forgotten are without a match
  // again.
  void Forget(const HashedKeys& keys, std::span<const uint32_t> rows, bool /*retracts*/) override {
    const std::vector<uint32_t> entries = index_.Insert(keys, rows);
    for (JoinSide& side : sides_) side.Grow(complete_);
    last_used_.resize(index_.size(), stamp_);
    if (kind_ != JoinKind::kInner) counts_.Grow(complete_);
    for (const size_t port : {0U, 1U}) {
      if (!plan_.inputs[port].append_only) continue;
      for (const uint32_t entry : entries) {
        sides_[port].Erase(entry);
        if (kind_ != JoinKind::kInner) counts_.Clear(entry, port);
      }
    }
    emptied_ += entries.size();
  }

  void ForgetBefore(std::string_view key) override { KeepUsedAfter(0, key); }

  size_t bytes() const override {
    return index_.bytes() + last_used_.capacity() * sizeof(UseStamp) + sides_[0].bytes() +
           sides_[1].bytes() + counts_.bytes();
  }

 private:
  JoinSide MakeSide(size_t port) const {
    return {context_, BagsKeyspace(plan_, context_.job, port),
            PagesKeyspace(plan_, context_.job, port), plan_.inputs[port].append_only, index_};
  }

  // Returns whether any entry is still to be flushed.
  bool FlushAtMost(size_t entries) {
    for (JoinSide& side : sides_) emptied_ += side.Flush(entries);
    const std::array<std::vector<uint32_t>, 2> flipped = counts_.Flush(entries);
    for (const size_t port : {0U, 1U}) {
      for (const bool matched : {false, true}) RestateLoneRows(1 - port, flipped[port], matched);
      emptied_ += static_cast<size_t>(
          std::ranges::count_if(flipped[port], [&](uint32_t entry) { return IsEmpty(entry); }));
    }
    if (!sides_[0].IsFlushed() || !sides_[1].IsFlushed() || !counts_.IsFlushed()) return true;
    if (IsMostlyEmptied(emptied_, index_.size())) KeepUsedAfter(0);
    return false;
  }

  bool IsEmpty(uint32_t entry) const {
    return sides_[0].IsEmpty(entry) && sides_[1].IsEmpty(entry) &&
           (kind_ == JoinKind::kInner || counts_.IsEmpty(entry));
  }

  void CountAndEmitLoneRows(const Arrival& arrival, std::span<const uint32_t> rows,
                            std::span<const uint32_t> entries) {
    const size_t port = arrival.port;
    counts_.Grow(complete_);
    if (GivesLoneRows(kind_, 1 - port)) {
      for (size_t i = 0; i < rows.size(); ++i)
        counts_.Add(entries[i], port, arrival.changes.weights[rows[i]]);
    }
    if (!GivesLoneRows(kind_, port)) return;
    std::array<std::vector<uint32_t>, 2> by_match;
    for (size_t i = 0; i < rows.size(); ++i)
      by_match[counts_.HasRows(entries[i], 1 - port) ? 1 : 0].push_back(rows[i]);
    for (const bool matched : {false, true}) {
      const std::vector<uint32_t>& chosen = by_match[matched ? 1 : 0];
      if (!chosen.empty() && HasLoneRows(kind_, matched))
        outlet_.Emit(LoneRows(plan_, port, arrival.changes.Take(chosen), matched));
    }
  }

  // For those of `flipped` whose rows in `port` now have a match, or now have none.
  void RestateLoneRows(size_t port, std::vector<uint32_t> flipped, bool matched) {
    std::erase_if(flipped,
                  [&](uint32_t entry) { return counts_.HasRows(entry, 1 - port) != matched; });
    RowEmitter rows(plan_.inputs[port].types, [&](const Batch& batch) {
      context_.cancel.ThrowIfCancelled();
      Batch retracted = batch;
      for (int64_t& weight : retracted.weights) weight = -weight;
      outlet_.Emit(LoneRows(plan_, port, std::move(retracted), !matched));
      outlet_.Emit(LoneRows(plan_, port, batch, matched));
    });
    JoinSide& side = sides_[port];
    for (size_t first = 0; first < flipped.size();) {
      std::vector<uint32_t> missing;
      size_t end = first;
      for (; end < flipped.size() && missing.size() < kKeysPerLoad; ++end) {
        if (!side.IsLoaded(flipped[end])) missing.push_back(flipped[end]);
      }
      if (!missing.empty()) side.Load(missing);
      for (; first < end; ++first) AddAllRows(side, flipped[first], rows);
      rows.Emit();
      for (const uint32_t entry : missing) side.Unload(entry);
    }
  }

  static void AddAllRows(JoinSide& side, uint32_t entry, RowEmitter& rows) {
    bool has_pages = false;
    const auto add = [&](std::string_view row, int64_t weight) {
      if (row.empty()) {
        has_pages = true;
      } else {
        rows.Add(row, weight);
      }
    };
    storage::ForEachInBag(side.Read(entry), add);
    if (!has_pages) return;
    for (storage::Cursor pages = side.ScanPages(entry); pages.Next(); rows.Emit())
      storage::ForEachInBag(pages.value(), add);
  }

  void Probe(const Arrival& arrival, std::span<const uint32_t> rows,
             std::span<const uint32_t> entries) {
    Matches matches(arrival, plan_.inputs[1 - arrival.port].types, context_.cancel, outlet_);
    SideProbe(sides_[1 - arrival.port], matches).Run(rows, entries);
  }

  void KeepUsedAfter(UseStamp stamp, std::string_view least_key = {}) {
    KeyIndex index;
    std::vector<uint32_t> kept;
    std::vector<UseStamp> last_used;
    for (uint32_t entry = 0; entry < index_.size(); ++entry) {
      if (last_used_[entry] <= stamp || IsEmpty(entry) || index_.key(entry) < least_key) continue;
      index.Insert(index_.key(entry), HashBytes(index_.key(entry)));
      kept.push_back(entry);
      last_used.push_back(last_used_[entry]);
    }
    index_ = std::move(index);
    last_used_ = std::move(last_used);
    for (JoinSide& side : sides_) side.Keep(kept);
    if (kind_ != JoinKind::kInner) counts_.Keep(kept);
    emptied_ = 0;
  }

  const Plan& plan_;
  const JobContext& context_;
  Outlet outlet_;
  bool complete_;  // Every stored key is in the index, so a new one needs no look-up.
  JoinKind kind_;
  KeyIndex index_;
  std::array<JoinSide, 2> sides_;
  MatchCounts counts_;  // Unused by an inner join.
  std::vector<UseStamp> last_used_;
  UseStamp stamp_ = 0;
  size_t emptied_ = 0;
};

class JoinOperator final : public ShardedOperator {
 public:
  JoinOperator(const Plan& plan, const JobContext& context, Outlet outlet)
      : ShardedOperator(context), plan_(plan), join_(std::get<Join>(plan.node)), outlet_(outlet) {
    const bool complete = std::ranges::all_of(
        JoinKeyspaces(plan, context.job),
        [&](storage::KeyspaceId keyspace) { return IsEmpty(context.store.Head(keyspace)); });
    for (size_t i = 0; i < UsualShardCount(); ++i)
      AddShard(std::make_unique<JoinShard>(plan, context, outlet, complete));
    ExpireKeys(plan.expiry, JoinKeyspaces(plan, context.job));
  }

  void Push(size_t port, const Batch& changes) override {
    const std::vector<uint32_t>& key_columns = port == 0 ? join_.left_keys : join_.right_keys;
    const std::vector<uint32_t> matchable = MatchableRows(changes, join_, key_columns);
    if (matchable.size() < changes.size() && GivesLoneRows(join_.kind, port)) {
      std::vector<uint32_t> others;
      std::ranges::set_difference(AllRows(changes.size()), matchable, std::back_inserter(others));
      outlet_.Emit(LoneRows(plan_, port, changes.Take(others), /*matched=*/false));
    }
    const HashedKeys keys(changes, key_columns);
    const ByteRows rows = port == 0 || GivesPairs(join_.kind)
                              ? EncodeRows(changes.columns, changes.size())
                              : ByteRows();
    const Arrival arrival{port, changes, keys, rows};
    Route(keys, matchable, [&](Shard& shard, std::span<const uint32_t> part) {
      static_cast<JoinShard&>(shard).Process(arrival, part);
    });
  }

  void Hold() override {}

 private:
  const Plan& plan_;
  const Join& join_;
  Outlet outlet_;
};

}  // namespace

std::unique_ptr<Operator> MakeJoinOperator(const Plan& plan, const JobContext& context,
                                           Outlet outlet) {
  return std::make_unique<JoinOperator>(plan, context, outlet);
}

std::vector<storage::KeyspaceId> JoinKeyspaces(const Plan& plan, RelationId job) {
  return {BagsKeyspace(plan, job, 0), PagesKeyspace(plan, job, 0), BagsKeyspace(plan, job, 1),
          PagesKeyspace(plan, job, 1), CountsKeyspace(plan, job)};
}

}  // namespace freshet
