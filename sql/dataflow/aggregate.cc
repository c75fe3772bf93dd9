#include "sql/dataflow/aggregate.h"

#include <algorithm>
#include <utility>

#include "sql/dataflow/group_table.h"
#include "sql/dataflow/sharded_operator.h"

namespace freshet {
namespace {

// Groups are read, saved and handed on this many at a time.
constexpr size_t kGroupsPerPass = 1024;

template <typename Visit>
void ForEachPass(std::span<const uint32_t> groups, const Visit& visit) {
  for (size_t first = 0; first < groups.size(); first += kGroupsPerPass) {
    visit(groups.subspan(first, std::min(kGroupsPerPass, groups.size() - first)));
  }
}

class AggregateShard final : public Shard {
 public:
  AggregateShard(const Plan& plan, const JobContext& context, FailedRows& failed, Outlet outlet,
                 bool complete)
      : plan_(plan),
        context_(context),
        failed_(failed),
        outlet_(outlet),
        has_keys_(!std::get<Aggregate>(AggregateOf(plan).node).keys.empty()),
        complete_(complete),
        writer_(context, AggregateKeyspaces(AggregateOf(plan), context.job)[0]),
        table_(std::make_unique<GroupTable>(plan, context)) {
    GroupTable sample(plan, context);
    const std::string_view any_key;
    sample.Save(sample.Insert({&any_key, 1}), states_);
    empty_state_ = states_[0];
  }

  void Process(const HashedKeys& keys, const Batch& changes, std::span<const uint32_t> rows) {
    table_->Update(Touch(keys, rows), changes, rows);
  }

  // Readies the groups of `rows` for a change, and returns them.
  std::vector<uint32_t> Touch(const HashedKeys& keys, std::span<const uint32_t> rows) {
    const size_t known = table_->size();
    std::vector<uint32_t> groups = table_->Insert(keys, rows);
    marks_.resize(table_->size());
    if (!complete_) LoadFrom(known);

    ++stamp_;
    const size_t first_new = changed_.size();
    for (const uint32_t group : groups) {
      marks_[group].last_used = stamp_;
      if (!std::exchange(marks_[group].changed, true)) changed_.push_back(group);
    }
    NoteOldRows(std::span(changed_).subspan(first_new));
    return groups;
  }

  void Flush() override { FlushLast(changed_.size()); }

  bool FlushSome() override {
    FlushLast(std::min(changed_.size(), kEntriesPerRelease));
    return !changed_.empty();
  }

  void Evict() override {
    std::vector<UseStamp> stamps;
    stamps.reserve(marks_.size());
    for (const Mark& mark : marks_) stamps.push_back(mark.last_used);
    complete_ = false;
    KeepUsedAfter(MedianStamp(std::move(stamps)));
  }

  void Forget(const HashedKeys& keys, std::span<const uint32_t> rows, bool retracts) override {
    const std::vector<uint32_t> groups = Touch(keys, rows);
    if (!retracts) std::ranges::fill(old_rows_, std::string_view());
    table_->Load(groups, std::vector(groups.size(), empty_state_));
    const std::vector<storage::KeyspaceId> all =
        AggregateKeyspaces(AggregateOf(plan_), context_.job);
    for (const storage::KeyspaceId keyspace : std::span(all).subspan(1)) {
      StateWriter values(context_, keyspace);
      for (const uint32_t group : groups) values.DeletePrefix(table_->key(group));
      values.Stage();
    }
  }

  void ForgetBefore(std::string_view key) override { KeepUsedAfter(0, key); }

  size_t bytes() const override {
    return table_->bytes() + marks_.capacity() * sizeof(Mark) +
           changed_.capacity() * sizeof(uint32_t) +
           old_rows_.capacity() * sizeof(std::string_view) + old_row_bytes_.bytes();
  }

 private:
  struct Mark {
    UseStamp last_used = 0;
    bool changed = false;
    bool stored = false;
  };

