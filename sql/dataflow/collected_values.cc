#include "sql/dataflow/collected_values.h"

#include <algorithm>
#include <utility>

#include "sql/functions/accumulators.h"
#include "sql/functions/percentile.h"
#include "sql/types/array.h"
#include "storage/store/bag.h"

namespace freshet {
namespace {

// The rows of a bag are cells: a mark, and then the bytes if it is not NULL.
constexpr char kNullMark = 0;
constexpr char kValueMark = 1;

// A smaller group is read from its start.
constexpr int64_t kLeastBookmarkedValues = 32;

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

PercentilePlace PlaceOf(const PercentileCall& call, double fraction, int64_t count) {
  const auto size = static_cast<size_t>(count);
  return call.is_continuous ? ContinuousPlace(fraction, size) : DiscretePlace(fraction, size);
}

template <typename T>
void AddBetween(std::string_view low, std::string_view high, double share, CellListBuilder& out) {
  out.AddValue(Interpolate(FromCell<T>(low), FromCell<T>(high), share));
}

void AddValueAt(PercentilePlace place, Type type, const RankedValues& values, Bookmark bookmark,
                CellListBuilder& out) {
  const auto rank = static_cast<int64_t>(place.rank);
  const std::string low = values.Seek(rank, bookmark).substr(1);
  if (place.share == 0) return out.Add(low);
  const std::string high = values.Seek(rank + 1, bookmark).substr(1);
  if (type.id == TypeId::kInterval) return AddBetween<Interval>(low, high, place.share, out);
  AddBetween<double>(low, high, place.share, out);
}

size_t BytesOf(std::span<const Bookmark> bookmarks) {
  size_t bytes = bookmarks.size_bytes();
  for (const Bookmark& bookmark : bookmarks) bytes += bookmark.key.size();
  return bytes;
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

void CollectedValues::AddPercentile(const PercentileCall& percentile) {
  percentiles_.push_back({percentile, fraction_count_});
  fraction_count_ += percentile.fractions.size();
  null_key_ = EncodeKeys({&Value::Null(element_).column(), 1}, 1, {&call_.order[0].order, 1})[0];
}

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
    for (Bookmark& bookmark : state.bookmarks) {
      if (taken.sort_keys[i] < bookmark.key) bookmark.before += taken.weights[i];
    }
  }
  writer_.StageIfLarge();
}

int64_t CollectedValues::CountValues(uint32_t group, const RankedValues& values) const {
  return states_[group].count - values.WeightAt(null_key_);
}

std::vector<Bookmark> CollectedValues::MoveBookmarks(uint32_t group,
                                                     const RankedValues& values) const {
  if (states_[group].count < kLeastBookmarkedValues) return {};
  const int64_t count = CountValues(group, values);
  if (count <= 0) return {};
  const std::vector<Bookmark>& old = states_[group].bookmarks;
  std::vector<Bookmark> moved;
  moved.reserve(fraction_count_);
  Bookmark bookmark;  // A first one starts from its neighbour.
  for (const Wanted& wanted : percentiles_) {
    for (const std::optional<double>& fraction : wanted.call.fractions) {
      if (!old.empty()) bookmark = old[moved.size()];
      const PercentilePlace place = PlaceOf(wanted.call, fraction.value_or(0), count);
      const auto rank = static_cast<int64_t>(place.rank);
      values.Seek(rank, bookmark);
      moved.push_back(bookmark);
      if (place.share != 0) values.Seek(rank + 1, bookmark);  // Its bag may need shortening too.
    }
  }
  return moved;
}

void CollectedValues::SetBookmarks(uint32_t group, std::vector<Bookmark> bookmarks) {
  bookmark_bytes_ += BytesOf(bookmarks) - BytesOf(states_[group].bookmarks);
  states_[group].bookmarks = std::move(bookmarks);
}

void CollectedValues::Settle(std::span<const uint32_t> groups) {
  writer_.Stage();
  if (percentiles_.empty()) return;
  const storage::KeyspaceView head = writer_.Head();
  for (const uint32_t group : groups) {
    SetBookmarks(group, MoveBookmarks(group, {head, index_.key(group), &writer_.run()}));
    writer_.StageIfLarge();
  }
  writer_.Stage();
}

Column CollectedValues::Percentile(size_t number, std::span<const uint32_t> groups,
                                   RowErrors* errors) const {
  const PercentileCall& call = percentiles_[number].call;
  const storage::KeyspaceView head = writer_.Head();
  CellListBuilder results;
  const auto append = [&](uint32_t group, ColumnBuilder& out) {
    const RankedValues values(head, index_.key(group), nullptr);
    const int64_t count = CountValues(group, values);
    if (count <= 0) return out.AppendNull();
    const std::vector<Bookmark>& bookmarks = states_[group].bookmarks;
    results.Clear();
    for (const std::optional<double>& fraction : call.fractions) {
      const size_t own = percentiles_[number].first_bookmark + results.size();
      if (fraction) {
        AddValueAt(PlaceOf(call, *fraction, count), element_, values,
                   bookmarks.empty() ? Bookmark() : bookmarks[own], results);
      } else {
        results.AddNull();
      }
    }
    if (!call.dimensions) return AppendCell(results[0], out);
    out.Append(MakeArray(results, *call.dimensions, out.arena()));
  };
  return CollectResults(call.dimensions ? ArrayType(element_) : element_, groups, errors, append);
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

void CollectedValues::SaveBookmarks(std::span<const uint32_t> groups,
                                    std::span<std::string> outs) const {
  if (percentiles_.empty()) return;
  for (size_t i = 0; i < groups.size(); ++i) {
    AppendVarint(states_[groups[i]].bookmarks.size(), outs[i]);
    for (const Bookmark& bookmark : states_[groups[i]].bookmarks) {
      AppendSized(bookmark.key, outs[i]);
      AppendVarint(ZigZag(bookmark.before), outs[i]);
    }
  }
}

void CollectedValues::LoadBookmarks(uint32_t group, const char*& in) {
  if (percentiles_.empty()) return;
  std::vector<Bookmark> bookmarks(ReadVarint(in));
  for (Bookmark& bookmark : bookmarks) {
    bookmark.key = ReadSized(in);
    bookmark.before = UnZigZag(ReadVarint(in));
  }
  SetBookmarks(group, std::move(bookmarks));
}

size_t CollectedValues::bytes() const {
  return states_.capacity() * sizeof(State) + bookmark_bytes_ + writer_.bytes();
}

}  // namespace freshet
