#include "sql/flink/operators.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/overloads.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/flink/casts.h"
#include "sql/flink/literals.h"
#include "sql/flink/types.h"
#include "sql/types/nested.h"

namespace freshet {
namespace {

SqlError NoSuchOperator(std::string_view symbol, Type left, std::optional<Type> right,
                        size_t position) {
  const std::string operation =
      right ? fmt::format("{} {} {}", FlinkTypeName(left), symbol, FlinkTypeName(*right))
            : fmt::format("{} {}", symbol, FlinkTypeName(left));
  return SqlError(SqlState::kUndefinedFunction, "operator does not exist: " + operation)
      .WithHint("You might need to add explicit type casts.")
      .At(position);
}

// Empty unless the operator is arithmetic.
std::string_view KernelFor(std::string_view symbol) {
  if (symbol == "+") return "flink_add";
  if (symbol == "-") return "flink_subtract";
  if (symbol == "*") return "flink_multiply";
  if (symbol == "/") return "flink_divide";
  return symbol == "%" ? "flink_modulo" : "";
}

// Before it is bounded to 38 digits.
DecimalShape ExactShape(std::string_view symbol, DecimalShape left, DecimalShape right) {
  if (symbol == "*") return {left.precision + right.precision + 1, left.scale + right.scale};
  if (symbol == "/") {
    const int32_t scale = std::max(6, left.scale + right.precision + 1);
    return {left.whole() + right.scale + scale, scale};
  }
  const int32_t scale = std::max(left.scale, right.scale);
  if (symbol == "%") return {std::max(1, std::min(left.whole(), right.whole()) + scale), scale};
  return {std::max(left.whole(), right.whole()) + scale + 1, scale};
}

Expr AsNumeric(Expr exact) {
  if (exact.type.id == TypeId::kNumeric) return exact;
  return MakeCast(std::move(exact), TypeId::kNumeric);
}

Expr DecimalArithmetic(std::string_view symbol, Expr left, Expr right) {
  const Type divisor = right.type;
  const std::optional<DecimalShape> one = DecimalShapeOf(left.type);
  const std::optional<DecimalShape> other = DecimalShapeOf(right.type);
  std::vector<Expr> args = ExprList(AsNumeric(std::move(left)), AsNumeric(std::move(right)));
  if (!one || !other) return MakeCall(symbol, std::move(args));
  const DecimalShape exact = ExactShape(symbol, *one, *other);
  if (symbol == "%" && exact.scale == 0)
    return FlinkConvert(MakeCall(symbol, std::move(args)), divisor);
  // An exact result that always fits needs neither rounding nor a check.
  const bool is_exact = symbol != "/" && exact.precision <= kMaxDecimalPrecision;
  return MakeCallAs(BoundedDecimal(exact), is_exact ? symbol : KernelFor(symbol), std::move(args));
}

Expr IntegerArithmetic(std::string_view symbol, Expr left, Expr right, Type common) {
  const Type result = symbol == "%" ? right.type : common;
  const Type wide = common.id == TypeId::kInt64 ? TypeId::kInt64 : TypeId::kInt32;
  std::vector<Expr> args =
      ExprList(MakeCast(std::move(left), wide), MakeCast(std::move(right), wide));
  // Planners know which constants PostgreSQL's operators divide by without failing.
  const bool is_native =
      symbol == "%" || (symbol == "/" && !CanFail(MakeCall(symbol, MakeNull(wide), Expr(args[1]))));
  return FlinkConvert(MakeCall(is_native ? symbol : KernelFor(symbol), std::move(args)), result);
}

Expr Negated(Expr value) {
  const Type type = value.type;
  if (IntegerBits(type) == 0) return MakeCallAs(type, "-", ExprList(std::move(value)));
  return IntegerArithmetic("-", IntLiteral(0), std::move(value), type);
}

std::optional<Expr> TimeArithmetic(std::string_view symbol, Expr left, Expr right,
                                   BindContext& context) {
  const bool adds = symbol == "+" || symbol == "-";
  if (symbol == "*" && IsNumber(left.type)) std::swap(left, right);
  if (symbol == "+" && IsPointInTime(right.type)) std::swap(left, right);
  const Type first = left.type;
  const Type second = right.type;
  if (adds && IsPointInTime(first) && second.id == TypeId::kInterval)
    return ShiftFlinkTime(symbol, std::move(left), std::move(right));
  if (first.id == TypeId::kInterval && IsNumber(second) && (symbol == "*" || symbol == "/")) {
    Expr scaled = MakeCall(symbol, std::move(left), MakeCast(std::move(right), TypeId::kFloat64));
    if (IsYearMonthInterval(first)) return MakeCast(std::move(scaled), YearMonthIntervalType());
    if (symbol == "*" && IntegerBits(second) != 0) scaled.type = first;
    return scaled;
  }
  const std::optional<Type> common = FlinkCommonType(first, second);
  if (adds && common && common->id == TypeId::kInterval)
    return MakeCallAs(*common, symbol, ExprList(std::move(left), std::move(right)));
  if (symbol != "-" || !common || !IsPointInTime(*common)) return std::nullopt;
  const Type both = common->id == TypeId::kDate ? TypeId::kTimestamp : common->id;
  return MakeCall(symbol, FlinkConvert(std::move(left), both, LocalZone(context)),
                  FlinkConvert(std::move(right), both, LocalZone(context)));
}

// NULL or a parameter takes the type that suits the other operand.
Expr ArithmeticOperand(Located operand, Type other, BindContext& context) {
  if (operand.type() != TypeId::kUnknown) return std::move(operand.expr);
  if (other.id == TypeId::kUnknown) other = TypeId::kInt32;
  return FlinkConvert(std::move(operand), IsPointInTime(other) ? TypeId::kInterval : other,
                      context);
}

Expr ApplyArithmetic(std::string_view symbol, std::vector<Located> args, size_t position,
                     BindContext& context) {
  Expr left = ArithmeticOperand(std::move(args[0]), args.back().expr.type, context);
  const Type first = left.type;
  if (args.size() == 1) {
    if (!IsNumber(first) && first.id != TypeId::kInterval)
      throw NoSuchOperator(symbol, first, std::nullopt, position);
    return symbol == "-" ? Negated(std::move(left)) : std::move(left);
  }
  Expr right = ArithmeticOperand(std::move(args[1]), first, context);
  const Type second = right.type;
  if (IsNumber(first) && IsNumber(second))
    return FlinkArithmetic(symbol, std::move(left), std::move(right));
  std::optional<Expr> time = TimeArithmetic(symbol, std::move(left), std::move(right), context);
  if (!time) throw NoSuchOperator(symbol, first, second, position);
  return std::move(*time);
}

// A string is read as the type that it is compared with.
bool IsReadFromString(Type type) {
  return IsPointInTime(type) || type.id == TypeId::kBool ||
         (IsForeignToFlink(type) && CategoryOf(type) != TypeCategory::kNumber &&
          CategoryOf(type) != TypeCategory::kString);
}

std::optional<Type> ComparedType(Type first, Type second) {
  if (IsCharacterString(first) && IsReadFromString(second)) return WithoutModifier(second);
  if (IsCharacterString(second) && IsReadFromString(first)) return WithoutModifier(first);
  const std::optional<Type> common = FlinkCommonType(first, second);
  if (!common || IsNested(common->id)) return common;
  return IsCharacterString(*common) ? TypeId::kText : common->id;
}

Expr ApplyComparison(std::string_view symbol, std::vector<Located> args, size_t position,
                     BindContext& context) {
  std::vector<Expr> operands = MakeComparable(symbol, std::move(args), position, context);
  const Type type = operands[0].type;
  if (IsFloat(type) && symbol != "=" && symbol != "<>") {
    if (symbol.starts_with('>')) std::swap(operands[0], operands[1]);
    for (Expr& operand : operands) operand = MakeCast(std::move(operand), TypeId::kFloat64);
    return MakeCall(symbol.ends_with('=') ? "flink_at_most" : "flink_less", std::move(operands));
  }
  return ApplyOperator(symbol, {std::move(operands[0]), position},
                       {std::move(operands[1]), position}, position, context.parameters);
}

Expr ApplyConcatenation(std::vector<Located> args, size_t position, BindContext& context) {
  const std::optional<Type> common = FlinkCommonType(args[0].expr.type, args[1].expr.type);
  const Type type = common == Type(TypeId::kBytea) ? TypeId::kBytea : TypeId::kText;
  if (!common || FlinkCommonType(*common, type) != type)
    throw NoSuchOperator("||", args[0].expr.type, args[1].expr.type, position);
  Expr left = FlinkConvert(std::move(args[0]), type, context);
  return MakeCall("||", std::move(left), FlinkConvert(std::move(args[1]), type, context));
}

// LIKE, and the ~ that SIMILAR TO arrives as.
Expr ApplyPattern(std::string_view symbol, std::vector<Located> args, size_t position,
                  BindContext& context) {
  for (const Located& arg : args) {
    if (FlinkCommonType(arg.type(), TypeId::kText) != Type(TypeId::kText))
      throw NoSuchOperator(symbol, args[0].expr.type, args[1].expr.type, position);
  }
  Expr text = FlinkConvert(std::move(args[0]), TypeId::kText, context);
  return MakeCall(symbol, std::move(text),
                  FlinkConvert(std::move(args[1]), TypeId::kText, context));
}

}  // namespace

Expr ApplyFlinkOperator(std::string_view symbol, std::vector<Located> args, size_t position,
                        BindContext& context) {
  constexpr std::string_view kPatternOperators[] = {"~~", "!~~", "~~*", "!~~*", "~", "!~"};
  if (!KernelFor(symbol).empty())
    return ApplyArithmetic(symbol, std::move(args), position, context);
  if (args.size() == 1) throw NoSuchOperator(symbol, args[0].expr.type, std::nullopt, position);
  if (IsComparison(symbol)) return ApplyComparison(symbol, std::move(args), position, context);
  if (symbol == "||") return ApplyConcatenation(std::move(args), position, context);
  if (std::ranges::count(kPatternOperators, symbol) > 0)
    return ApplyPattern(symbol, std::move(args), position, context);
  throw NoSuchOperator(symbol, args[0].expr.type, args[1].expr.type, position);
}

Expr FlinkArithmetic(std::string_view symbol, Expr left, Expr right) {
  const Type common = FlinkCommonType(left.type, right.type).value();
  if (common.id == TypeId::kNumeric)
    return DecimalArithmetic(symbol, std::move(left), std::move(right));
  if (!IsFloat(common)) return IntegerArithmetic(symbol, std::move(left), std::move(right), common);
  // A double has so many more digits that rounding its result gives the float's.
  Expr result =
      MakeCall(KernelFor(symbol), MakeCast(MakeCast(std::move(left), common), TypeId::kFloat64),
               MakeCast(MakeCast(std::move(right), common), TypeId::kFloat64));
  return FlinkConvert(std::move(result), common);
}

Expr ShiftFlinkTime(std::string_view symbol, Expr time, Expr interval) {
  const Type type = time.type;
  if (type.id != TypeId::kDate)
    return MakeCallAs(type, symbol, ExprList(std::move(time), std::move(interval)));
  Expr days = MakeCall("flink_whole_days", std::move(interval));
  return MakeCast(MakeCall(symbol, std::move(time), std::move(days)), type);
}

std::vector<Expr> MakeComparable(std::string_view symbol, std::vector<Located> values,
                                 size_t position, BindContext& context) {
  Type type = values[0].expr.type;
  for (const Located& value : std::span(values).subspan(1)) {
    const std::optional<Type> both = ComparedType(type, value.expr.type);
    if (!both || !IsComparable(*both))
      throw NoSuchOperator(symbol, values[0].expr.type, value.expr.type, position);
    type = *both;
  }
  type = WithTextForUnknown(type);
  std::vector<Expr> converted;
  converted.reserve(values.size());
  for (Located& value : values) {
    converted.push_back(value.type() == type ? std::move(value.expr)
                                             : FlinkConvert(std::move(value), type, context));
  }
  return converted;
}

}  // namespace freshet
