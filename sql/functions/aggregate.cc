// The choice of accumulator, and the two whose state is a fixed few integers.

#include "sql/functions/aggregate.h"

#include <vector>

#include "sql/functions/accumulators.h"
#include "sql/functions/collector.h"
#include "sql/functions/errors.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

class Count final : public MergingAccumulator {
 public:
  explicit Count(AggregateKind kind)
      : counts_nulls_(kind == AggregateKind::kCountRows),
        is_test_(kind == AggregateKind::kExists) {}

  void Resize(size_t groups) override { counts_.resize(groups); }

  void Update(std::span<const uint32_t> groups, const Column& argument,
              std::span<const int64_t> weights) override {
    for (size_t row = 0; row < groups.size(); ++row) {
      if (counts_nulls_ || !argument.IsNull(row)) counts_[groups[row]] += weights[row];
    }
  }

  Column Results(std::span<const uint32_t> groups, RowErrors* /*errors*/) const override {
    ColumnBuilder out(is_test_ ? TypeId::kBool : TypeId::kInt64, groups.size());
    for (const uint32_t group : groups) {
      if (is_test_) {
        out.Append(counts_[group] > 0);
      } else {
        out.Append(counts_[group]);
      }
    }
    return out.Finish();
  }

  void Save(std::span<const uint32_t> groups, std::span<std::string> outs) const override {
    for (size_t i = 0; i < groups.size(); ++i) AppendVarint(ZigZag(counts_[groups[i]]), outs[i]);
  }

  void Load(std::span<const uint32_t> groups, std::span<const char*> ins) override {
    for (size_t i = 0; i < groups.size(); ++i) counts_[groups[i]] = UnZigZag(ReadVarint(ins[i]));
  }

  void Merge(uint32_t group, const char*& in) override {
    counts_[group] += UnZigZag(ReadVarint(in));
  }

  size_t bytes() const override { return counts_.capacity() * sizeof(int64_t); }

 private:
  bool counts_nulls_;
  bool is_test_;
  std::vector<int64_t> counts_;
};

class IntegerSum final : public MergingAccumulator {
 public:
  IntegerSum(bool is_average, Type result) : is_average_(is_average), result_(result) {}

  void Resize(size_t groups) override { states_.resize(groups); }

  void Update(std::span<const uint32_t> groups, const Column& argument,
              std::span<const int64_t> weights) override {
    if (argument.type().id == TypeId::kInt16) {
      UpdateWith<int16_t>(groups, argument, weights);
    } else if (argument.type().id == TypeId::kInt32) {
      UpdateWith<int32_t>(groups, argument, weights);
    } else {
      UpdateWith<int64_t>(groups, argument, weights);
    }
  }

  Column Results(std::span<const uint32_t> groups, RowErrors* errors) const override {
    return CollectResults(result_, groups, errors, [this](uint32_t group, ColumnBuilder& out) {
      AppendResult(states_[group], out);
    });
  }

  void Save(std::span<const uint32_t> groups, std::span<std::string> outs) const override {
    for (size_t i = 0; i < groups.size(); ++i) {
      AppendVarint(ZigZag(states_[groups[i]].count), outs[i]);
      AppendInt128(states_[groups[i]].sum, outs[i]);
    }
  }

  void Load(std::span<const uint32_t> groups, std::span<const char*> ins) override {
    for (size_t i = 0; i < groups.size(); ++i) {
      states_[groups[i]].count = UnZigZag(ReadVarint(ins[i]));
      states_[groups[i]].sum = ReadInt128(ins[i]);
    }
  }

  void Merge(uint32_t group, const char*& in) override {
    states_[group].count += UnZigZag(ReadVarint(in));
    AddWrapping(states_[group].sum, ReadInt128(in));
  }

  size_t bytes() const override { return states_.capacity() * sizeof(State); }

 private:
  struct State {
    Int128 sum = 0;
    int64_t count = 0;
  };

  template <typename T>
  void UpdateWith(std::span<const uint32_t> groups, const Column& argument,
                  std::span<const int64_t> weights) {
    const std::span<const T> values = argument.values<T>();
    for (size_t row = 0; row < groups.size(); ++row) {
      if (argument.IsNull(row)) continue;
      State& state = states_[groups[row]];
      AddWrapping(state.sum, Int128{values[row]} * weights[row]);
      state.count += weights[row];
    }
  }

