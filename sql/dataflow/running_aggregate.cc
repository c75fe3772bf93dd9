#include "sql/dataflow/running_aggregate.h"

#include <utility>

#include "sql/dataflow/key_index.h"
#include "sql/dataflow/stored_cell.h"

namespace freshet {

RunningAggregate::RunningAggregate(AggregateKind kind, Type argument, Type result,
                                   StateWriter* counts)
    : kind_(kind), argument_(argument), counts_(counts), results_(result) {}

RunningAggregate::Lane& RunningAggregate::LaneOf(std::string& summary) {
  if (lanes_.empty() || lanes_.back().summary != &summary) {
    const auto change = static_cast<uint32_t>(changes_.size());
    const auto mark = static_cast<uint32_t>(marks_.size());
    lanes_.push_back({&summary, change, change, mark, mark});
  }
  return lanes_.back();
}

void RunningAggregate::Change(std::string& summary, Cell value, std::string_view count_key,
                              int8_t sign) {
  ++LaneOf(summary).end_change;
  if (value) value = bytes_.Copy(*value);
  changes_.push_back({value, bytes_.Copy(count_key), sign});
  if (changes_.size() >= 4 * kBatchRows || bytes_.bytes() > 4 * kBatchBytes) Apply();
}

void RunningAggregate::WantResult(std::string& summary) {
  ++LaneOf(summary).end_mark;
  marks_.push_back(static_cast<uint32_t>(changes_.size()));
}

// Only a value's first copy is added, and that same form is taken back with its last.
void RunningAggregate::DropRepeats() {
  struct Count {
    int64_t stored = 0;
    int64_t copies = 0;
    Cell form;
  };
  KeyIndex index;
  std::vector<uint32_t> numbers;
  numbers.reserve(changes_.size());
  for (const Noted& change : changes_)
    numbers.push_back(index.Insert(change.count_key, HashBytes(change.count_key)));
  std::vector<std::string_view> keys(index.size());
  for (uint32_t i = 0; i < keys.size(); ++i) keys[i] = index.key(i);
  std::vector<Count> counts(keys.size());
  counts_->Head().MultiGet(keys, [&](size_t i, std::string_view stored) {
    const char* in = bytes_.Copy(stored).data();
    counts[i].stored = counts[i].copies = static_cast<int64_t>(ReadVarint(in));
    counts[i].form = ReadStoredCell(in);
  });

  for (size_t i = 0; i < changes_.size(); ++i) {
    Count& count = counts[numbers[i]];
    Noted& change = changes_[i];
    const bool was_absent = count.copies == 0;
    count.copies += change.sign;
    if (was_absent) count.form = change.value;
    change.value = count.form;
    if (!was_absent && count.copies > 0) change.sign = 0;
  }

  std::string stored;
  for (size_t i = 0; i < keys.size(); ++i) {
    stored.clear();
    AppendVarint(counts[i].copies, stored);
    AppendStoredCell(counts[i].form, stored);
    if (counts[i].copies > 0) {
      counts_->run().Put(keys[i], stored);
    } else if (counts[i].stored > 0) {
      counts_->run().Delete(keys[i]);
    }
  }
  counts_->Stage();
}

// Takes each lane to its next result, or to its end.
void RunningAggregate::RunRound(std::span<const uint32_t> active, Accumulator& accumulator,
                                size_t first_pick) {
  std::vector<uint32_t> groups;
  std::vector<int64_t> weights;
  std::vector<uint32_t> marked;
  ColumnBuilder values(argument_, active.size());
  for (const uint32_t number : active) {
    Lane& lane = lanes_[number];
    const bool has_mark = lane.mark < lane.end_mark;
    for (const uint32_t end = has_mark ? marks_[lane.mark] : lane.end_change; lane.change < end;
         ++lane.change) {
      const Noted& change = changes_[lane.change];
      if (change.sign == 0) continue;
      groups.push_back(number);
      weights.push_back(change.sign);
      AppendBorrowedCell(change.value, values);
    }
    if (!has_mark) continue;
    picks_[first_pick + lane.mark++] = static_cast<uint32_t>(results_.size() + marked.size());
    marked.push_back(number);
  }
  accumulator.Update(groups, values.Finish(), weights);
  const auto first_place = static_cast<uint32_t>(results_.size());
  RowErrors errors;
  results_.AppendCopies(accumulator.Results(marked, &errors));
  for (RowError& error : errors) failures_.emplace(first_place + error.row, std::move(error.error));
}

void RunningAggregate::Apply() {
  if (lanes_.empty()) return;
  if (counts_ != nullptr && !changes_.empty()) DropRepeats();
  const auto accumulator = MakeAccumulator(kind_, argument_);
  accumulator->Resize(lanes_.size());
  std::vector<uint32_t> loaded;
  std::vector<const char*> saved;
  for (uint32_t lane = 0; lane < lanes_.size(); ++lane) {
    if (lanes_[lane].summary->empty()) continue;
    loaded.push_back(lane);
    saved.push_back(lanes_[lane].summary->data());
  }
  accumulator->Load(loaded, saved);

  const size_t first_pick = picks_.size();
  picks_.resize(first_pick + marks_.size());
  for (std::vector<uint32_t> active = AllRows(lanes_.size()); !active.empty();) {
    RunRound(active, *accumulator, first_pick);
    std::erase_if(active, [&](uint32_t number) {
      const Lane& lane = lanes_[number];
      return lane.change == lane.end_change && lane.mark == lane.end_mark;
    });
  }

  std::vector<std::string> summaries(lanes_.size());
  accumulator->Save(AllRows(lanes_.size()), summaries);
  for (size_t lane = 0; lane < lanes_.size(); ++lane)
    *lanes_[lane].summary = std::move(summaries[lane]);
  lanes_.clear();
  changes_.clear();
  marks_.clear();
  bytes_ = Arena();
}

Column RunningAggregate::TakeResults(RowErrors& errors) {
  Apply();
  for (uint32_t row = 0; row < picks_.size() && !failures_.empty(); ++row) {
    if (const auto failure = failures_.find(picks_[row]); failure != failures_.end())
      errors.push_back({row, failure->second});
  }
  failures_.clear();
  return results_.Finish().Take(std::exchange(picks_, {}));
}

}  // namespace freshet
