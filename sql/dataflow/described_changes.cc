#include "sql/dataflow/described_changes.h"

#include "sql/plan/column_range.h"

namespace freshet {
namespace {

HashedKeys KeysOfChanges(const Changelog& node, const Batch& input) {
  if (node.key) return {input, *node.key};
  return HashedKeys(EncodeRows(input.Select(node.values).columns, input.size()));
}

class ChangelogShard final : public KeyedShard {
 public:
  explicit ChangelogShard(const Home& home) : KeyedShard(home) {}

  void Process(DescribedChanges& changes, std::span<const uint32_t> rows) {
    const std::vector<uint32_t> entries = Read(changes.keys(), rows);
    for (size_t i = 0; i < rows.size(); ++i) {
      if (!changes.Apply(rows[i], state<ValueStack>(entries[i]))) continue;
      MarkChanged(entries[i]);
      Measure(entries[i]);
    }
  }

 private:
  std::unique_ptr<KeyState> NewState() override { return std::make_unique<ValueStack>(); }
};

class ChangelogOperator final : public KeyedOperator {
 public:
  ChangelogOperator(const Plan& plan, const JobContext& context, FailedRows& failed, Outlet outlet)
      : KeyedOperator(context, plan.id, std::nullopt),
        node_(*TimeNodeOf<Changelog>(plan)),
        failed_(failed),
        outlet_(outlet) {
    for (size_t i = 0; i < UsualShardCount(); ++i)
      AddShard(std::make_unique<ChangelogShard>(home()));
  }

  void Push(size_t /*port*/, const Batch& input) override {
    DescribedChanges changes(node_, input);
    Route(changes.keys(), AllRows(input.size()), [&](Shard& shard, std::span<const uint32_t> rows) {
      static_cast<ChangelogShard&>(shard).Process(changes, rows);
    });
    failed_.Add(input, changes.UnmatchedDeletes());
    outlet_.Emit(changes.Changes());
  }

 private:
  const Changelog& node_;
  FailedRows& failed_;
  Outlet outlet_;
};

}  // namespace

DescribedChanges::DescribedChanges(const Changelog& node, const Batch& input)
    : node_(node),
      input_(input),
      kept_columns_(ColumnsExcept(input.columns.size(), node.stamps)),
      keys_(KeysOfChanges(node, input)),
      rows_(EncodeRows(input.Select(kept_columns_).columns, input.size())),
      deleted_(input.columns[node.deleted].values<bool>()),
      taken_back_(input.size()),
      added_(input.size()) {}

bool DescribedChanges::Apply(uint32_t row, ValueStack& held) {
  const bool replaces = node_.key && !deleted_[row];
  if (replaces && held.top() == rows_[row]) return false;
  if ((replaces || deleted_[row]) && !held.empty()) {
    taken_back_[row] = copies_.Copy(held.top());
    held.AddToTop(-1);
  }
  if (deleted_[row]) return !taken_back_[row].empty();
  held.Push(rows_[row], 1);
  added_[row] = true;
  return true;
}

Batch DescribedChanges::Changes() const {
  std::vector<uint32_t> causes;
  std::vector<std::string_view> rows;
  std::vector<int64_t> weights;
  const auto add = [&](uint32_t cause, std::string_view row, int64_t weight) {
    causes.push_back(cause);
    rows.push_back(row);
    weights.push_back(weight);
  };
  for (uint32_t row = 0; row < input_.size(); ++row) {
    if (!taken_back_[row].empty()) add(row, taken_back_[row], -1);
    if (added_[row]) add(row, rows_[row], 1);
  }
  if (copies_.bytes() == 0) return causes.size() == input_.size() ? input_ : input_.Take(causes);

  std::vector<Type> types;
  types.reserve(kept_columns_.size());
  for (const uint32_t column : kept_columns_) types.push_back(input_.columns[column].type());
  std::vector<Column> kept = DecodeRows(rows, types);
  Batch changes{std::vector<Column>(input_.columns.size()), std::move(weights)};
  for (size_t i = 0; i < kept.size(); ++i) changes.columns[kept_columns_[i]] = std::move(kept[i]);
  for (const uint32_t stamp : node_.stamps)
    changes.columns[stamp] = input_.columns[stamp].Take(causes);
  return changes;
}

RowErrors DescribedChanges::UnmatchedDeletes() const {
  RowErrors errors;
  for (uint32_t row = 0; !node_.key && row < input_.size(); ++row) {
    if (deleted_[row] && taken_back_[row].empty())
      errors.push_back({row, {SqlState::kDataException, "change deletes a row that is not there"}});
  }
  return errors;
}

std::unique_ptr<Operator> MakeChangelogOperator(const Plan& plan, const JobContext& context,
                                                FailedRows& failed, Outlet outlet) {
  return std::make_unique<ChangelogOperator>(plan, context, failed, outlet);
}

}  // namespace freshet