  void AppendResult(const State& state, ColumnBuilder& out) const {
    if (state.count <= 0) {
      out.AppendNull();
    } else if (result_.id == TypeId::kInt64) {
      const auto sum = static_cast<int64_t>(state.sum);
      if (sum != state.sum) ThrowIntegerOutOfRange(kIntegerName<int64_t>);
      out.Append(sum);
    } else {
      const Numeric sum = Numeric::FromInt128(state.sum, 0, out.arena());
      out.Append(is_average_ ? Divide(sum, Numeric::FromInt64(state.count), out.arena()) : sum);
    }
  }

  bool is_average_;
  Type result_;
  std::vector<State> states_;
};

std::optional<Type> SumResultType(bool is_average, TypeId argument) {
  switch (argument) {
    case TypeId::kInt16:
    case TypeId::kInt32:
      return is_average ? TypeId::kNumeric : TypeId::kInt64;
    case TypeId::kInt64:
      return TypeId::kNumeric;
    case TypeId::kFloat32:
      return is_average ? TypeId::kFloat64 : TypeId::kFloat32;
    case TypeId::kFloat64:
    case TypeId::kNumeric:
    case TypeId::kInterval:
      return argument;
    default:
      return std::nullopt;
  }
}

std::unique_ptr<MergingAccumulator> MakeSum(bool is_average, TypeId argument, Type result) {
  switch (argument) {
    case TypeId::kNumeric:
      return MakeNumericSum(is_average);
    case TypeId::kFloat32:
    case TypeId::kFloat64:
      return MakeFloatSum(is_average, result);
    case TypeId::kInterval:
      return MakeIntervalSum(is_average);
    default:
      return std::make_unique<IntegerSum>(is_average, result);
  }
}

}  // namespace

std::optional<Type> AggregateResultType(AggregateKind kind, Type argument) {
  const TypeId id = argument.id;
  switch (kind) {
    case AggregateKind::kSum:
    case AggregateKind::kAvg:
      return SumResultType(kind == AggregateKind::kAvg, id);
    case AggregateKind::kMin:
    case AggregateKind::kMax:
      return id == TypeId::kUnknown ? TypeId::kText : WithoutModifier(argument);
    case AggregateKind::kBitAnd:
    case AggregateKind::kBitOr:
    case AggregateKind::kBitXor:
      if (id == TypeId::kInt16 || id == TypeId::kInt32 || id == TypeId::kInt64) return id;
      return std::nullopt;
    case AggregateKind::kExists:
      return TypeId::kBool;
    case AggregateKind::kComoment:
      if (id == TypeId::kBytea) return TypeId::kFloat64;
      return std::nullopt;
    case AggregateKind::kCollect:
      return ArrayType(WithoutModifier(argument));
    case AggregateKind::kCountRows:
    case AggregateKind::kCount:
      break;
  }
  return TypeId::kInt64;
}

std::unique_ptr<MergingAccumulator> MakeMergingAccumulator(AggregateKind kind, Type argument) {
  const std::optional<Type> result = AggregateResultType(kind, argument);
  if (!result)
    FRESHET_FAIL("aggregate {} does not take {}", static_cast<int>(kind), TypeName(argument));
  switch (kind) {
    case AggregateKind::kSum:
    case AggregateKind::kAvg:
      return MakeSum(/*is_average=*/kind == AggregateKind::kAvg, argument.id, *result);
    case AggregateKind::kMin:
    case AggregateKind::kMax:
      return MakeExtreme(/*is_max=*/kind == AggregateKind::kMax, *result);
    case AggregateKind::kBitAnd:
    case AggregateKind::kBitOr:
    case AggregateKind::kBitXor:
      return MakeBitCounts(kind, *result);
    case AggregateKind::kComoment:
      return MakeComoment();
    case AggregateKind::kCollect:
      FRESHET_FAIL("collected values cannot be merged");
    case AggregateKind::kCountRows:
    case AggregateKind::kCount:
    case AggregateKind::kExists:
      break;
  }
  return std::make_unique<Count>(kind);
}

std::unique_ptr<Accumulator> MakeAccumulator(AggregateKind kind, Type argument) {
  if (kind == AggregateKind::kCollect)
    return std::make_unique<Collector>(WithoutModifier(argument));
  return MakeMergingAccumulator(kind, argument);
}

}  // namespace freshet
