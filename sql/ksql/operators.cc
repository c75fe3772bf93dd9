#include "sql/ksql/operators.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/functions/flink_text.h"
#include "sql/functions/ksql_text.h"
#include "sql/ksql/bind_expr.h"
#include "sql/ksql/coercion.h"
#include "sql/ksql/types.h"
#include "sql/types/nested.h"
#include "sql/types/utf8.h"

namespace freshet::ksql {
namespace {

constexpr std::string_view kPresent = "ksql_present";
constexpr std::string_view kIsTrue = "ksql_is_true";

Expr BindNumber(const ast::Literal& literal) {
  if (literal.kind == ast::Literal::Kind::kInteger) {
    const std::optional<int64_t> value = ReadKsqlInteger(literal.text);
    if (value && std::in_range<int32_t>(*value))
      return MakeConstant(Value::Of(TypeId::kInt32, static_cast<int32_t>(*value)));
    if (value) return MakeConstant(Value::Of(TypeId::kInt64, *value));
  } else if (literal.text.find_first_of("eE") == std::string::npos) {
    Arena arena;
    const Numeric value = ParseNumeric(literal.text, arena);
    return MakeConstant(Value::Of(DecimalOf(value), value));
  } else if (const double value = *ReadFlinkDouble(literal.text); std::isfinite(value)) {
    return MakeConstant(Value::Of(TypeId::kFloat64, value));
  }
  throw SqlError(SqlState::kNumericValueOutOfRange, "number is out of range");
}

SqlError NoSuchOperator(std::string_view symbol, std::span<const Expr> operands) {
  const std::string left = operands.size() > 1 ? KsqlTypeName(operands[0].type) + " " : "";
  return SqlError(SqlState::kUndefinedFunction,
                  fmt::format("operator does not exist: {}{} {}", left, symbol,
                              KsqlTypeName(operands[operands.size() > 1 ? 1 : 0].type)))
      .WithHint("You might need to add explicit type casts.");
}

// Decimals compare and compute whatever their scales, so those stay as they are.
void CoerceOperands(std::span<Expr> operands, Type type) {
  for (Expr& operand : operands) {
    if (type.id != TypeId::kNumeric || operand.type.id != type.id)
      operand = Coerce(std::move(operand), type.id == TypeId::kNumeric ? type.id : type);
  }
}

Type DecimalResult(char symbol, Type left, Type right) {
  constexpr int32_t kLeastQuotientScale = 6;
  const std::optional<DecimalShape> one = ShapeOf(left);
  const std::optional<DecimalShape> other = ShapeOf(right);
  if (!one || !other) return TypeId::kNumeric;
  const int32_t scale = std::max(one->scale, other->scale);
  switch (symbol) {
    case '*':
      return DecimalOf(one->whole() + other->whole() + 1, one->scale + other->scale);
    case '/':
      return DecimalOf(one->whole() + other->scale,
                       std::max(kLeastQuotientScale, one->scale + other->precision + 1));
    case '%':
      return DecimalOf(std::min(one->whole(), other->whole()), scale);
    default:
      return DecimalOf(std::max(one->whole(), other->whole()) + 1, scale);
  }
}

std::string_view ArithmeticFunction(std::string_view symbol, Type type) {
  if (type.id == TypeId::kNumeric)
    return symbol == "/" && type.modifier >= 0 ? "ksql_divide" : symbol;
  if (symbol == "%") return type.id == TypeId::kFloat64 ? "flink_modulo" : symbol;
  if (symbol == "+") return "flink_add";
  if (symbol == "-") return "flink_subtract";
  return symbol == "*" ? "flink_multiply" : "flink_divide";
}

Expr Negated(Expr value) {
  const Type type = value.type;
  if (IntegerBits(type) == 0) return MakeTypedCall("-", type, ExprList(std::move(value)));
  Expr zero = Coerce(MakeConstant(Value::Of(TypeId::kInt32, 0)), type);
  return MakeCall("flink_subtract", std::move(zero), std::move(value));
}

std::vector<Expr> Comparands(std::string_view symbol, Expr left, Expr right) {
  std::vector<Expr> sides = ExprList(std::move(left), std::move(right));
  if (sides[0].type.id == TypeId::kUnknown || sides[1].type.id == TypeId::kUnknown) {
    throw SqlError(SqlState::kDatatypeMismatch, "cannot compare with NULL")
        .WithHint("Use IS NULL or IS NOT NULL.");
  }
  const std::optional<Type> type = Widen(sides);
  const bool needs_order = symbol != "=" && symbol != "<>";
  if (!type || !IsComparable(*type) ||
      (needs_order && (IsNested(type->id) || type->id == TypeId::kBool)))
    throw NoSuchOperator(symbol, sides);
  CoerceOperands(sides, *type);
  return sides;
}

bool IsOrdinaryConstant(const Expr& number) {
  const Value* constant = ConstantValueOf(number);
  return constant != nullptr && !std::isnan(constant->Get<double>());
}

// NaN is unordered here, and in PostgreSQL the greatest. Where that cannot matter, this uses
// PostgreSQL's operators, by which keys are searched.
Expr CompareDoubles(std::string_view symbol, Expr left, Expr right) {
  if (symbol == "<>") return MakeCall("ksql_unequal", std::move(left), std::move(right));
  if (symbol == "=") {
    const bool agrees = IsOrdinaryConstant(left) || IsOrdinaryConstant(right);
    return MakeCall(agrees ? symbol : "ksql_equal", std::move(left), std::move(right));
  }
  if (symbol.starts_with('>')) std::swap(left, right);
  const bool is_strict = symbol.size() == 1;
  if (IsOrdinaryConstant(right))
    return MakeCall(is_strict ? "<" : "<=", std::move(left), std::move(right));
  return MakeCall(is_strict ? "flink_less" : "flink_at_most", std::move(left), std::move(right));
}

Expr WithoutIsTrue(Expr term) {
  return FunctionNameOf(term) == kIsTrue ? std::move(term.args[0]) : std::move(term);
}

}  // namespace

Expr BindLiteral(const ast::Literal& literal) {
  switch (literal.kind) {
    case ast::Literal::Kind::kNull:
      return MakeNull(TypeId::kUnknown);
    case ast::Literal::Kind::kBoolean:
      return MakeBool(literal.text == "true");
    case ast::Literal::Kind::kString:
      return MakeConstant(Value::Text(literal.text));
    case ast::Literal::Kind::kInteger:
    case ast::Literal::Kind::kDecimal:
      break;
  }
  return BindNumber(literal);
}

Expr RequirePresent(Expr value) {
  const Value* constant = ConstantValueOf(value);
  if ((constant != nullptr && !constant->is_null()) || FunctionNameOf(value) == kIsTrue)
    return value;
  const Type type = value.type;
  return MakeTypedCall(kPresent, type, ExprList(std::move(value)));
}

Expr WithoutPresenceChecks(Expr expr) {
  if (FunctionNameOf(expr) == kPresent) return WithoutPresenceChecks(std::move(expr.args[0]));
  const auto* call = std::get_if<Call>(&expr.node);
  if (std::holds_alternative<Cast>(expr.node) || (call != nullptr && call->function->is_strict)) {
    for (Expr& arg : expr.args) arg = WithoutPresenceChecks(std::move(arg));
  }
  return expr;
}

Expr BindArithmetic(std::string_view symbol, std::vector<Expr> operands) {
  const Type left = operands.front().type;
  const Type right = operands.back().type;
  if (symbol == "+" && operands.size() == 2 && left.id == TypeId::kText &&
      right.id == TypeId::kText)
    return MakeCall("ksql_join", std::move(operands));
  if (NumberRank(left) == 0 || NumberRank(right) == 0) throw NoSuchOperator(symbol, operands);
  if (operands.size() == 1)
    return symbol == "+" ? std::move(operands[0]) : Negated(std::move(operands[0]));

  Type type = *Widen(left, right);
  if (type.id == TypeId::kNumeric) type = DecimalResult(symbol[0], left, right);
  CoerceOperands(operands, type);
  return MakeTypedCall(ArithmeticFunction(symbol, type), type, std::move(operands));
}

Expr BindComparison(std::string_view symbol, Expr left, Expr right) {
  std::vector<Expr> sides = Comparands(symbol, std::move(left), std::move(right));
  if (sides[0].type.id == TypeId::kFloat64)
    return MakeCall(kIsTrue, CompareDoubles(symbol, std::move(sides[0]), std::move(sides[1])));
  return MakeCall(kIsTrue, MakeCall(symbol, std::move(sides)));
}

Expr BindIn(std::vector<Expr> value_and_items) {
  const Type type = TypeOfItems(value_and_items);
  if (type.id == TypeId::kUnknown) return MakeBool(false);
  if (!IsComparable(type)) throw NoSuchOperator("=", value_and_items);
  CoerceOperands(value_and_items, type);
  return MakeCall(kIsTrue, MakeForm(Form::kIn, std::move(value_and_items)));
}

Expr AsFilter(Expr condition) {
  std::vector<Expr> terms = SplitConjuncts(std::move(condition));
  for (Expr& term : terms) {
    // An AND further in must still stop at a comparison with NULL, as what follows may fail.
    if (IsForm(term, Form::kOr)) {
      for (Expr& choice : term.args) choice = WithoutIsTrue(std::move(choice));
    }
    term = OrNull(WithoutIsTrue(std::move(term)));
  }
  return MakeAnd(std::move(terms));
}

Expr BindNotDistinct(Expr left, Expr right) {
  return MakeForm(Form::kNotDistinct, Comparands("=", std::move(left), std::move(right)));
}

Expr BindLike(std::vector<Expr> value_pattern_and_escape) {
  std::vector<Expr>& args = value_pattern_and_escape;
  if (args[0].type.id != TypeId::kText || args[1].type.id != TypeId::kText)
    throw NoSuchOperator("LIKE", args);
  if (args.size() == 2) {
    args.push_back(MakeConstant(Value::Text("")));
  } else if (const Value* escape = ConstantValueOf(args[2]);
             escape != nullptr && CountCharacters(escape->Get<std::string_view>()) != 1) {
    throw SqlError(SqlState::kInvalidEscapeCharacter, "escape string must be one character");
  }
  return MakeCall("~~", std::move(args[0]),
                  MakeCall("like_escape", std::move(args[1]), std::move(args[2])));
}

Expr BindCase(std::vector<Expr> args) {
  const auto is_result = [&args](size_t index) {
    return index % 2 == 1 || index + 1 == args.size();
  };
  Type type;
  for (size_t i = 0; i < args.size(); ++i) {
    if (!is_result(i)) continue;
    const std::optional<Type> wider = Widen(type, args[i].type);
    if (!wider) {
      throw SqlError(SqlState::kDatatypeMismatch,
                     fmt::format("CASE types {} and {} cannot be matched", KsqlTypeName(type),
                                 KsqlTypeName(args[i].type)));
    }
    type = *wider;
  }
  if (type.id == TypeId::kUnknown)
    throw SqlError(SqlState::kIndeterminateDatatype, "CASE needs a result that is not NULL");
  for (size_t i = 0; i < args.size(); ++i) {
    if (is_result(i)) args[i] = Coerce(std::move(args[i]), type);
  }
  return MakeForm(Form::kCase, std::move(args));
}

}  // namespace freshet::ksql
