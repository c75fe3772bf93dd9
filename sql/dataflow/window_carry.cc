#include "sql/dataflow/window_carry.h"

#include <algorithm>
#include <initializer_list>

#include "storage/runtime/varint.h"

namespace freshet {
namespace {

bool Uses(const Window& window, std::initializer_list<WindowFunction> functions) {
  return std::ranges::any_of(window.calls, [&](const WindowCall& call) {
    return std::ranges::count(functions, call.function) > 0;
  });
}

bool NeedsRowTotal(const Window& window) {
  using enum WindowFunction;
  return Uses(window, {kPercentRank, kCumeDist, kNtile});
}

std::string EncodeValue(const Column& column, size_t row) {
  const Value value = Value::At(column, row);
  return std::string(EncodeRows({&value.column(), 1}, 1)[0]);
}

void AddToAccumulator(const AggregateCall& call, const Batch& batch, std::string& state) {
  const Column argument = HasArgument(call) ? batch.columns[call.argument] : Column();
  const auto accumulator = MakeAccumulator(call.kind, argument.type());
  accumulator->Resize(1);
  const std::vector<uint32_t> groups(batch.size(), 0);
  const std::span group = std::span(groups).first(1);
  if (const char* in = state.data(); !state.empty()) accumulator->Load(group, {&in, 1});
  accumulator->Update(groups, argument, batch.weights);
  state.clear();
  accumulator->Save(group, {&state, 1});
}

void AddToExtreme(AggregateKind kind, const Column& argument, std::string& state) {
  const Type type = argument.type();
  ColumnBuilder candidates(type);
  if (const std::string_view row = state; !row.empty())
    candidates.AppendCopies(DecodeRows({&row, 1}, {&type, 1})[0]);
  candidates.AppendCopies(argument);
  const Column values = candidates.Finish();
  const SortOrder order{.descending = kind == AggregateKind::kMax};
  const ByteRows keys = EncodeKeys({&values, 1}, values.size(), {&order, 1});
  size_t best = 0;
  for (size_t row = 1; row < values.size(); ++row) {
    if (keys[row] <= keys[best]) best = row;
  }
  state = EncodeValue(values, best);
}

void FindTiling(const Column& argument, const Batch& batch, int64_t rows, std::string& state) {
  for (size_t row = 0; row < batch.size() && state.empty(); rows += batch.weights[row++]) {
    if (!argument.IsNull(row)) state = Tiling{rows, argument.values<int32_t>()[row]}.Encode();
  }
}

void AddToState(const WindowCall& call, const Batch& batch, std::string& state) {
  if (call.aggregate && IsLinear(call.aggregate->kind)) {
    AddToAccumulator(*call.aggregate, batch, state);
  } else if (call.aggregate) {
    AddToExtreme(call.aggregate->kind, batch.columns[ValueColumnOf(call)], state);
  } else if (call.function == WindowFunction::kLastValue) {
    state = EncodeValue(batch.columns[ValueColumnOf(call)], batch.size() - 1);
  } else if (call.function == WindowFunction::kFirstValue && state.empty()) {
    state = EncodeValue(batch.columns[ValueColumnOf(call)], 0);
  }
}

}  // namespace

CarryUse CarryUseOf(const WindowCall& call) {
  if (call.function <= WindowFunction::kNtile) return CarryUse::kRunning;
  const bool can_be_summed_up = call.aggregate ? call.aggregate->kind != AggregateKind::kCollect
                                               : call.function == WindowFunction::kFirstValue ||
                                                     call.function == WindowFunction::kLastValue;
  if (!can_be_summed_up || IsDistinctCall(call) ||
      call.frame.start.edge != FrameEdge::kUnboundedPreceding ||
      call.frame.exclusion != FrameExclusion::kNone)
    return CarryUse::kNone;
  return call.frame.end.edge == FrameEdge::kUnboundedFollowing ? CarryUse::kTotal
                                                               : CarryUse::kRunning;
}

Carry::Carry(const Window& window, std::string_view encoded) : Carry(window) {
  const char* in = encoded.data();
  for (int64_t* count : {&rows, &groups, &rows_before_last}) *count = UnZigZag(ReadVarint(in));
  last_key = ReadSized(in);
  for (std::string& state : states) state = ReadSized(in);
}

std::string Carry::Encode() const {
  std::string encoded;
  for (const int64_t count : {rows, groups, rows_before_last}) AppendVarint(ZigZag(count), encoded);
  AppendSized(last_key, encoded);
  for (const std::string& state : states) AppendSized(state, encoded);
  return encoded;
}

void Carry::Add(const Window& window, const Batch& batch,
                std::span<const std::string_view> order_keys) {
  using enum WindowFunction;
  for (size_t i = 0; i < window.calls.size(); ++i) {
    const WindowCall& call = window.calls[i];
    if (call.function == kNtile) {
      FindTiling(batch.columns[call.arguments[0]], batch, rows, states[i]);
    } else if (CarryUseOf(call) != CarryUse::kNone) {
      AddToState(call, batch, states[i]);
    }
  }

  const bool counts_rows = Uses(window, {kRowNumber, kRank}) || NeedsRowTotal(window);
  const bool counts_groups = Uses(window, {kDenseRank});
  const bool follows_peers = Uses(window, {kRank, kDenseRank, kPercentRank});
  for (size_t row = 0; row < batch.size(); ++row) {
    if (follows_peers && (order_keys[row] != last_key || (rows == 0 && groups == 0))) {
      if (counts_groups) ++groups;
      rows_before_last = rows;
      last_key = order_keys[row];
    }
    if (counts_rows) rows += batch.weights[row];
  }
}

bool Carry::HasSameTotals(const Window& window, const Carry& other) const {
  for (size_t i = 0; i < states.size(); ++i) {
    if (CarryUseOf(window.calls[i]) == CarryUse::kTotal && states[i] != other.states[i])
      return false;
  }
  return rows == other.rows || !NeedsRowTotal(window);
}

Tiling Tiling::Decode(std::string_view encoded) {
  const char* in = encoded.data();
  return {.first_row = UnZigZag(ReadVarint(in)), .buckets = UnZigZag(ReadVarint(in))};
}

std::string Tiling::Encode() const {
  std::string encoded;
  AppendVarint(ZigZag(first_row), encoded);
  AppendVarint(ZigZag(buckets), encoded);
  return encoded;
}

}  // namespace freshet
