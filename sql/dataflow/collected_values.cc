#include "sql/dataflow/collected_values.h"

#include <algorithm>
#include <utility>

#include "sql/functions/accumulators.h"
#include "sql/types/array.h"
#include "storage/store/bag.h"

namespace freshet {
namespace {

// The rows of a bag are cells: a mark, and then the bytes if it is not NULL.
constexpr char kNullMark = 0;
constexpr char kValueMark = 1;

using WeightedRows = std::vector<std::pair<std::string_view, int64_t>>;

// Adds the bag's values in the order of their bytes. `forms` is scratch.
void AddBag(std::string_view bag, WeightedRows& forms, CellListBuilder& elements) {
  forms.clear();
  storage::ForEachInBag(
      bag, [&](std::string_view row, int64_t weight) { forms.emplace_back(row, weight); });
  std::ranges::sort(forms);
  int64_t weight = 0;
  for (size_t i = 0; i < forms.size(); ++i) {
    const std::string_view row = forms[i].first;
    weight += forms[i].second;
    if (i + 1 < forms.size() && forms[i + 1].first == row) continue;
    const Cell cell = row[0] == kNullMark ? Cell() : row.substr(1);
    // In mid-step a retraction can be ahead of its row, and leave a negative weight.
    for (int64_t left = std::exchange(weight, 0); left > 0; --left) elements.Add(cell);
  }
}

}  // namespace

CollectedRows::CollectedRows(const AggregateCall& call, const Batch& input,
                             std::span<const uint32_t> rows, std::span<const uint32_t> row_groups) {
  std::vector<uint32_t> taken;
  for (size_t i = 0; i < rows.size(); ++i) {
    // The value of a NULL is false.
    if (call.filter && !input.columns[*call.filter].values<bool>()[rows[i]]) continue;
    taken.push_back(rows[i]);
    groups.push_back(row_groups[i]);
    weights.push_back(input.weights[rows[i]]);
  }
  values = input.columns[call.argument].Take(taken);
  std::vector<Column> columns;
  std::vector<SortOrder> orders;
  for (const SortKey& key : call.order) {
    columns.push_back(input.columns[key.column].Take(taken));
    orders.push_back(key.order);
  }
  sort_keys = EncodeKeys(columns, taken.size(), orders);
}

CollectedValues::CollectedValues(const AggregateCall& call, Type element, const JobContext& context,
                                 storage::KeyspaceId keyspace, const KeyIndex& index)
    : call_(call), element_(WithoutModifier(element)), index_(index), writer_(context, keyspace) {}

void CollectedValues::Add(const Batch& changes, std::span<const uint32_t> rows,
                          std::span<const uint32_t> groups) {
  const CollectedRows taken(call_, changes, rows, groups);
  const bool is_sorted_by_value =
      std::ranges::find(call_.order, call_.argument, &SortKey::column) != call_.order.end();
  const ByteRows tie_keys =
      EncodeKeys({&taken.values, is_sorted_by_value ? size_t{0} : 1}, taken.groups.size());
  std::string key;
  std::string row;
  std::string scratch;
  for (size_t i = 0; i < taken.groups.size(); ++i) {
    key.assign(index_.key(taken.groups[i])).append(taken.sort_keys[i]).append(tie_keys[i]);
    const Cell cell = CellAt(taken.values, i, scratch);
    row.assign(1, cell ? kValueMark : kNullMark).append(cell.value_or(""));
    writer_.run().Append(key, row, taken.weights[i]);

    State& state = states_[taken.groups[i]];
    state.count += taken.weights[i];
    state.checksum += static_cast<uint64_t>(taken.weights[i]) * HashBytes(key.append(row));
  }
  writer_.StageIfLarge();
}

Column CollectedValues::Results(std::span<const uint32_t> groups, RowErrors* errors) const {
  const storage::KeyspaceView values = writer_.Head();
  WeightedRows forms;
  CellListBuilder elements;
  return CollectResults(ArrayType(element_), groups, errors,
                        [&](uint32_t group, ColumnBuilder& out) {
                          if (states_[group].count <= 0) return out.AppendNull();
                          elements.Clear();
                          storage::Cursor cursor = values.ScanPrefix(index_.key(group));
                          while (cursor.Next()) AddBag(cursor.value(), forms, elements);
                          out.Append(MakeArray(elements, out.arena()));
                        });
}

void CollectedValues::Save(std::span<const uint32_t> groups, std::span<std::string> outs) const {
  for (size_t i = 0; i < groups.size(); ++i) {
    AppendVarint(ZigZag(states_[groups[i]].count), outs[i]);
    AppendVarint(states_[groups[i]].checksum, outs[i]);
  }
}

void CollectedValues::Load(std::span<const uint32_t> groups, std::span<const char*> ins) {
  for (size_t i = 0; i < groups.size(); ++i) {
    states_[groups[i]].count = UnZigZag(ReadVarint(ins[i]));
    states_[groups[i]].checksum = ReadVarint(ins[i]);
  }
}

}  // namespace freshet
