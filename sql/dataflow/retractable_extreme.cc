#include "sql/dataflow/retractable_extreme.h"

#include "sql/dataflow/ranked_values.h"
#include "sql/types/value.h"
#include "storage/store/bag.h"

namespace freshet {

RetractableExtreme::RetractableExtreme(AggregateKind kind, Type type, const JobContext& context,
                                       storage::KeyspaceId keyspace, const KeyIndex& index)
    : type_(type),
      order_{.descending = kind == AggregateKind::kMax},
      index_(index),
      writer_(context, keyspace) {}

void RetractableExtreme::Assign(std::string& text, std::string_view value) {
  text_bytes_ -= text.capacity();
  text.assign(value);
  text_bytes_ += text.capacity();
}

void RetractableExtreme::Update(std::span<const uint32_t> groups, const Column& argument,
                                std::span<const int64_t> weights) {
  const ByteRows keys = EncodeKeys({&argument, 1}, groups.size(), {&order_, 1});
  const ByteRows rows = EncodeRows({&argument, 1}, groups.size());
  std::string stored_key;
  for (size_t i = 0; i < groups.size(); ++i) {
    if (argument.IsNull(i)) continue;
    stored_key.assign(index_.key(groups[i])).append(keys[i]);
    writer_.run().Append(stored_key, rows[i], weights[i]);

    State& state = states_[groups[i]];
    state.count += weights[i];
    state.checksum += static_cast<uint64_t>(weights[i]) * HashBytes(rows[i]);
    const int order = state.bound.empty() ? -1 : keys[i].compare(state.bound);
    if (order < 0) {
      Assign(state.bound, keys[i]);
      Assign(state.row, rows[i]);
    }
    if (order <= 0 && weights[i] < 0) state.unsure = true;
  }
  writer_.StageIfLarge();
}

void RetractableExtreme::Seek(const storage::KeyspaceView& values, uint32_t group) {
  State& state = states_[group];
  const std::string_view group_key = index_.key(group);
  state.row.clear();
  state.unsure = false;
  storage::Cursor cursor = values.ScanFrom(std::string(group_key) + state.bound);
  while (state.row.empty() && cursor.Next() && cursor.key().starts_with(group_key)) {
    if (!state.unsure) Assign(state.bound, cursor.key().substr(group_key.size()));
    ShortenIfLong(cursor.key(), cursor.value(), writer_.run());
    storage::ForEachInBag(cursor.value(), [&](std::string_view row, int64_t weight) {
      // In mid-step a retraction can be ahead of its row, which must not count when it comes.
      if (weight < 0) state.unsure = true;
      if (weight > 0 && state.row.empty()) Assign(state.row, row);
    });
  }
}

void RetractableExtreme::Settle(std::span<const uint32_t> groups) {
  writer_.Stage();
  const storage::KeyspaceView values = writer_.Head();
  for (const uint32_t group : groups) {
    State& state = states_[group];
    if (!state.unsure) continue;
    if (state.count != 0 || state.checksum != 0) {
      Seek(values, group);
    } else {
      // A seek would run through every emptied group that follows.
      state.bound.clear();
      state.row.clear();
      state.unsure = false;
    }
  }
  writer_.Stage();
}

Column RetractableExtreme::Results(std::span<const uint32_t> groups, RowErrors* /*errors*/) const {
  const ByteRows null_row = EncodeRows({&Value::Null(type_).column(), 1}, 1);
  std::vector<std::string_view> rows;
  rows.reserve(groups.size());
  for (const uint32_t group : groups)
    rows.push_back(states_[group].row.empty() ? null_row[0] : states_[group].row);
  return DecodeRows(rows, {&type_, 1})[0];
}

void RetractableExtreme::Save(std::span<const uint32_t> groups, std::span<std::string> outs) const {
  for (size_t i = 0; i < groups.size(); ++i) {
    const State& state = states_[groups[i]];
    AppendSized(state.bound, outs[i]);
    AppendSized(state.row, outs[i]);
    AppendVarint(ZigZag(state.count), outs[i]);
    AppendVarint(state.checksum, outs[i]);
    AppendVarint(state.unsure ? 1 : 0, outs[i]);
  }
}

void RetractableExtreme::Load(std::span<const uint32_t> groups, std::span<const char*> ins) {
  for (size_t i = 0; i < groups.size(); ++i) {
    State& state = states_[groups[i]];
    Assign(state.bound, ReadSized(ins[i]));
    Assign(state.row, ReadSized(ins[i]));
    state.count = UnZigZag(ReadVarint(ins[i]));
    state.checksum = ReadVarint(ins[i]);
    state.unsure = ReadVarint(ins[i]) != 0;
  }
}

size_t RetractableExtreme::bytes() const {
  return states_.capacity() * sizeof(State) + text_bytes_ + writer_.bytes();
}

}  // namespace freshet
