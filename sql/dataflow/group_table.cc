#include "sql/dataflow/group_table.h"

#include <algorithm>
#include <utility>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/written_forms.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

storage::KeyspaceId ValuesKeyspace(const Plan& plan, RelationId job, size_t call) {
  return StateKeyspace(job, plan.id, static_cast<uint16_t>(call + 1));
}

}  // namespace

std::vector<storage::KeyspaceId> AggregateKeyspaces(const Plan& plan, RelationId job) {
  std::vector<storage::KeyspaceId> keyspaces = {StateKeyspace(job, plan.id, 0)};
  const auto& calls = std::get<Aggregate>(plan.node).calls;
  for (size_t i = 0; i < calls.size(); ++i) {
    if (KeepsValues(calls[i], plan.inputs[0].append_only))
      keyspaces.push_back(ValuesKeyspace(plan, job, i));
  }
  return keyspaces;
}

GroupTable::GroupTable(const Plan& output, const JobContext& context) : plan_(AggregateOf(output)) {
  const Plan& plan = plan_;
  const auto& [keys, calls] = std::get<Aggregate>(plan.node);
  key_types_ = std::span(plan.types).first(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    if (HasSeveralForms(key_types_[i]) || key_types_[i].id == TypeId::kNumeric) {
      // A key does not record its scale, even where the type has only one.
      slots_.push_back({std::make_unique<WrittenForms>(key_types_[i]), keys[i], i});
    }
  }
  for (size_t i = 0; i < calls.size(); ++i) {
    Slot slot{.output = keys.size() + i};
    if (calls[i].kind != AggregateKind::kCountRows) slot.input = calls[i].argument;
    const Type argument = slot.input ? plan.inputs[0].types[*slot.input] : Type();
    if (calls[i].kind == AggregateKind::kCollect) {
      collections_.push_back(
          {std::make_unique<CollectedValues>(calls[i], argument, context,
                                             ValuesKeyspace(plan, context.job, i), index_),
           slot.output});
      continue;
    }
    if (KeepsValues(calls[i], plan.inputs[0].append_only)) {
      auto extreme = std::make_unique<RetractableExtreme>(
          calls[i].kind, argument, context, ValuesKeyspace(plan, context.job, i), index_);
      extremes_.push_back(extreme.get());
      slot.accumulator = std::move(extreme);
    } else {
      slot.accumulator = MakeAccumulator(calls[i].kind, argument);
    }
    slots_.push_back(std::move(slot));
  }
  if (const auto* project = std::get_if<Project>(&output.node)) PlanOutput(*project);
}

void GroupTable::PlanOutput(const Project& project) {
  size_t width = plan_.types.size();
  picked_.reserve(project.exprs.size());
  for (const Expr& expr : project.exprs) {
    const auto first = std::ranges::find(project.exprs, expr);
    if (&*first != &expr) {
      picked_.push_back(picked_[static_cast<size_t>(first - project.exprs.begin())]);
    } else if (const std::optional<PercentileCall> percentile = AsPercentile(expr)) {
      const auto source = std::ranges::find(collections_, percentile->column, &Collection::output);
      source->values->AddPercentile(*percentile);
      source->percentile_outputs.push_back(width);
      picked_.push_back(static_cast<uint32_t>(width++));
    } else {
      picked_.push_back(std::get<ColumnRef>(expr.node).index);
    }
  }
  for (Collection& collection : collections_)
    collection.is_read_whole = std::ranges::count(picked_, collection.output) > 0;
}

size_t GroupTable::bytes() const {
  size_t total = index_.bytes() + row_counts_.capacity() * sizeof(int64_t);
  for (const Slot& slot : slots_) total += slot.accumulator->bytes();
  for (const Collection& collection : collections_) total += collection.values->bytes();
  return total;
}

void GroupTable::Grow() {
  row_counts_.resize(index_.size());
  for (const Slot& slot : slots_) slot.accumulator->Resize(index_.size());
  for (const Collection& collection : collections_) collection.values->Resize(index_.size());
}

std::vector<uint32_t> GroupTable::Insert(const HashedKeys& keys, std::span<const uint32_t> rows) {
  std::vector<uint32_t> groups = index_.Insert(keys, rows);
  Grow();
  return groups;
}

std::vector<uint32_t> GroupTable::Insert(std::span<const std::string_view> keys) {
  std::vector<uint32_t> groups;
  groups.reserve(keys.size());
  for (const std::string_view key : keys) groups.push_back(index_.Insert(key, HashBytes(key)));
  Grow();
  return groups;
}

void GroupTable::Update(std::span<const uint32_t> groups, const Batch& changes,
                        std::span<const uint32_t> rows) {
  std::vector<int64_t> weights(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    weights[i] = changes.weights[rows[i]];
    row_counts_[groups[i]] += weights[i];
  }
  for (const Slot& slot : slots_) {
    Column argument;
    if (slot.input) argument = changes.columns[*slot.input];
    if (slot.input && rows.size() < changes.size()) argument = argument.Take(rows);
    slot.accumulator->Update(groups, argument, weights);
  }
  for (const Collection& collection : collections_) collection.values->Add(changes, rows, groups);
}

void GroupTable::Settle(std::span<const uint32_t> groups) {
  for (RetractableExtreme* extreme : extremes_) extreme->Settle(groups);
  for (const Collection& collection : collections_) collection.values->Settle(groups);
}

std::vector<Column> GroupTable::Results(std::span<const uint32_t> groups, RowErrors& errors) const {
  std::vector<std::string_view> keys;
  keys.reserve(groups.size());
  for (const uint32_t group : groups) keys.push_back(index_.key(group));
  std::vector<Column> columns = DecodeKeys(keys, key_types_);
  columns.resize(plan_.types.size() + picked_.size());
  for (const Slot& slot : slots_)
    columns[slot.output] = slot.accumulator->Results(groups, &errors).As(plan_.types[slot.output]);
  for (const auto& [values, output, is_read_whole, percentile_outputs] : collections_) {
    if (is_read_whole) columns[output] = values->Results(groups, &errors);
    for (size_t i = 0; i < percentile_outputs.size(); ++i)
      columns[percentile_outputs[i]] = values->Percentile(i, groups, &errors);
  }
  if (picked_.empty()) return columns;
  return Batch{std::move(columns)}.Select(picked_).columns;
}

void GroupTable::Save(std::span<const uint32_t> groups, std::vector<std::string>& states) const {
  states.resize(groups.size());
  for (size_t i = 0; i < groups.size(); ++i) {
    states[i].clear();
    AppendVarint(ZigZag(row_counts_[groups[i]]), states[i]);
  }
  for (const Slot& slot : slots_) slot.accumulator->Save(groups, states);
  for (const Collection& collection : collections_) collection.values->Save(groups, states);
  for (const Collection& collection : collections_)
    collection.values->SaveBookmarks(groups, states);
}

void GroupTable::Load(std::span<const uint32_t> groups, std::span<const std::string> states) {
  std::vector<const char*> ins(groups.size());
  for (size_t i = 0; i < groups.size(); ++i) {
    ins[i] = states[i].data();
    row_counts_[groups[i]] = UnZigZag(ReadVarint(ins[i]));
  }
  for (const Slot& slot : slots_) slot.accumulator->Load(groups, ins);
  for (const Collection& collection : collections_) collection.values->Load(groups, ins);
  for (size_t i = 0; i < groups.size(); ++i) {
    if (ins[i] == states[i].data() + states[i].size()) continue;
    for (const Collection& collection : collections_)
      collection.values->LoadBookmarks(groups[i], ins[i]);
  }
}

}  // namespace freshet
