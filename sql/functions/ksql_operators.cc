// What ksqlDB's operators need beyond Java's arithmetic, which is in flink_arithmetic.cc.

#include <algorithm>

#include "sql/functions/families.h"
#include "sql/functions/flink_decimal.h"
#include "sql/functions/kernel.h"
#include "sql/functions/string_result.h"

namespace freshet {
namespace {

using Text = std::string_view;

// Its argument, which fails where it is NULL. That is common, so nothing is thrown for a row.
Column Present(const KernelCall& call) {
  const Column& input = call.args[0].column;
  if (input.null_bits() == nullptr) return input;
  const SqlError error(SqlState::kNullValueNotAllowed, "operand is NULL");
  for (uint32_t row = 0; row < input.size(); ++row) {
    if (!input.IsNull(row)) continue;
    if (call.errors == nullptr) throw SqlError(error);
    call.errors->push_back({row, error});
  }
  return input;
}

// False for NULL, whose value already is.
Column IsTrue(const KernelCall& call) {
  const Column& input = call.args[0].column;
  if (input.null_bits() == nullptr) return input;
  ColumnBuilder out(TypeId::kBool, input.size());
  std::ranges::copy(input.values<bool>(), out.Extend<bool>(input.size()).begin());
  return out.Finish();
}

// Both are false beside NaN.
bool Equal(double left, double right) noexcept { return left == right; }
bool Unequal(double left, double right) noexcept { return left < right || left > right; }

Numeric DivideExactly(const Numeric& dividend, const Numeric& divisor, Arena& arena,
                      const KernelCall& call) {
  if (!dividend.is_finite() || !divisor.is_finite()) return Divide(dividend, divisor, arena);
  const Numeric quotient =
      DivideToScale(dividend, divisor, NumericScale(call.result.modifier), arena);
  if (Compare(Multiply(quotient, divisor, arena), dividend) == 0) return quotient;
  throw SqlError(SqlState::kNumericValueOutOfRange, "quotient of decimals is not exact")
      .WithHint("Cast one side to DOUBLE.");
}

Text Join(std::optional<Text> left, std::optional<Text> right, Arena& arena) {
  return KeepResult(ResultBuffer().append(left.value_or("null")).append(right.value_or("null")),
                    arena);
}

}  // namespace

void RegisterKsqlOperators(FunctionRegistry& registry) {
  using enum TypeId;
  registry.AddKernel("ksql_present", {kAny}, kAny, Present).Internal().NotStrict();
  registry.AddKernel("ksql_is_true", {kBool}, kBool, IsTrue).Internal().NotStrict().NeverFails();
  registry.Add<Equal>("ksql_equal").Internal();
  registry.Add<Unequal>("ksql_unequal").Internal();
  registry.Add<DivideExactly>("ksql_divide").Internal();
  registry.Add<Join>("ksql_join").Internal();
}

}  // namespace freshet
