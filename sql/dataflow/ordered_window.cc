#include "sql/dataflow/ordered_window.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/keyed_operator.h"
#include "sql/dataflow/moving_frame.h"
#include "sql/dataflow/single_rows.h"
#include "sql/dataflow/window_functions.h"
#include "sql/plan/time_nodes.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

// The numbers are stored. KeyedOperator has the parts before these.
constexpr uint16_t kQueuePagesPart = 2;
constexpr uint16_t kDistinctCountsPart = 3;
constexpr uint32_t kWaitingQueue = 0;

bool IsRanking(const WindowCall& call) { return call.function <= WindowFunction::kDenseRank; }

int64_t RankAt(WindowFunction function, const RowPlace& place) {
  if (function == WindowFunction::kRowNumber) return place.number + 1;
  return (function == WindowFunction::kRank ? place.first_peer : place.group) + 1;
}

void AppendRowPlace(const RowPlace& place, std::string& out) {
  out.append(reinterpret_cast<const char*>(&place), sizeof place);
}

RowPlace ReadRowPlace(std::string_view bytes) {
  RowPlace place;
  std::memcpy(&place, bytes.data(), sizeof place);
  return place;
}

class OrderedPartition final : public KeyState {
 public:
  explicit OrderedPartition(size_t frame_count) : frames(frame_count) {}

  void Load(std::string_view stored) override {
    last = ReadRowPlace(stored);
    const char* in = stored.data() + sizeof(RowPlace);
    last_order = ReadSized(in);
    due_time = UnZigZag(ReadVarint(in));
    waiting.Load(in);
    for (FrameState& frame : frames) {
      frame.ahead.Load(in);
      frame.inside.Load(in);
      frame.summary = ReadSized(in);
    }
  }

  void Save(std::string& out) const override {
    if (last_order.empty()) return;
    AppendRowPlace(last, out);
    AppendSized(last_order, out);
    AppendVarint(ZigZag(due_time), out);
    waiting.Save(out);
    for (const FrameState& frame : frames) {
      frame.ahead.Save(out);
      frame.inside.Save(out);
      AppendSized(frame.summary, out);
    }
  }

  int64_t due() const override { return due_time; }

  size_t bytes() const override {
    size_t total = sizeof *this + last_order.capacity() + waiting.bytes();
    for (const FrameState& frame : frames)
      total += sizeof frame + frame.ahead.bytes() + frame.inside.bytes() + frame.summary.capacity();
    return total;
  }

  void PlaceNext(int64_t time, std::string_view order) {
    if (!last_order.empty()) {
      ++last.number;
      if (order == last_order) return;
      ++last.group;
    }
    last.first_peer = last.number;
    last.time = time;
    last_order = order;
  }

  RowPlace last;
  std::string last_order;  // Empty until there is a row.
  int64_t due_time = kNever;
  SpillingQueue waiting;  // Each row after its place.
  std::vector<FrameState> frames;
};

class OrderedWindowShard final : public KeyedShard {
 public:
  OrderedWindowShard(const Home& home, const Plan& plan, const Window& window, FailedRows& failed,
                     Outlet outlet)
      : KeyedShard(home),
        window_(window),
        input_types_(plan.inputs[0].types),
        cancel_(home.context.cancel),
        failed_(failed),
        outlet_(outlet),
        pages_(home.context, StateKeyspace(home.context.job, plan.id, kQueuePagesPart)),
        counts_(home.context, StateKeyspace(home.context.job, plan.id, kDistinctCountsPart)) {
    frames_.reserve(window.calls.size());
    for (const WindowCall& call : window.calls) {
      if (!IsRanking(call)) {
        frames_.emplace_back(call, input_types_, kWaitingQueue + 1 + 2 * frames_.size(), pages_,
                             counts_, MostWindowBytes(&home.context.budget));
      }
      if (IsRanking(call) || call.frame.unit != FrameUnit::kRange ||
          !frames_.back().extent().start) {
        lifetime_.reset();
      } else if (lifetime_) {
        lifetime_ = std::max(*lifetime_, -*frames_.back().extent().start);
      }
    }
  }

  // Every row before `known` has come.
  void Apply(const Batch& changes, const HashedKeys& keys, std::span<const uint32_t> own,
             int64_t known) {
    const std::vector<uint32_t> entries = Touch(keys, own);
    const Batch rows = changes.Take(own);
    const auto times = rows.columns[window_.order[0].column].values<int64_t>();
    const ByteRows orders = EncodeSortKeys(rows, window_.order);
    const ByteRows encoded = EncodeRows(rows.columns, rows.size());
    for (MovingFrame& frame : frames_) frame.BeginBatch(rows);
    std::string item;
    for (uint32_t row = 0; row < rows.size(); ++row) {
      auto& partition = state<OrderedPartition>(entries[row]);
      partition.PlaceNext(times[row], orders[row]);
      item.clear();
      AppendRowPlace(partition.last, item);
      partition.waiting.PushBack(item.append(encoded[row]));
      for (size_t i = 0; i < frames_.size(); ++i)
        frames_[i].Add(row, partition.last, partition.frames[i]);
    }
    for (const uint32_t entry : entries) GiveReadyRows(entry, known);
    Emit();
    for (const uint32_t entry : entries) Measure(entry);
  }

 private:
  std::unique_ptr<KeyState> NewState() override {
    return std::make_unique<OrderedPartition>(frames_.size());
  }

