// bit_and, bit_or and bit_xor, from a count of the values that have each bit set.

#include <array>
#include <bit>
#include <type_traits>
#include <vector>

#include "sql/functions/accumulators.h"

namespace freshet {
namespace {

template <typename T>
class BitCounts final : public MergingAccumulator {
 public:
  BitCounts(AggregateKind kind, Type result) : kind_(kind), result_(result) {}

  void Resize(size_t groups) override { states_.resize(groups); }

  void Update(std::span<const uint32_t> groups, const Column& argument,
              std::span<const int64_t> weights) override {
    const std::span<const Bits> values = argument.values<Bits>();
    for (size_t row = 0; row < groups.size(); ++row) {
      if (argument.IsNull(row)) continue;
      State& state = states_[groups[row]];
      state.count += weights[row];
      for (uint64_t bits = values[row]; bits != 0; bits &= bits - 1)
        state.ones[std::countr_zero(bits)] += weights[row];
    }
  }

  Column Results(std::span<const uint32_t> groups, RowErrors* errors) const override {
    return CollectResults(result_, groups, errors, [this](uint32_t group, ColumnBuilder& out) {
      const State& state = states_[group];
      if (state.count > 0) {
        out.Append(static_cast<T>(
            BitsWhere(state, [&](int64_t ones) { return IsSet(ones, state.count); })));
      } else {
        out.AppendNull();
      }
    });
  }

  // The count, which bits have a count of their own, and those counts.
  void Save(std::span<const uint32_t> groups, std::span<std::string> outs) const override {
    for (size_t i = 0; i < groups.size(); ++i) {
      const State& state = states_[groups[i]];
      AppendVarint(ZigZag(state.count), outs[i]);
      AppendVarint(BitsWhere(state, [](int64_t ones) { return ones != 0; }), outs[i]);
      for (const int64_t ones : state.ones) {
        if (ones != 0) AppendVarint(ZigZag(ones), outs[i]);
      }
    }
  }

  void Load(std::span<const uint32_t> groups, std::span<const char*> ins) override {
    for (size_t i = 0; i < groups.size(); ++i) {
      states_[groups[i]] = {};
      Merge(groups[i], ins[i]);
    }
  }

  void Merge(uint32_t group, const char*& in) override {
    State& state = states_[group];
    state.count += UnZigZag(ReadVarint(in));
    for (uint64_t bits = ReadVarint(in); bits != 0; bits &= bits - 1)
      state.ones[std::countr_zero(bits)] += UnZigZag(ReadVarint(in));
  }

  size_t bytes() const override { return states_.capacity() * sizeof(State); }

 private:
  using Bits = std::make_unsigned_t<T>;

  struct State {
    int64_t count = 0;
    std::array<int64_t, 8 * sizeof(T)> ones{};
  };

  static uint64_t BitsWhere(const State& state, const auto& test) {
    uint64_t bits = 0;
    for (size_t bit = 0; bit < state.ones.size(); ++bit)
      bits |= uint64_t{test(state.ones[bit])} << bit;
    return bits;
  }

  bool IsSet(int64_t ones, int64_t count) const {
    if (kind_ == AggregateKind::kBitAnd) return ones == count;
    return kind_ == AggregateKind::kBitOr ? ones > 0 : ones % 2 != 0;
  }

  AggregateKind kind_;
  Type result_;
  std::vector<State> states_;
};

}  // namespace

std::unique_ptr<MergingAccumulator> MakeBitCounts(AggregateKind kind, Type result) {
  if (result.id == TypeId::kInt16) return std::make_unique<BitCounts<int16_t>>(kind, result);
  if (result.id == TypeId::kInt32) return std::make_unique<BitCounts<int32_t>>(kind, result);
  return std::make_unique<BitCounts<int64_t>>(kind, result);
}

}  // namespace freshet