  // The output rows of some groups.
  struct Output {
    Batch batch;
    ByteRows rows;
    std::vector<uint32_t> places;  // For each row, which of the groups it is of.
  };

  void FlushLast(size_t count) {
    const std::span<const uint32_t> flushed = std::span(changed_).last(count);
    table_->Settle(flushed);
    ForEachPass(flushed, [&](std::span<const uint32_t> groups) {
      Store(groups);
      EmitDifferences(groups, std::span(old_rows_).subspan(
                                  static_cast<size_t>(groups.data() - changed_.data())));
    });
    writer_.Stage();
    changed_.resize(changed_.size() - count);
    old_rows_.resize(changed_.size());
    if (!changed_.empty()) return;
    old_row_bytes_ = Arena();
    if (IsMostlyEmptied(emptied_, table_->size())) KeepUsedAfter(0);
  }

  void LoadFrom(size_t first) {
    if (first == table_->size()) return;
    std::vector<std::string_view> keys;
    for (size_t group = first; group < table_->size(); ++group)
      keys.push_back(table_->key(static_cast<uint32_t>(group)));
    std::vector<uint32_t> found;
    std::vector<std::string> states;
    writer_.Head().MultiGet(keys, [&](size_t i, std::string_view state) {
      found.push_back(static_cast<uint32_t>(first + i));
      states.emplace_back(state);
      marks_[first + i].stored = true;
    });
    table_->Load(found, states);
  }

  // A group whose result fails is set aside with `weight`, and has no row.
  Output ReadOutput(std::span<const uint32_t> groups, int64_t weight) {
    Output output;
    std::vector<uint32_t> present;
    for (uint32_t place = 0; place < groups.size(); ++place) {
      if (has_keys_ ? table_->row_count(groups[place]) <= 0 : !marks_[groups[place]].stored)
        continue;
      present.push_back(groups[place]);
      output.places.push_back(place);
    }
    if (present.empty()) return output;

    RowErrors errors;
    output.batch = {table_->Results(present, errors), std::vector<int64_t>(present.size(), weight)};
    if (!errors.empty()) {
      failed_.Add(output.batch, errors);
      std::vector<uint32_t> sound = RowsWithout(errors, present.size());
      output.batch = output.batch.Take(sound);
      for (uint32_t& row : sound) row = output.places[row];
      output.places = std::move(sound);
    }
    output.rows = EncodeRows(output.batch.columns, output.batch.size());
    return output;
  }

  void NoteOldRows(std::span<const uint32_t> groups) {
    const Output old = ReadOutput(groups, -1);
    const size_t first = old_rows_.size();
    old_rows_.resize(first + groups.size());
    for (size_t row = 0; row < old.places.size(); ++row)
      old_rows_[first + old.places[row]] = old_row_bytes_.Copy(old.rows[row]);
  }

  void Store(std::span<const uint32_t> groups) {
    table_->Save(groups, states_);
    for (size_t i = 0; i < groups.size(); ++i) {
      Mark& mark = marks_[groups[i]];
      // A count of zero does not prove a group empty: in mid-step its sums can still differ.
      const bool keep = !has_keys_ || states_[i] != empty_state_;
      if (keep) writer_.run().Put(table_->key(groups[i]), states_[i]);
      if (!keep && mark.stored) writer_.run().Delete(table_->key(groups[i]));
      if (!keep) ++emptied_;
      mark.stored = keep;
      mark.changed = false;
    }
    writer_.StageIfLarge();
  }

  void EmitDifferences(std::span<const uint32_t> groups, std::span<std::string_view> old_rows) {
    const Output now = ReadOutput(groups, 1);
    std::vector<uint32_t> added;
    for (uint32_t row = 0; row < now.places.size(); ++row) {
      std::string_view& old_row = old_rows[now.places[row]];
      if (old_row == now.rows[row]) {
        old_row = {};
      } else {
        added.push_back(row);
      }
    }
    std::vector<std::string_view> retracted;
    for (const std::string_view old_row : old_rows.first(groups.size())) {
      if (!old_row.empty()) retracted.push_back(old_row);
    }
    if (!retracted.empty())
      outlet_.Emit(
          {DecodeRows(retracted, plan_.types), std::vector<int64_t>(retracted.size(), -1)});
    outlet_.Emit(added.size() == now.batch.size() ? now.batch : now.batch.Take(added));
  }

