#include "sql/functions/record_aggregate.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "sql/types/array.h"
#include "sql/types/encoding.h"

namespace freshet {
namespace {

template <typename State>
State ReadPlainState(std::string_view bytes) {
  State state{};
  if (!bytes.empty()) std::memcpy(&state, bytes.data(), sizeof state);
  return state;
}

template <typename State>
void WritePlainState(const State& state, std::string& bytes) {
  bytes.resize(sizeof state);
  std::memcpy(bytes.data(), &state, sizeof state);
}

// A state of fixed size. `Rule` has it as its State, with Add(rows, row), Merge and Result.
template <typename Rule>
class PlainAggregate final : public RecordAggregate {
 public:
  PlainAggregate(Type result, Rule rule = {}) : result_(result), rule_(rule) {}

  void Update(const GroupedRecords& rows, RecordStates states) const override {
    for (size_t row = 0; row < rows.groups.size(); ++row) {
      const auto is_null = [row](const Column& argument) { return argument.IsNull(row); };
      if (std::ranges::any_of(rows.arguments, is_null)) continue;
      std::string& bytes = states[rows.groups[row]];
      WritePlainState(rule_.Add(ReadPlainState<State>(bytes), rows, row), bytes);
    }
  }

  void Merge(std::string_view later, std::string& state) const override {
    WritePlainState(rule_.Merge(ReadPlainState<State>(state), ReadPlainState<State>(later)), state);
  }

  Column Results(std::span<const uint32_t> groups, RecordStates states) const override {
    ColumnBuilder results(result_, groups.size());
    for (const uint32_t group : groups)
      results.Append(rule_.Result(ReadPlainState<State>(states[group])));
    return results.Finish();
  }

 private:
  using State = typename Rule::State;

  Type result_;
  Rule rule_;
};

struct RecordCount {
  using State = int64_t;

  static State Add(State count, const GroupedRecords& rows, size_t row) {
    return count + rows.weights[row];
  }
  static State Merge(State first, State second) { return first + second; }
  static State Result(State count) { return count; }
};

// Calls visit(value) for a number, or for each in an array.
template <typename Number>
void ForEachSummand(const Column& argument, size_t row, const auto& visit) {
  if (argument.type().id != TypeId::kArray) return visit(argument.values<Number>()[row]);
  const CellList cells = Array{argument.values<std::string_view>()[row]}.elements();
  for (size_t index = 0; index < cells.size(); ++index) {
    if (const Cell cell = cells[index]) visit(FromCell<Number>(*cell));
  }
}

template <typename Number>
struct RecordSum {
  using State = Number;

  static State Plus(State sum, Number value, int64_t sign) {
    if constexpr (std::is_floating_point_v<Number>) {
      return sign > 0 ? sum + value : sum - value;
    } else {
      const auto change = static_cast<uint64_t>(value) * static_cast<uint64_t>(sign);
      return static_cast<Number>(static_cast<uint64_t>(sum) + change);
    }
  }

  static State Add(State sum, const GroupedRecords& rows, size_t row) {
    State own = 0;
    ForEachSummand<Number>(rows.arguments[0], row, [&](Number one) { own = Plus(own, one, 1); });
    return Plus(sum, own, rows.weights[row]);
  }
  static State Merge(State first, State second) { return Plus(first, second, 1); }
  static State Result(State sum) { return sum; }
};

// Its state is a cell.
class DecimalRecordSum final : public RecordAggregate {
 public:
  void Update(const GroupedRecords& rows, RecordStates states) const override {
    Arena arena;
    for (size_t row = 0; row < rows.groups.size(); ++row) {
      if (rows.arguments[0].IsNull(row)) continue;
      std::string& state = states[rows.groups[row]];
      Numeric sum = Read(state);
      ForEachSummand<Numeric>(rows.arguments[0], row, [&](const Numeric& value) {
        sum = rows.weights[row] > 0 ? Add(sum, value, arena) : Subtract(sum, value, arena);
      });
      Write(sum, state);
    }
  }

