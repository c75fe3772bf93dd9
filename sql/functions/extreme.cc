// min and max of input that retracts nothing: one value a group.

#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include "sql/functions/accumulators.h"
#include "sql/types/compare.h"
#include "sql/types/value_codec.h"
#include "sql/types/value_order.h"

namespace freshet {
namespace {

constexpr size_t kLeastCompactedBytes = size_t{64} << 10;

// The bytes that a value points to, and a copy of it that points into `arena`.
template <typename T>
size_t BorrowedBytes(const T& value) {
  if constexpr (std::is_same_v<T, std::string_view>) return value.size();
  if constexpr (std::is_same_v<T, Numeric>) {
    if (value.kind == Numeric::Kind::kLarge) return value.large_digits().size();
  }
  return 0;
}

template <typename T>
void SaveValue(const T& value, std::string& out) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    AppendSized(value, out);
  } else if constexpr (std::is_same_v<T, Numeric>) {
    std::string text;
    AppendNumeric(value, text);
    AppendSized(text, out);
  } else if constexpr (std::is_integral_v<T>) {
    AppendVarint(ZigZag(value), out);
  } else {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
}

// The value may point into `in` or `scratch`.
template <typename T>
T LoadValue(const char*& in, Arena& scratch) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return ReadSized(in);
  } else if constexpr (std::is_same_v<T, Numeric>) {
    return ParseNumeric(ReadSized(in), scratch);
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(UnZigZag(ReadVarint(in)));
  } else {
    T value{};
    std::memcpy(&value, std::exchange(in, in + sizeof value), sizeof value);
    return value;
  }
}

template <typename T>
class Extreme final : public MergingAccumulator {
 public:
  Extreme(bool is_max, Type result) : is_max_(is_max), result_(result) {}

  void Resize(size_t groups) override { states_.resize(groups); }

  // Of equal values (2.5 and 2.50) the last one wins, as in PostgreSQL.
  void Update(std::span<const uint32_t> groups, const Column& argument,
              std::span<const int64_t> /*weights*/) override {
    const std::span<const T> values = argument.values<T>();
    for (size_t row = 0; row < groups.size(); ++row) {
      if (argument.IsNull(row)) continue;
      State& state = states_[groups[row]];
      if (!state.is_set || !Beats(state.value, values[row])) Replace(state, {values[row], true});
    }
    CompactIfWasteful();
  }

  Column Results(std::span<const uint32_t> groups, RowErrors* /*errors*/) const override {
    ColumnBuilder out(result_, groups.size());
    for (const uint32_t group : groups) {
      if (states_[group].is_set) {
        out.Append(CopyValue(states_[group].value, out.arena()));
      } else {
        out.AppendNull();
      }
    }
    return out.Finish();
  }

  void Save(std::span<const uint32_t> groups, std::span<std::string> outs) const override {
    for (size_t i = 0; i < groups.size(); ++i) {
      const State& state = states_[groups[i]];
      outs[i] += static_cast<char>(state.is_set);
      if (state.is_set) SaveValue(state.value, outs[i]);
    }
  }

  void Load(std::span<const uint32_t> groups, std::span<const char*> ins) override {
    Arena scratch;
    for (size_t i = 0; i < groups.size(); ++i) {
      State loaded{.is_set = *ins[i]++ != 0};
      if (loaded.is_set) loaded.value = LoadValue<T>(ins[i], scratch);
      Replace(states_[groups[i]], loaded);
    }
    CompactIfWasteful();
  }

  // The stored values count as the earlier ones.
  void Merge(uint32_t group, const char*& in) override {
    if (*in++ == 0) return;
    Arena scratch;
    const T value = LoadValue<T>(in, scratch);
    State& state = states_[group];
    if (!state.is_set || Beats(value, state.value)) Replace(state, {value, true});
    CompactIfWasteful();
  }

  size_t bytes() const override { return states_.capacity() * sizeof(State) + arena_.bytes(); }

 private:
  struct State {
    T value{};
    bool is_set = false;
  };

  bool Beats(const T& held, const T& offered) const {
    return is_max_ ? Less(offered, held) : Less(held, offered);
  }

  bool Less(const T& left, const T& right) const {
    if constexpr (std::is_same_v<T, std::string_view>) {
      if (!HasPhysicalOrder(result_.id)) return CompareCells(result_, left, right) < 0;
    }
    return SqlLess(left, right);
  }

  void Replace(State& state, const State& replacement) {
    live_bytes_ += BorrowedBytes(replacement.value) - BorrowedBytes(state.value);
    state = {CopyValue(replacement.value, arena_), replacement.is_set};
  }

  // Replaced strings stay in the arena until there are enough to pay for a pass over the groups.
  void CompactIfWasteful() {
    const size_t pass_bytes = live_bytes_ + states_.size() * sizeof(State);
    if (arena_.bytes() <= kLeastCompactedBytes + 2 * pass_bytes) return;
    Arena compact;
    for (State& state : states_) state.value = CopyValue(state.value, compact);
    arena_ = std::move(compact);
  }

  bool is_max_;
  Type result_;
  std::vector<State> states_;
  Arena arena_;
  size_t live_bytes_ = 0;
};

}  // namespace

std::unique_ptr<MergingAccumulator> MakeExtreme(bool is_max, Type result) {
  return VisitPhysical(
      result.id, [&]<typename T>(std::type_identity<T>) -> std::unique_ptr<MergingAccumulator> {
        return std::make_unique<Extreme<T>>(is_max, result);
      });
}

}  // namespace freshet
