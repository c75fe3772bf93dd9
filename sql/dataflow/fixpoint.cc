#include "sql/dataflow/fixpoint.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/key_index.h"
#include "sql/dataflow/row_emitter.h"
#include "sql/dataflow/state_writer.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

struct WeightedRow {
  bool operator==(const WeightedRow&) const = default;

  std::string_view row;
  int64_t weight = 0;
};

// A row that the step under way has touched. Under UNION, its forms are those that are equal in
// SQL.
struct Entry {
  std::vector<WeightedRow> derivations;
  WeightedRow shown;
  WeightedRow shown_before;
  bool is_lost = false;
  bool is_candidate = false;
};

class FixpointOperator final : public Operator {
 public:
  FixpointOperator(const Plan& plan, const JobContext& context, RecursiveStep step, Outlet outlet)
      : types_(plan.types),
        distinct_(std::get<Fixpoint>(plan.node).distinct),
        context_(context),
        step_(std::move(step)),
        outlet_(outlet),
        writer_(context, StateKeyspace(context.job, plan.id, 0)),
        memory_(context.budget, MemoryUse::kQueries) {}

  void Push(size_t /*port*/, const Batch& changes) override {
    const ByteRows rows = EncodeRows(changes.columns, changes.size());
    const HashedKeys keys(distinct_ ? EncodeKeys(changes.columns, changes.size())
                                    : EncodeRows(changes.columns, changes.size()));
    const std::lock_guard lock(mutex_);
    const std::vector<uint32_t> numbers = index_.Insert(keys, AllRows(changes.size()));
    LoadNewEntries();
    for (size_t i = 0; i < numbers.size(); ++i) Count(numbers[i], rows[i], changes.weights[i]);
    const size_t bytes = index_.bytes() + arena_.bytes() +
                         entries_.capacity() * (sizeof(Entry) + 2 * sizeof(WeightedRow));
    // A small step goes ahead even when queries have taken all that there is.
    if (bytes > kBatchBytes && !memory_.TryResize(bytes)) {
      throw SqlError(SqlState::kOutOfMemory, "out of memory")
          .WithDetail(
              fmt::format("One change reaches {} rows of a recursive query.", entries_.size()))
          .WithHint("Check that the recursion ends, or start the server with a larger --memory.");
    }
  }

  void Finish() override {
    if (entries_.empty()) return;
    RunRounds(lost_, &FixpointOperator::Hide);
    is_showing_ = true;
    RunRounds(candidates_, &FixpointOperator::Show);
    is_showing_ = false;
    StoreAndEmit();
    index_ = KeyIndex();
    entries_ = std::vector<Entry>();
    arena_ = Arena();
    memory_.Resize(0);
  }

 private:
  void LoadNewEntries() {
    const size_t first = entries_.size();
    entries_.resize(index_.size());
    std::vector<std::string_view> keys;
    for (size_t number = first; number < entries_.size(); ++number)
      keys.push_back(index_.key(static_cast<uint32_t>(number)));
    writer_.Head().MultiGet(keys, [&](size_t i, std::string_view stored) {
      Entry& entry = entries_[first + i];
      const char* in = arena_.Copy(stored).data();
      const char* end = in + stored.size();
      // The form that is shown comes first, and a stored row is always shown.
      while (in != end) entry.derivations.push_back({ReadSized(in), UnZigZag(ReadVarint(in))});
      entry.shown = entry.shown_before = Wanted(entry);
    });
  }

  void Count(uint32_t number, std::string_view row, int64_t weight) {
    Entry& entry = entries_[number];
    auto form = std::ranges::find(entry.derivations, row, &WeightedRow::row);
    if (form == entry.derivations.end())
      form = entry.derivations.insert(form, {arena_.Copy(row), 0});
    if (__builtin_add_overflow(form->weight, weight, &form->weight)) {
      throw SqlError(SqlState::kProgramLimitExceeded,
                     "a recursive query has more copies of one row than a bigint can count");
    }
    // While rows are only being shown, a retraction is one that cancels within its round.
    if (weight < 0 && !is_showing_ && !std::exchange(entry.is_lost, true)) lost_.push_back(number);
    if (!std::exchange(entry.is_candidate, true)) candidates_.push_back(number);
  }

