#include "sql/functions/quantified.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "sql/functions/families.h"
#include "sql/types/array.h"
#include "sql/types/batch.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

// Runs the operator's own kernel over many pairs of a value and an element at once. A row is
// settled by its first pair that gives `decisive` or fails.
class Quantification {
 public:
  Quantification(const KernelCall& call, bool decisive)
      : call_(call),
        value_(call.args[0]),
        arrays_(call.args[1]),
        element_type_(ElementType(arrays_.column.type())),
        operator_(*QuantifiedOperator(*call.function, value_.column.type(), arrays_.column.type())),
        decisive_(decisive),
        outcomes_(call.rows, Outcome::kOpen) {}

  Column Run() && {
    if (arrays_.is_constant) {
      TestEachElement();
    } else {
      TestEachRow();
    }
    ColumnBuilder out(TypeId::kBool, call_.rows);
    const std::span<bool> results = out.Extend<bool>(call_.rows);
    for (size_t row = 0; row < call_.rows; ++row) {
      const Outcome outcome = outcomes_[row];
      results[row] = (outcome == Outcome::kDecided) == decisive_;
      if (outcome == Outcome::kSawNull || outcome == Outcome::kFailed || arrays_.IsNull(row))
        out.SetNull(row);
    }
    return out.Finish();
  }

 private:
  enum class Outcome : uint8_t { kOpen, kSawNull, kDecided, kFailed };

  bool IsSettled(uint32_t row) const { return outcomes_[row] >= Outcome::kDecided; }

  // The operator gets one element at a time, as a constant, so it compiles a pattern only once.
  void TestEachElement() {
    const Column elements = ElementsOf(arrays_.column.values<Array>()[0], element_type_);
    std::vector<uint32_t> rows(call_.rows);
    std::iota(rows.begin(), rows.end(), 0);
    for (uint32_t i = 0; i < elements.size() && !rows.empty(); ++i) {
      Test(rows, {elements.Take({&i, 1}), true});
      std::erase_if(rows, [&](uint32_t row) { return IsSettled(row); });
    }
  }

  void TestEachRow() {
    const std::span<const Array> arrays = arrays_.column.values<Array>();
    std::vector<uint32_t> rows;
    ColumnBuilder pending(element_type_);  // Its cells are used while `arrays_` is alive.
    for (uint32_t row = 0; row < call_.rows; ++row) {
      const CellList elements = arrays[row].elements();
      for (size_t i = 0; i < elements.size() && !IsSettled(row); ++i) {
        rows.push_back(row);
        AppendBorrowedCell(elements[i], pending);
        if (rows.size() < kBatchRows) continue;
        Test(rows, {pending.Finish()});
        rows.clear();
      }
    }
    if (!rows.empty()) Test(rows, {pending.Finish()});
  }

  // Pair i is the value of rows[i] and element i.
  void Test(std::span<const uint32_t> rows, const Operand& elements) {
    const std::array args = {value_.is_constant ? value_ : Operand{value_.column.Take(rows)},
                             elements};
    RowErrors errors;
    const Column results = operator_.kernel({.args = args,
                                             .rows = rows.size(),
                                             .result = TypeId::kBool,
                                             .transaction_start = call_.transaction_start,
                                             .environment = call_.environment,
                                             .errors = &errors,
                                             .function = &operator_});
    std::ranges::sort(errors, {}, &RowError::row);
    auto next_error = errors.begin();
    for (uint32_t i = 0; i < rows.size(); ++i) {
      const bool failed = next_error != errors.end() && next_error->row == i;
      const SqlError* error = failed ? &next_error++->error : nullptr;
      if (IsSettled(rows[i])) continue;
      if (error != nullptr) {
        Fail(rows[i], *error);
      } else if (results.IsNull(i)) {
        outcomes_[rows[i]] = Outcome::kSawNull;
      } else if (results.values<bool>()[i] == decisive_) {
        outcomes_[rows[i]] = Outcome::kDecided;
      }
    }
  }

  void Fail(uint32_t row, const SqlError& error) {
    if (call_.errors == nullptr) throw SqlError(error);
    call_.errors->push_back({row, error});
    outcomes_[row] = Outcome::kFailed;
  }

  const KernelCall& call_;
  const Operand& value_;
  const Operand& arrays_;
  Type element_type_;
  const ScalarFunction& operator_;
  bool decisive_;
  std::vector<Outcome> outcomes_;
};

Column Any(const KernelCall& call) { return Quantification(call, /*decisive=*/true).Run(); }
Column All(const KernelCall& call) { return Quantification(call, /*decisive=*/false).Run(); }

bool IsBooleanOperator(const ScalarFunction& function) {
  const bool is_word = function.name[0] >= 'a' && function.name[0] <= 'z';
  return !is_word && function.parameters.size() == 2 && function.result.id == TypeId::kBool;
}

}  // namespace

const ScalarFunction* QuantifiedOperator(const ScalarFunction& function, Type value, Type array) {
  if (function.kernel != Any && function.kernel != All) return nullptr;
  const std::string_view symbol =
      std::string_view(function.name).substr(0, function.name.find(' '));
  const std::array args = {value, ElementType(array)};
  const ScalarFunction* found = BuiltinFunctions().FindFor(symbol, args);
  FRESHET_CHECK(found != nullptr, "there is no {} {} {}", TypeName(args[0]), symbol,
                TypeName(args[1]));
  return found;
}

void RegisterQuantifiers(FunctionRegistry& registry) {
  using enum TypeId;
  for (const std::string_view name : registry.Names()) {
    if (std::ranges::none_of(registry.Overloads(name), IsBooleanOperator)) continue;
    const std::string symbol(name);
    registry.AddKernel(symbol + " any", {kAny, kAnyArray}, kBool, Any).NotStrict().Internal();
    registry.AddKernel(symbol + " all", {kAny, kAnyArray}, kBool, All).NotStrict().Internal();
  }
}

}  // namespace freshet
