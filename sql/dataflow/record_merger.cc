#include "sql/dataflow/record_merger.h"

#include <algorithm>
#include <numeric>

#include "storage/runtime/varint.h"

namespace freshet {
namespace {

constexpr char kChunkTag = 0;
constexpr char kTakenTag = 1;

std::string WaitingKey(uint64_t number, char tag) {
  std::string key;
  AppendBigEndian(number, key);
  return key + tag;
}

}  // namespace

RecordMerger::RecordMerger(const Plan& join, const JobContext& context,
                           storage::KeyspaceId keyspace)
    : join_(join),
      context_(context),
      writer_(context, keyspace),
      memory_(context.budget, MemoryUse::kSources) {
  for (storage::Cursor cursor = writer_.Head().ScanPrefix(""); cursor.Next();) {
    const size_t side = cursor.value()[0] == 0 ? 0 : 1;
    const std::vector<Type>& types = join.inputs[side].types;
    Piece piece{DecodeChunk(cursor.value().substr(1), types, AllRows(types.size())),
                ReadBigEndian(cursor.key().data())};
    cursor.Next();
    piece.stored_taken = piece.taken = ReadBigEndian(cursor.value().data());
    next_number_ = piece.number + 1;
    Queue(side, std::move(piece));
  }
}

void RecordMerger::Queue(size_t side, Piece piece) {
  memory_.Resize(memory_.bytes() + piece.records.bytes());
  Lane& lane = lanes_[{1 - side, PartitionsOf(piece.records)[0]}];
  lane.side = side;
  lane.pieces.push_back(std::move(piece));
}

void RecordMerger::Add(size_t side, const Batch& records) {
  const std::span<const int32_t> partitions = PartitionsOf(records);
  if (std::ranges::adjacent_find(partitions, std::not_equal_to()) == partitions.end())
    return Queue(side, {records, next_number_++});
  std::map<int32_t, std::vector<uint32_t>> rows;
  for (uint32_t row = 0; row < records.size(); ++row) rows[partitions[row]].push_back(row);
  for (const auto& [partition, own] : rows) Queue(side, {records.Take(own), next_number_++});
}

void RecordMerger::Release(const Take& take) {
  const size_t room_bytes = context_.budget.Share(MemoryUse::kSources) / 4;
  const int64_t horizon = HorizonMillis(context_);
  std::vector<Lane*> lanes;
  lanes.reserve(lanes_.size());
  for (auto& [key, lane] : lanes_) lanes.push_back(&lane);

  // A heap of each lane's next time and its place among `lanes`, the least on top.
  std::vector<std::pair<int64_t, size_t>> heads;
  const auto enter = [&](size_t place) {
    if (lanes[place]->pieces.empty()) return;
    heads.emplace_back(lanes[place]->next_time(), place);
    std::ranges::push_heap(heads, std::greater());
  };
  for (size_t place = 0; place < lanes.size(); ++place) enter(place);
  while (!heads.empty()) {
    int64_t last_time = memory_.bytes() > room_bytes ? INT64_MAX : horizon;
    const auto [time, place] = heads.front();
    if (time > last_time) break;
    std::ranges::pop_heap(heads, std::greater());
    heads.pop_back();
    if (!heads.empty())
      last_time = std::min(last_time, heads.front().first - (heads.front().second < place ? 1 : 0));
    TakeRun(*lanes[place], last_time);
    enter(place);
    if (turns_.size() >= kBatchRows) HandOn(take);
  }
  HandOn(take);
  StageRest();
}

void RecordMerger::TakeRun(Lane& lane, int64_t last_time) {
  Piece& piece = lane.pieces.front();
  std::vector<Choice>& choices = choices_[lane.side];
  const auto [known, is_new] =
      choice_of_piece_.try_emplace(piece.number, static_cast<uint32_t>(choices.size()));
  if (is_new) choices.push_back({piece.records});
  const std::span<const int64_t> times = TimesOf(piece.records);
  for (; piece.taken < times.size() && times[piece.taken] <= last_time; ++piece.taken) {
    choices[known->second].rows.push_back(static_cast<uint32_t>(piece.taken));
    places_[lane.side].push_back(known->second);
    turns_.push_back(static_cast<uint8_t>(lane.side));
  }
  if (piece.taken < times.size()) return;
  if (piece.stored_taken) {
    writer_.run().Delete(WaitingKey(piece.number, kChunkTag));
    writer_.run().Delete(WaitingKey(piece.number, kTakenTag));
  }
  memory_.Resize(memory_.bytes() - piece.records.bytes());
  lane.pieces.pop_front();
}

// Copies the chosen rows piece by piece, and then puts them in their order.
Batch RecordMerger::Gather(size_t side) {
  const std::vector<Choice> choices = std::exchange(choices_[side], {});
  std::vector<uint32_t> order = std::exchange(places_[side], {});
  if (choices.size() == 1) return choices[0].records.Take(choices[0].rows);

  Batch all{.weights = std::vector<int64_t>(order.size(), 1)};
  for (const Type type : join_.inputs[side].types) {
    ColumnBuilder column(type, order.size());
    for (const Choice& choice : choices)
      column.AppendCopies(choice.records.columns[all.columns.size()], choice.rows);
    all.columns.push_back(column.Finish());
  }
  if (std::ranges::is_sorted(order)) return all;
  std::vector<uint32_t> next = {0};
  for (const Choice& choice : choices)
    next.push_back(next.back() + static_cast<uint32_t>(choice.rows.size()));
  for (uint32_t& place : order) place = next[place]++;
  return all.Take(order);
}

void RecordMerger::HandOn(const Take& take) {
  if (turns_.empty()) return;
  choice_of_piece_.clear();
  take({{Gather(0), Gather(1)}, std::exchange(turns_, {})});
}

void RecordMerger::StageRest() {
  for (auto& [key, lane] : lanes_) {
    for (Piece& piece : lane.pieces) {
      if (piece.stored_taken == piece.taken) continue;
      if (!piece.stored_taken)
        writer_.run().Put(WaitingKey(piece.number, kChunkTag),
                          static_cast<char>(lane.side) + EncodeChunk(piece.records));
      std::string taken;
      AppendBigEndian(piece.taken, taken);
      writer_.run().Put(WaitingKey(piece.number, kTakenTag), taken);
      piece.stored_taken = piece.taken;
      writer_.StageIfLarge();
    }
  }
  writer_.Stage();
}

}  // namespace freshet
