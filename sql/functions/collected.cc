// The last step of the aggregates that collect their values: from an array of them to the result.

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/functions/percentile.h"
#include "sql/types/json.h"
#include "sql/types/record.h"

namespace freshet {
namespace {

Type ElementOfFirst(std::span<const Type> args) { return ElementType(args[0]); }

// array_agg of arrays, which gives one more dimension.
Array StackArrays(Array collected, Arena& arena, Scratch<CellListBuilder>& elements) {
  const CellList arrays = collected.elements();
  std::vector<ArrayDimension> shape;
  for (size_t i = 0; i < arrays.size(); ++i) {
    const Cell cell = arrays[i];
    if (!cell) throw SqlError(SqlState::kNullValueNotAllowed, "cannot accumulate null arrays");
    const Array array{*cell};
    if (i == 0) shape = array.dimensions();
    if (shape.empty())
      throw SqlError(SqlState::kArraySubscriptError, "cannot accumulate empty arrays");
    if (array.dimensions() != shape) {
      throw SqlError(SqlState::kArraySubscriptError,
                     "cannot accumulate arrays of different dimensionality");
    }
    elements.AddAll(array.elements());
  }
  if (arrays.empty()) return {};
  shape.insert(shape.begin(), {.length = static_cast<int32_t>(arrays.size())});
  return MakeArray(elements, shape, arena);
}

// Of records of a value and the separator that goes before it.
std::optional<AnyCell> JoinValues(Array collected, Arena& arena, Scratch<std::string>& text) {
  const CellList pairs = collected.elements();
  bool has_value = false;
  text.clear();
  for (size_t i = 0; i < pairs.size(); ++i) {
    const Record pair{pairs[i].value_or("")};
    const Cell value = pair.field(0);
    if (!value) continue;
    if (has_value) text += pair.field(1).value_or("");
    text += *value;
    has_value = true;
  }
  if (!has_value) return std::nullopt;
  return AnyCell{arena.Copy(text)};
}

Type JoinedType(std::span<const Type> args) {
  return WithoutModifier(RecordFields(ElementType(args[0]))[0].type);
}

// PostgreSQL starts a line for each element that was an array or a record.
Json JsonOfElements(ArrayOf<Json> collected, bool breaks_lines, Arena& arena,
                    Scratch<std::string>& text) {
  const CellList elements = collected.elements();
  text.assign("[");
  for (size_t i = 0; i < elements.size(); ++i) {
    if (i > 0) text += breaks_lines && elements[i] ? ", \n " : ", ";
    text += elements[i].value_or("null");
  }
  text += ']';
  CheckValueSize(text.size());
  return {arena.Copy(text)};
}

// Of records of a key and a value, both json.
Json JsonOfMembers(Array collected, Arena& arena, Scratch<std::string>& text) {
  const CellList members = collected.elements();
  text.assign("{ ");
  for (size_t i = 0; i < members.size(); ++i) {
    const Record member{members[i].value_or("")};
    const Cell key = member.field(0);
    if (!key) throw SqlError(SqlState::kInvalidParameterValue, "field name must not be null");
    if (i > 0) text += ", ";
    if (key->starts_with('"')) {
      text += *key;
    } else {
      AppendJsonString(*key, text);
    }
    text.append(" : ").append(member.field(1).value_or("null"));
  }
  text += " }";
  CheckValueSize(text.size());
  return {arena.Copy(text)};
}

// The values of a percentile, which are collected with NULLs last, without those.
class SortedValues {
 public:
  explicit SortedValues(const std::optional<Array>& collected)
      : cells_(collected.value_or(Array()).elements()), size_(cells_.size()) {
    while (size_ > 0 && !cells_[size_ - 1]) --size_;
  }

  size_t size() const { return size_; }
  std::string_view operator[](size_t index) const { return cells_[index].value_or(""); }

 private:
  CellList cells_;
  size_t size_;
};

void CheckFraction(double fraction) {
  if (IsFraction(fraction)) return;
  throw SqlError(SqlState::kNumericValueOutOfRange,
                 fmt::format("percentile value {:g} is not between 0 and 1", fraction));
}

std::string_view Discrete(const SortedValues& values, double fraction) {
  return values[DiscretePlace(fraction, values.size()).rank];
}

template <typename T>
T Continuous(const SortedValues& values, double fraction) {
  const auto [below, share] = ContinuousPlace(fraction, values.size());
  const T low = FromCell<T>(values[below]);
  return share == 0 ? low : Interpolate(low, FromCell<T>(values[below + 1]), share);
}

// A bad fraction fails even without values, though one in an array does not.
template <typename Result, auto kPercentile>
std::optional<Result> Percentile(const std::optional<Array>& collected, double fraction) {
  CheckFraction(fraction);
  const SortedValues values(collected);
  if (values.size() == 0) return std::nullopt;
  return Result{kPercentile(values, fraction)};
}

template <auto kPercentile>
std::optional<Array> Percentiles(Array collected, ArrayOf<double> fractions, Arena& arena,
                                 Scratch<CellListBuilder>& results) {
  const SortedValues values(collected);
  if (values.size() == 0) return std::nullopt;
  for (size_t i = 0; i < fractions.size(); ++i) {
    if (const std::optional<double> fraction = fractions[i]) {
      CheckFraction(*fraction);
      results.AddValue(kPercentile(values, *fraction));
    } else {
      results.AddNull();
    }
  }
  return MakeArray(results, fractions.dimensions(), arena);
}

template <typename T>
void AddContinuous(FunctionRegistry& registry, Type type) {
  const Type array = ArrayType(type);
  registry
      .AddAs<Percentile<T, Continuous<T>>>("continuous_percentile", {array, TypeId::kFloat64}, type)
      .Internal();
  registry
      .AddAs<Percentiles<Continuous<T>>>("continuous_percentile",
                                         {array, ArrayType(TypeId::kFloat64)}, array)
      .Internal();
}

}  // namespace

void RegisterCollected(FunctionRegistry& registry) {
  registry.Add<StackArrays>("stack_arrays").ResultOf(ElementOfFirst).Internal();
  registry.Add<JoinValues>("join_values").ResultOf(JoinedType).Internal();
  registry.Add<JsonOfElements>("json_of_elements").Internal();
  registry.Add<JsonOfMembers>("json_of_members").Internal();
  registry.Add<Percentile<AnyCell, Discrete>>("discrete_percentile").Internal();
  registry.Add<Percentiles<Discrete>>("discrete_percentile").Internal();
  AddContinuous<double>(registry, TypeId::kFloat64);
  AddContinuous<Interval>(registry, TypeId::kInterval);
}

}  // namespace freshet
