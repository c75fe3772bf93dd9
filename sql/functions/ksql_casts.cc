// ksqlDB's CAST: ksql_cast(value) converts to the type of the call. sql/ksql/coercion.cc says which
// casts exist.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "sql/functions/casts.h"
#include "sql/functions/families.h"
#include "sql/functions/flink_decimal.h"
#include "sql/functions/flink_text.h"
#include "sql/functions/java_narrowing.h"
#include "sql/functions/kernel.h"
#include "sql/functions/ksql_text.h"
#include "sql/functions/nested_casts.h"
#include "sql/functions/string_result.h"
#include "sql/types/nested.h"
#include "sql/types/record.h"
#include "sql/types/value.h"

namespace freshet {
namespace {

using enum TypeId;
using Text = std::string_view;

template <typename T>
T Required(std::optional<T> value, Text text, Text type_name) {
  if (!value) throw UnreadableAs(text, type_name);
  return *value;
}

bool ToBoolean(Text text) noexcept { return ReadKsqlBoolean(text).value_or(false); }
int64_t ToBigint(Text text) { return Required(ReadKsqlInteger(text), text, "BIGINT"); }
Date ToDate(Text text) { return Required(ReadKsqlDate(text), text, "DATE"); }
Time ToTime(Text text) { return Required(ReadKsqlTime(text), text, "TIME"); }
Timestamp ToTimestamp(Text text) { return Required(ReadKsqlTimestamp(text), text, "TIMESTAMP"); }

int32_t ToInteger(Text text) {
  const std::optional<int64_t> value = ReadKsqlInteger(text);
  if (!value || *value != WrapToInt(*value)) throw UnreadableAs(text, "INTEGER");
  return WrapToInt(*value);
}

double ToDouble(Text text) {
  const std::optional<double> value = ReadFlinkDouble(text);
  if (!value || !std::isfinite(*value)) throw UnreadableAs(text, "DOUBLE");
  return *value;
}

Numeric ToDecimal(Text text, Arena& arena, const KernelCall& call) {
  return FitToModifier(Required(ReadFlinkDecimal(text, arena), text, "DECIMAL"),
                       call.result.modifier, arena);
}

// The exact value is rounded to the type's precision first, and then to its scale.
Numeric DoubleToDecimal(double value, Arena& arena, const KernelCall& call) {
  constexpr int32_t kGuardDigits = 20;
  if (!std::isfinite(value))
    throw SqlError(SqlState::kNumericValueOutOfRange, "cannot cast NaN or infinity to DECIMAL");
  if (call.result.modifier < 0) return *ShortestDecimal(value, arena);
  const int32_t precision = NumericPrecision(call.result.modifier);
  std::string& text = ResultBuffer();
  fmt::format_to(std::back_inserter(text), "{:.{}e}", value, precision + kGuardDigits);
  const Numeric exact = ParseNumeric(text, arena);
  const int32_t whole = static_cast<int32_t>(CoefficientDigits(exact).view().size()) - exact.scale;
  return FitToModifier(Round(exact, precision - whole, arena), call.result.modifier, arena);
}

Text Spell(AnyValue value, Arena& arena, Scratch<std::string>& cell) {
  std::string& text = ResultBuffer();
  AppendKsqlText(value.type(), CellAt(*value.column, value.row, cell), text);
  return KeepResult(text, arena);
}

Record PickFields(AnyValue /*record*/, VariadicArgs fields, Arena& arena,
                  Scratch<CellListBuilder>& cells) {
  for (size_t i = 0; i < fields.size(); ++i) cells.AddRow(*fields[i].column, fields[i].row);
  return MakeRecord(cells, arena);
}

Column Apply(Kernel kernel, const Column& input, Type result, RowErrors* errors) {
  const Operand arg{input};
  return kernel({.args = {&arg, 1}, .rows = input.size(), .result = result, .errors = errors});
}

// The fields that `to` names, in its order and with their present types.
Column MatchFields(const Column& records, Type to, RowErrors* errors) {
  const std::span<const RecordField> present = RecordFields(records.type());
  std::vector<Operand> args = {{records}};
  std::vector<RecordField> fields;
  for (const RecordField& field : RecordFields(to)) {
    const auto found = std::ranges::find(present, field.name, &RecordField::name);
    args.push_back(found == present.end() ? Operand{Value::Null(field.type).column(), true}
                                          : Operand{FieldOf(records, found - present.begin())});
    fields.push_back(found == present.end() ? field : *found);
  }
  return kKernelOf<PickFields>({.args = args,
                                .rows = records.size(),
                                .result = RecordType(std::move(fields)),
                                .errors = errors});
}

Kernel ReaderOf(TypeId id) {
  switch (id) {
    case kBool:
      return kKernelOf<ToBoolean>;
    case kInt32:
      return kKernelOf<ToInteger>;
    case kInt64:
      return kKernelOf<ToBigint>;
    case kFloat64:
      return kKernelOf<ToDouble>;
    case kNumeric:
      return kKernelOf<ToDecimal>;
    case kDate:
      return kKernelOf<ToDate>;
    case kTime:
      return kKernelOf<ToTime>;
    default:
      return kKernelOf<ToTimestamp>;
  }
}

Column Truncated(const Column& input, Type to) {
  Column whole = input;
  if (input.type().id == kNumeric) whole = Apply(kKernelOf<WrapDecimal>, input, kInt64, nullptr);
  if (input.type().id == kFloat64) {
    whole = Apply(to.id == kInt64 ? kKernelOf<Saturate<int64_t>> : kKernelOf<Saturate<int32_t>>,
                  input, kInt64, nullptr);
  }
  return to.id == kInt64 ? whole : Apply(kKernelOf<WrapToInt>, whole, to, nullptr);
}

Column Convert(const Column& input, Type to, RowErrors* errors) {
  const TypeId from = input.type().id;
  if (input.type() == to) return input;
  if (from == kUnknown) return Value::Null(to).Repeat(input.size());
  if (to.id == kText) return Apply(kKernelOf<Spell>, input, to, errors);
  if (from == kText) return Apply(ReaderOf(to.id), input, to, errors);
  if (IsNested(to.id)) {
    const Column matched = to.id == kRecord ? MatchFields(input, to, errors) : input;
    return matched.type() == to ? matched : CastNestedBy(Convert, matched, to, errors);
  }
  if (from == kFloat64 && to.id == kNumeric)
    return Apply(kKernelOf<DoubleToDecimal>, input, to, errors);
  const bool narrows =
      (to.id == kInt32 && from == kInt64) ||
      ((to.id == kInt32 || to.id == kInt64) && (from == kNumeric || from == kFloat64));
  return narrows ? Truncated(input, to) : CastColumn(input, to, /*is_explicit=*/true, errors);
}

Column CastKernel(const KernelCall& call) {
  return Convert(call.args[0].column, call.result, call.errors);
}

}  // namespace

void RegisterKsqlCasts(FunctionRegistry& registry) {
  registry.AddKernel("ksql_cast", {kAny}, kAny, CastKernel).Internal();
}

}  // namespace freshet