  void Merge(std::string_view later, std::string& state) const override {
    Arena arena;
    Write(Add(Read(state), Read(later), arena), state);
  }

  Column Results(std::span<const uint32_t> groups, RecordStates states) const override {
    ColumnBuilder results(TypeId::kNumeric, groups.size());
    for (const uint32_t group : groups) results.Append(Read(states[group]).CopyTo(results.arena()));
    return results.Finish();
  }

 private:
  static Numeric Read(std::string_view state) {
    return state.empty() ? Numeric::FromInt64(0) : NumericFromCell(state);
  }

  void Write(const Numeric& sum, std::string& state) const {
    cell_.Clear();
    cell_.AddValue(sum);
    state = cell_[0].value_or("");
  }

  mutable CellListBuilder cell_;
};

// Welford's method, in the form that can also take a value back.
struct RecordSpread {
  struct State {
    double count, sum, squares;
  };

  static State Add(State state, const GroupedRecords& rows, size_t row) {
    const double value = rows.arguments[0].values<double>()[row];
    const auto share = [value](const State& with) {
      const double offset = value * with.count - with.sum;
      return with.count > 1 ? offset * offset / (with.count * (with.count - 1)) : 0;
    };
    if (rows.weights[row] < 0) {
      if (state.count <= 1) return {};
      return {state.count - 1, state.sum - value, std::max(state.squares - share(state), 0.0)};
    }
    state = {state.count + 1, state.sum + value, state.squares};
    state.squares += share(state);
    return state;
  }

  static State Merge(State first, State second) {
    if (first.count == 0 || second.count == 0) return first.count == 0 ? second : first;
    const double count = first.count + second.count;
    const double apart = first.sum / first.count - second.sum / second.count;
    return {count, first.sum + second.sum,
            first.squares + second.squares + apart * apart * first.count * second.count / count};
  }

  double Result(State state) const {
    if (kind == RecordAggregateKind::kAverage) return state.count > 0 ? state.sum / state.count : 0;
    const double variance = state.count > 1 ? state.squares / (state.count - 1) : 0;
    return kind == RecordAggregateKind::kVariance ? variance : std::sqrt(variance);
  }

  RecordAggregateKind kind;
};

struct RecordCorrelation {
  struct State {
    double count, x, y, xx, yy, xy;
  };

  static State Add(State state, const GroupedRecords& rows, size_t row) {
    const double x = rows.arguments[0].values<double>()[row];
    const double y = rows.arguments[1].values<double>()[row];
    const auto sign = static_cast<double>(rows.weights[row]);
    return Merge(state, {sign, sign * x, sign * y, sign * x * x, sign * y * y, sign * x * y});
  }

  static State Merge(State a, State b) {
    return {a.count + b.count, a.x + b.x, a.y + b.y, a.xx + b.xx, a.yy + b.yy, a.xy + b.xy};
  }

  static double Result(State sums) {
    const auto [count, x, y, xx, yy, xy] = sums;
    return (count * xy - x * y) / std::sqrt((count * xx - x * x) * (count * yy - y * y));
  }
};

// The sorted hashes of the values, or once those would be as large, the registers of a HyperLogLog
// (Flajolet et al., 2007), whose standard error is 0.8%.
class DistinctRecordCount final : public RecordAggregate {
 public:
  void Update(const GroupedRecords& rows, RecordStates states) const override {
    const ByteRows keys = EncodeKeys(rows.arguments, rows.groups.size());
    for (size_t row = 0; row < keys.size(); ++row) {
      if (rows.arguments[0].IsNull(row)) continue;
      Add(XXH3_64bits(keys[row].data(), keys[row].size()), states[rows.groups[row]]);
    }
  }

  void Merge(std::string_view later, std::string& state) const override {
    if (later.size() < kRegisters) {
      for (size_t index = 0; index < HashCount(later); ++index) Add(HashAt(later, index), state);
      return;
    }
    if (state.size() < kRegisters) Summarize(state);
    for (size_t index = 0; index < kRegisters; ++index)
      state[index] = std::max(state[index], later[index]);
  }