  WeightedRow Wanted(const Entry& entry) const {
    const auto form = std::ranges::find_if(entry.derivations,
                                           [](const WeightedRow& row) { return row.weight > 0; });
    if (form == entry.derivations.end()) return {};
    return {form->row, distinct_ ? 1 : form->weight};
  }

  // These give the change that the step is to see.
  WeightedRow Hide(Entry& entry) const {
    const WeightedRow hidden = std::exchange(entry.shown, {});
    return {hidden.row, -hidden.weight};
  }

  WeightedRow Show(Entry& entry) const {
    entry.is_candidate = false;
    const WeightedRow wanted = Wanted(entry);
    if (wanted.weight <= entry.shown.weight) return {};
    return {wanted.row, wanted.weight - std::exchange(entry.shown, wanted).weight};
  }

  void RunRounds(std::vector<uint32_t>& work,
                 WeightedRow (FixpointOperator::*change)(Entry&) const) {
    for (size_t round = 0; !work.empty(); ++round) {
      if (round == kMaxRecursionRounds) {
        throw SqlError(
            SqlState::kProgramLimitExceeded,
            fmt::format("recursive query did not end within {} rounds", kMaxRecursionRounds));
      }
      context_.cancel.ThrowIfCancelled();
      // All of a round is decided first, since the step's output comes back while it is fed.
      std::vector<WeightedRow> changes;
      for (const uint32_t number : std::exchange(work, {}))
        changes.push_back((this->*change)(entries_[number]));
      RowEmitter to_step(types_, [this](const Batch& batch) { step_.input.Emit(batch); });
      for (const auto& [row, weight] : changes) to_step.Add(row, weight);
      to_step.Emit();
      step_.finish();
    }
  }

  void StoreAndEmit() {
    RowEmitter output(types_, [this](const Batch& batch) { outlet_.Emit(batch); });
    std::string stored;
    for (uint32_t number = 0; number < entries_.size(); ++number) {
      Entry& entry = entries_[number];
      std::ranges::partition(entry.derivations,
                             [&](const WeightedRow& form) { return form.row == entry.shown.row; });
      stored.clear();
      for (const auto& [row, count] : entry.derivations) {
        if (count == 0) continue;
        AppendSized(row, stored);
        AppendVarint(ZigZag(count), stored);
      }
      if (stored.empty()) {
        writer_.run().Delete(index_.key(number));
      } else {
        writer_.run().Put(index_.key(number), stored);
      }
      writer_.StageIfLarge();

      if (entry.shown == entry.shown_before) continue;
      output.Add(entry.shown_before.row, -entry.shown_before.weight);
      output.Add(entry.shown.row, entry.shown.weight);
    }
    writer_.Stage();
    output.Emit();
  }

  std::span<const Type> types_;
  bool distinct_;
  const JobContext& context_;
  RecursiveStep step_;
  Outlet outlet_;

  std::mutex mutex_;  // Guards the rest in Push.
  StateWriter writer_;
  Reservation memory_;
  KeyIndex index_;
  Arena arena_;
  std::vector<Entry> entries_;
  std::vector<uint32_t> lost_;        // To be hidden.
  std::vector<uint32_t> candidates_;  // To be shown, if they have a derivation.
  bool is_showing_ = false;
};

}  // namespace

std::unique_ptr<Operator> MakeFixpointOperator(const Plan& plan, const JobContext& context,
                                               RecursiveStep step, Outlet outlet) {
  return std::make_unique<FixpointOperator>(plan, context, std::move(step), outlet);
}

}  // namespace freshet
