// The aggregates of record_aggregate.h that keep some of their values.
//
// A state is a count of four bytes and then its items. Each is a count of eight bytes, a key by
// which it is sorted or found, and a cell.
#include <algorithm>
#include <cstring>

#include "sql/functions/record_aggregate.h"
#include "sql/types/array.h"
#include "sql/types/encoding.h"
#include "sql/types/map.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

struct KeptItem {
  int64_t count = 1;
  std::string_view key;
  Cell cell;
};

// Walks and edits one state.
class KeptItems {
 public:
  static constexpr size_t kFirst = sizeof(uint32_t);

  static uint32_t SizeOf(std::string_view state) {
    return state.empty() ? 0 : FromCell<uint32_t>(state);
  }

  // Gives the item at `place`, and moves that to the next.
  static KeptItem Read(std::string_view state, size_t& place) {
    KeptItem item{FromCell<int64_t>(state.substr(place))};
    const char* in = state.data() + place + sizeof(int64_t);
    item.key = ReadSized(in);
    if (*in++ != 0) item.cell = ReadSized(in);
    place = static_cast<size_t>(in - state.data());
    return item;
  }

  KeptItems(std::string& state, std::string& scratch) : state_(state), scratch_(scratch) {
    if (state.empty()) state.assign(kFirst, '\0');
  }

  uint32_t size() const { return SizeOf(state_); }
  size_t end() const { return state_.size(); }

  // The place of the first item whose key `matches`, or the end.
  size_t Find(const auto& matches) const {
    for (size_t place = kFirst; place < end();) {
      const size_t start = place;
      if (matches(Read(state_, place).key)) return start;
    }
    return end();
  }

  size_t FindLast(const auto& matches) const {
    size_t found = end();
    for (size_t place = kFirst; place < end();) {
      const size_t start = place;
      if (matches(Read(state_, place).key)) found = start;
    }
    return found;
  }

  KeptItem At(size_t place) const { return Read(state_, place); }

  void Insert(size_t place, const KeptItem& item) {
    scratch_.assign(reinterpret_cast<const char*>(&item.count), sizeof item.count);
    AppendSized(item.key, scratch_);
    scratch_ += item.cell ? '\1' : '\0';
    if (item.cell) AppendSized(*item.cell, scratch_);
    state_.insert(place, scratch_);
    SetSize(size() + 1);
  }

  void Erase(size_t place) {
    size_t next = place;
    Read(state_, next);
    state_.erase(place, next - place);
    SetSize(size() - 1);
  }

  void AddToCount(size_t place, int64_t change) {
    const int64_t count = At(place).count + change;
    if (count <= 0) return Erase(place);
    std::memcpy(state_.data() + place, &count, sizeof count);
  }

 private:
  void SetSize(uint32_t size) { std::memcpy(state_.data(), &size, sizeof size); }

  std::string& state_;
  std::string& scratch_;
};

class ListAggregate final : public RecordAggregate {
 public:
  ListAggregate(const RecordCall& call, Type result) : call_(call), result_(result) {}

  void Update(const GroupedRecords& rows, RecordStates states) const override {
    const Column& sorted = rows.arguments.front();
    ByteRows keys;
    if (!goes_by_arrival()) keys = EncodeKeys({&sorted, 1}, rows.groups.size());
    std::string arrival;
    std::string cell;
    for (size_t row = 0; row < rows.groups.size(); ++row) {
      if (sorted.IsNull(row) && !call_.keeps_nulls) continue;
      if (goes_by_arrival()) {
        if (rows.weights[row] < 0) continue;
        arrival.clear();
        AppendBigEndian(rows.arrivals[row], arrival);
      }
      Add({rows.weights[row], goes_by_arrival() ? arrival : keys[row],
           CellAt(rows.arguments.back(), row, cell)},
          states[rows.groups[row]]);
    }
  }

  void Merge(std::string_view later, std::string& state) const override {
    for (size_t place = KeptItems::kFirst; place < later.size();)
      Add(KeptItems::Read(later, place), state);
  }

  Column Results(std::span<const uint32_t> groups, RecordStates states) const override {
    ColumnBuilder results(result_, groups.size());
    CellListBuilder cells;
    for (const uint32_t group : groups) {
      const std::string_view state = states[group];
      size_t place = KeptItems::kFirst;
      if (!call_.gives_array && call_.kind != Kind::kHistogram) {
        AppendCell(KeptItems::SizeOf(state) == 1 ? KeptItems::Read(state, place).cell : Cell(),
                   results);
        continue;
      }
      while (place < state.size()) {
        const KeptItem item = KeptItems::Read(state, place);
        cells.Add(item.cell);
        if (!call_.gives_array) cells.AddValue(item.count);
      }
      results.Append(call_.gives_array ? MakeArray(cells, results.arena()).bytes
                                       : MakeMap(cells, TypeId::kText, results.arena()).bytes);
    }
    return results.Finish();
  }

 private:
  using Kind = RecordAggregateKind;

  bool goes_by_arrival() const {
    return call_.kind == Kind::kEarliest || call_.kind == Kind::kLatest;
  }

  void Add(const KeptItem& item, std::string& state) const {
    KeptItems items(state, scratch_);
    if (call_.kind < Kind::kCollect) return AddInOrder(item, items);
    const auto is_same = [&](std::string_view key) { return key == item.key; };
    if (call_.kind == Kind::kCollect && !call_.is_distinct) {
      if (item.count > 0) {
        if (items.size() < call_.limit) items.Insert(items.end(), item);
      } else if (const size_t place = items.FindLast(is_same); place != items.end()) {
        items.Erase(place);
      }
    } else if (const size_t place = items.Find(is_same); place != items.end()) {
      items.AddToCount(place, item.count);
    } else if (item.count > 0 && items.size() < call_.limit) {
      items.Insert(place, item);
    }
  }

  // After the items of its own key.
  void AddInOrder(const KeptItem& item, KeptItems& items) const {
    const auto is_same = [&](std::string_view key) { return key == item.key; };
    if (call_.is_distinct && items.Find(is_same) != items.end()) return;
    const size_t place = items.Find([&](std::string_view key) {
      return call_.kind == Kind::kGreatest ? key < item.key : key > item.key;
    });
    const bool is_full = items.size() == call_.limit;
    const bool drops_first = call_.kind == Kind::kLatest;
    if (is_full && place == (drops_first ? KeptItems::kFirst : items.end())) return;
    items.Insert(place, item);
    if (!is_full) return;
    items.Erase(drops_first ? KeptItems::kFirst
                            : items.FindLast([](std::string_view /*key*/) { return true; }));
  }

  const RecordCall& call_;
  Type result_;
  mutable std::string scratch_;
};

}  // namespace

std::unique_ptr<RecordAggregate> MakeListAggregate(const RecordCall& call, Type result) {
  return std::make_unique<ListAggregate>(call, result);
}

}  // namespace freshet