  Column Results(std::span<const uint32_t> groups, RecordStates states) const override {
    ColumnBuilder results(TypeId::kInt64, groups.size());
    for (const uint32_t group : groups) results.Append(Count(states[group]));
    return results.Finish();
  }

 private:
  static constexpr int kIndexBits = 14;
  static constexpr size_t kRegisters = size_t{1} << kIndexBits;
  static_assert((kMaxExactDistinct + 1) * sizeof(uint64_t) == kRegisters);

  static size_t HashCount(std::string_view state) { return state.size() / sizeof(uint64_t); }
  static uint64_t HashAt(std::string_view state, size_t index) {
    return ReadPlainState<uint64_t>(state.substr(index * sizeof(uint64_t)));
  }

  static void Register(uint64_t hash, std::string& registers) {
    char& rank = registers[hash >> (64 - kIndexBits)];
    rank = std::max(rank, static_cast<char>(std::countl_zero(hash << kIndexBits | 1) + 1));
  }

  static void Summarize(std::string& state) {
    std::string registers(kRegisters, '\0');
    for (size_t index = 0; index < HashCount(state); ++index)
      Register(HashAt(state, index), registers);
    state = std::move(registers);
  }

  static void Add(uint64_t hash, std::string& state) {
    if (state.size() == kRegisters) return Register(hash, state);
    size_t first = 0;
    for (size_t end = HashCount(state); first < end;) {
      const size_t middle = (first + end) / 2;
      if (HashAt(state, middle) == hash) return;
      if (HashAt(state, middle) < hash) {
        first = middle + 1;
      } else {
        end = middle;
      }
    }
    state.insert(first * sizeof hash, reinterpret_cast<const char*>(&hash), sizeof hash);
    if (state.size() == kRegisters) Summarize(state);
  }

  static int64_t Count(std::string_view state) {
    if (state.size() < kRegisters) return static_cast<int64_t>(HashCount(state));
    constexpr auto kSize = static_cast<double>(kRegisters);
    double inverses = 0;
    for (const char rank : state) inverses += 1.0 / static_cast<double>(uint64_t{1} << (rank & 63));
    const double estimate = 0.7213 / (1 + 1.079 / kSize) * kSize * kSize / inverses;
    const auto unused = static_cast<double>(std::ranges::count(state, '\0'));
    const bool is_sparse = estimate <= 2.5 * kSize && unused > 0;
    return std::llround(is_sparse ? kSize * std::log(kSize / unused) : estimate);
  }
};

std::unique_ptr<RecordAggregate> MakeRecordSum(Type result) {
  if (result.id == TypeId::kNumeric) return std::make_unique<DecimalRecordSum>();
  if (result.id == TypeId::kInt32)
    return std::make_unique<PlainAggregate<RecordSum<int32_t>>>(result);
  if (result.id == TypeId::kInt64)
    return std::make_unique<PlainAggregate<RecordSum<int64_t>>>(result);
  return std::make_unique<PlainAggregate<RecordSum<double>>>(result);
}

}  // namespace

bool CanTakeBack(const RecordCall& call) {
  using enum RecordAggregateKind;
  return call.kind != kCountDistinct && (call.kind < kLeast || call.kind > kLatest) &&
         !call.is_distinct;
}

std::unique_ptr<RecordAggregate> MakeRecordAggregate(const RecordCall& call, Type result) {
  using enum RecordAggregateKind;
  if (call.kind >= kLeast) return MakeListAggregate(call, result);
  if (call.kind == kCount) return std::make_unique<PlainAggregate<RecordCount>>(result);
  if (call.kind == kSum) return MakeRecordSum(result);
  if (call.kind == kCountDistinct) return std::make_unique<DistinctRecordCount>();
  if (call.kind == kCorrelation) return std::make_unique<PlainAggregate<RecordCorrelation>>(result);
  return std::make_unique<PlainAggregate<RecordSpread>>(result, RecordSpread{call.kind});
}

}  // namespace freshet
