#include "sql/flink/literals.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/expr/build.h"
#include "sql/functions/flink_text.h"
#include "sql/functions/flink_types.h"
#include "sql/types/datetime_text.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

SqlError LiteralOutOfRange(std::string_view text) {
  return {SqlState::kNumericValueOutOfRange,
          fmt::format("numeric literal \"{:.50}\" is out of range", text)};
}

// Every digit that is written counts toward the precision: 0.908 is a DECIMAL(4, 3).
Expr DecimalLiteral(std::string_view text) {
  Arena arena;
  const Numeric value = ParseNumeric(text, arena);
  const auto digits = static_cast<int32_t>(CoefficientDigits(value).view().size());
  if (std::max(digits, value.scale) > kMaxDecimalPrecision) throw LiteralOutOfRange(text);
  const int32_t precision = std::min(std::max(digits, value.scale + 1), kMaxDecimalPrecision);
  return MakeConstant(Value::Of(NumericType(precision, value.scale), value));
}

Expr NumberLiteral(const ast::Literal& literal) {
  const std::string& text = literal.text;
  const std::optional<int64_t> whole =
      literal.kind == ast::Literal::Kind::kInteger ? DigitsValue(text) : std::nullopt;
  if (!whole) return DecimalLiteral(text);
  if (std::in_range<int32_t>(*whole)) return IntLiteral(static_cast<int32_t>(*whole));
  return MakeConstant(Value::Of(TypeId::kInt64, *whole));
}

std::optional<Expr> ReadLiteral(const ast::Expr& expr) {
  using Kind = ast::Literal::Kind;
  if (const auto* literal = std::get_if<ast::Literal>(&expr.node)) {
    if (literal->kind == Kind::kString) return TextLiteral(literal->text);
    if (literal->kind == Kind::kInteger || literal->kind == Kind::kDecimal)
      return NumberLiteral(*literal);
  }
  const auto* cast = std::get_if<ast::Cast>(&expr.node);
  if (cast == nullptr) return std::nullopt;
  const auto* text = std::get_if<ast::Literal>(&expr.args[0].node);
  if (text == nullptr || text->kind != Kind::kString) return std::nullopt;
  if (cast->type->name.name == "double") {
    const std::optional<double> value = ReadFlinkDouble(text->text);
    if (value) return MakeConstant(Value::Of(TypeId::kFloat64, *value));
  }
  if (cast->type->name.name != "interval") return std::nullopt;
  const ast::IntervalRange range = cast->type->interval_range.value_or(
      ast::IntervalRange{IntervalField::kYear, IntervalField::kSecond});
  const Type type(TypeId::kInterval, IntervalModifier(range.first, range.last));
  return MakeConstant(Value::Of(type, ParseInterval(text->text, type.modifier)));
}

}  // namespace

std::optional<Expr> BindFlinkLiteral(const ast::Expr& expr) {
  try {
    return ReadLiteral(expr);
  } catch (SqlError& error) {
    throw std::move(error).At(expr.position);
  }
}

Expr IntLiteral(int32_t value) { return MakeConstant(Value::Of(TypeId::kInt32, value)); }

Expr TextLiteral(std::string_view text) { return MakeConstant(Value::Text(text)); }

}  // namespace freshet