  void Wake(std::span<const uint32_t> entries, int64_t frontier) override {
    for (const uint32_t entry : entries) GiveReadyRows(entry, frontier);
    Emit();
    std::vector<uint32_t> ended(entries.begin(), entries.end());
    std::erase_if(
        ended, [&](uint32_t entry) { return state<OrderedPartition>(entry).due_time >= frontier; });
    for (const uint32_t entry : ended) {
      for (size_t i = 0; i < frames_.size(); ++i)
        frames_[i].Empty(key_of(entry), state<OrderedPartition>(entry).frames[i]);
    }
    Emit();
    for (const uint32_t entry : ended)
      state<OrderedPartition>(entry) = OrderedPartition(frames_.size());
  }

  void BeginFlush(std::span<const uint32_t> changed) override {
    for (const uint32_t entry : changed) {
      auto& partition = state<OrderedPartition>(entry);
      partition.waiting.Spill({pages_, key_of(entry), kWaitingQueue});
      for (size_t i = 0; i < frames_.size(); ++i)
        frames_[i].Spill(key_of(entry), partition.frames[i]);
    }
    pages_.Stage();
  }

  // The time up to which all rows must have come, or kNever if the partition needs more rows.
  int64_t TimeNeeded(const RowPlace& place, const RowPlace& last) const {
    int64_t needed = INT64_MIN;
    for (const MovingFrame& frame : frames_) {
      const FrameExtent& extent = frame.extent();
      const int64_t end = SaturatedSum(place.*extent.scale, extent.end);
      if (extent.scale == &RowPlace::time) {
        needed = std::max(needed, end);
      } else if (end > last.*extent.scale) {
        return kNever;
      } else if (extent.scale == &RowPlace::group && end == last.group) {
        needed = std::max(needed, last.time);
      }
    }
    return needed;
  }

  void GiveReadyRows(uint32_t entry, int64_t known) {
    auto& partition = state<OrderedPartition>(entry);
    const std::string_view key = key_of(entry);
    for (; !partition.waiting.empty(); partition.waiting.PopFront()) {
      const std::string_view item = partition.waiting.Front({pages_, key, kWaitingQueue});
      const RowPlace place = ReadRowPlace(item);
      partition.due_time = TimeNeeded(place, partition.last);
      if (partition.due_time >= known) return;
      ready_.push_back(ready_bytes_.Copy(item.substr(sizeof place)));
      places_.push_back(place);
      size_t bytes = ready_bytes_.bytes();
      for (size_t i = 0; i < frames_.size(); ++i) {
        frames_[i].MoveTo(place, key, partition.frames[i]);
        bytes += frames_[i].result_bytes();
      }
      if (ready_.size() == kBatchRows || bytes > kBatchBytes) Emit();
    }
    partition.due_time = lifetime_ ? SaturatedSum(partition.last.time, *lifetime_) : kNever;
  }

  Column Ranks(WindowFunction function) const {
    ColumnBuilder ranks(TypeId::kInt64, places_.size());
    for (const RowPlace& place : places_) ranks.Append(RankAt(function, place));
    return ranks.Finish();
  }

  void Emit() {
    cancel_.ThrowIfCancelled();
    const Batch rows{DecodeRows(ready_, input_types_), std::vector<int64_t>(ready_.size(), 1)};
    Batch results = rows;
    RowErrors errors;
    auto frame = frames_.begin();
    for (const WindowCall& call : window_.calls)
      results.columns.push_back(IsRanking(call) ? Ranks(call.function)
                                                : (frame++)->TakeResults(rows, errors));
    ready_.clear();
    places_.clear();
    ready_bytes_ = Arena();
    if (!errors.empty()) {
      KeepOneErrorForEachRow(errors);
      failed_.Add(rows, errors);
      results = results.Take(RowsWithout(errors, rows.size()));
    }
    outlet_.Emit(results);
  }

  const Window& window_;
  std::span<const Type> input_types_;
  const CancelToken& cancel_;
  FailedRows& failed_;
  Outlet outlet_;
  StateWriter pages_;
  StateWriter counts_;
  std::vector<MovingFrame> frames_;      // For the calls that are no rankings.
  std::optional<int64_t> lifetime_ = 0;  // How long after its last row a partition matters.

  std::vector<std::string_view> ready_;
  std::vector<RowPlace> places_;
  Arena ready_bytes_;
};

class OrderedWindowOperator final : public KeyedOperator {
 public:
  OrderedWindowOperator(const Plan& plan, const JobContext& context, FailedRows& failed,
                        Outlet outlet)
      : KeyedOperator(context, plan.id, TimeNodeOf<OrderedWindow>(plan)->frontier),
        window_(ResolveWindow(TimeNodeOf<OrderedWindow>(plan)->window, {})) {
    for (size_t i = UsualShardCount(); i > 0; --i)
      AddShard(std::make_unique<OrderedWindowShard>(home(), plan, window_, failed, outlet));
  }

  void Push(size_t /*port*/, const Batch& changes) override {
    ForEachBatchOfSingleRows(changes, [&](const Batch& batch) {
      const int64_t known = batch.columns[window_.order[0].column].values<int64_t>().back();
      const HashedKeys keys(batch, window_.partition);
      Route(keys, AllRows(batch.size()), [&](Shard& shard, std::span<const uint32_t> rows) {
        static_cast<OrderedWindowShard&>(shard).Apply(batch, keys, rows, known);
      });
    });
  }

 private:
  Window window_;
};

}  // namespace

std::unique_ptr<Operator> MakeOrderedWindowOperator(const Plan& plan, const JobContext& context,
                                                    FailedRows& failed, Outlet outlet) {
  return std::make_unique<OrderedWindowOperator>(plan, context, failed, outlet);
}

}  // namespace freshet