  void KeepUsedAfter(UseStamp stamp, std::string_view least_key = {}) {
    std::vector<uint32_t> kept;
    std::vector<Mark> marks;
    for (uint32_t group = 0; group < marks_.size(); ++group) {
      if (marks_[group].last_used <= stamp || !marks_[group].stored) continue;
      if (table_->key(group) < least_key) continue;
      kept.push_back(group);
      marks.push_back(marks_[group]);
    }
    auto table = std::make_unique<GroupTable>(plan_, context_);
    ForEachPass(kept, [&](std::span<const uint32_t> groups) {
      std::vector<std::string_view> keys;
      for (const uint32_t group : groups) keys.push_back(table_->key(group));
      table_->Save(groups, states_);
      table->Load(table->Insert(keys), states_);
    });
    table_ = std::move(table);
    marks_ = std::move(marks);
    changed_.shrink_to_fit();
    old_rows_.shrink_to_fit();
    emptied_ = 0;
  }

  const Plan& plan_;
  const JobContext& context_;
  FailedRows& failed_;
  Outlet outlet_;
  bool has_keys_;
  bool complete_;  // Every stored group is in the table, so a new one needs no look-up.
  StateWriter writer_;
  std::unique_ptr<GroupTable> table_;
  std::vector<Mark> marks_;  // By group.
  UseStamp stamp_ = 0;
  size_t emptied_ = 0;

  std::vector<uint32_t> changed_;
  std::vector<std::string_view> old_rows_;  // Of `changed_`; empty for a group that had none.
  Arena old_row_bytes_;

  std::string empty_state_;
  std::vector<std::string> states_;  // Scratch.
};

class AggregateOperator final : public ShardedOperator {
 public:
  AggregateOperator(const Plan& plan, const JobContext& context, FailedRows& failed, Outlet outlet)
      : ShardedOperator(context), keys_(std::get<Aggregate>(AggregateOf(plan).node).keys) {
    const bool complete =
        IsEmpty(context.store.Head(AggregateKeyspaces(AggregateOf(plan), context.job)[0]));
    owes_first_row_ = complete && keys_.empty();
    const size_t shards = keys_.empty() ? 1 : UsualShardCount();
    for (size_t i = 0; i < shards; ++i)
      AddShard(std::make_unique<AggregateShard>(plan, context, failed, outlet, complete));
    ExpireKeys(AggregateOf(plan).expiry, AggregateKeyspaces(AggregateOf(plan), context.job));
  }

  void Push(size_t /*port*/, const Batch& changes) override {
    const HashedKeys keys(changes, keys_);
    Route(keys, AllRows(changes.size()), [&](Shard& shard, std::span<const uint32_t> rows) {
      static_cast<AggregateShard&>(shard).Process(keys, changes, rows);
    });
  }

  void Hold() override {}

  void Finish() override {
    if (std::exchange(owes_first_row_, false)) {
      const HashedKeys no_key(EncodeKeys({}, 1));
      Route(no_key, AllRows(1), [&](Shard& shard, std::span<const uint32_t> rows) {
        static_cast<AggregateShard&>(shard).Touch(no_key, rows);
      });
    }
    ShardedOperator::Finish();
  }

 private:
  const std::vector<uint32_t>& keys_;
  bool owes_first_row_ = false;
};

}  // namespace

std::unique_ptr<Operator> MakeAggregateOperator(const Plan& plan, const JobContext& context,
                                                FailedRows& failed, Outlet outlet) {
  return std::make_unique<AggregateOperator>(plan, context, failed, outlet);
}

}  // namespace freshet
