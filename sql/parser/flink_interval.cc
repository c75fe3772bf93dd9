#include "sql/parser/flink_interval.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>

#include "sql/parser/flink_type.h"
#include "sql/parser/nodes.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_type.h"
#include "sql/parser/spelling.h"

namespace freshet::flink {
namespace {

struct IntervalUnit {
  std::string_view name;
  bool counts_months;
  int64_t length;         // In months or in seconds.
  char separator = '\0';  // Before it in a literal, if it can continue the unit above.
};

constexpr IntervalUnit kIntervalUnits[] = {
    {"quarter", true, 3},       {"year", true, 12},        {"month", true, 1, '-'},
    {"week", false, 604'800},   {"day", false, 86'400},    {"hour", false, 3'600, ' '},
    {"minute", false, 60, ':'}, {"second", false, 1, ':'},
};

struct UnitRange {
  const IntervalUnit* first;
  const IntervalUnit* last;
};

std::string_view Singular(std::string_view word) {
  return word.ends_with('s') ? word.substr(0, word.size() - 1) : word;
}

const IntervalUnit* PeekIntervalUnit(const TokenStream& in, size_t ahead = 0) {
  if (!in.At(TokenKind::kWord, ahead)) return nullptr;
  const auto* unit =
      std::ranges::find(kIntervalUnits, Singular(in.Peek(ahead).text), &IntervalUnit::name);
  return unit == std::end(kIntervalUnits) ? nullptr : unit;
}

const IntervalUnit* ParseIntervalUnit(TokenStream& in) {
  const IntervalUnit* unit = PeekIntervalUnit(in);
  if (unit == nullptr) throw in.SyntaxError();
  in.Take();
  ParseTypeModifiers(in);  // They only bound the digits.
  return unit;
}

UnitRange ParseUnitRange(TokenStream& in) {
  const IntervalUnit* first = ParseIntervalUnit(in);
  if (!in.At("to")) return {first, first};
  const IntervalUnit* last = PeekIntervalUnit(in, 1);
  in.Take();
  const auto continues = [](const IntervalUnit& unit) { return unit.separator != '\0'; };
  if (last == nullptr || last <= first || !std::all_of(first + 1, last + 1, continues))
    throw in.SyntaxError();
  return {first, ParseIntervalUnit(in)};
}

ast::TypeName TypeOfRange(UnitRange range, size_t position) {
  using enum IntervalField;
  ast::TypeName type = MakeTypeName("interval", position);
  type.interval_range = range.first->counts_months ? ast::IntervalRange{kYear, kMonth}
                                                   : ast::IntervalRange{kDay, kSecond};
  return type;
}

std::optional<uint32_t> ConsumeNumber(std::string_view& text) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  return number;
}

// In the form that PostgreSQL reads. Nothing if the text does not fit the range.
std::optional<std::string> InOneUnit(std::string_view text, UnitRange range, bool is_negative) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  if (text.starts_with('-')) is_negative = !is_negative;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  int64_t total = 0;
  for (const IntervalUnit* unit = range.first; unit <= range.last; ++unit) {
    const bool is_leading = unit == range.first;
    if (!is_leading && !text.starts_with(unit->separator)) return std::nullopt;
    if (!is_leading) text.remove_prefix(1);
    const std::optional<uint32_t> count = ConsumeNumber(text);
    if (!count || (!is_leading && *count * unit->length >= (unit - 1)->length)) return std::nullopt;
    total += *count * unit->length;
  }
  const bool is_fraction = range.last->name == "second" && text.starts_with('.') &&
                           text.find_first_not_of("0123456789", 1) == std::string_view::npos;
  if (!text.empty() && !is_fraction) return std::nullopt;
  constexpr size_t kPointAndMillis = 4;
  return fmt::format("{}{}{} {}", is_negative ? "-" : "", total, text.substr(0, kPointAndMillis),
                     range.first->counts_months ? "months" : "seconds");
}

ast::Expr MakeIntervalNode(std::string_view text, UnitRange range, bool is_negative,
                           size_t position) {
  std::optional<std::string> amount = InOneUnit(text, range, is_negative);
  if (!amount) {
    std::string units = FoldToUpper(range.first->name);
    if (range.last != range.first) units += " TO " + FoldToUpper(range.last->name);
    throw SqlError(SqlState::kInvalidDatetimeFormat,
                   fmt::format("invalid input syntax for INTERVAL {}: \"{}\"", units, text))
        .At(position);
  }
  return MakeCastNode(MakeLiteralNode(ast::Literal::Kind::kString, std::move(*amount), position),
                      TypeOfRange(range, position), position);
}

}  // namespace

ast::TypeName ParseIntervalType(TokenStream& in) {
  const size_t position = in.Take().position;
  return TypeOfRange(ParseUnitRange(in), position);
}

bool AtInterval(const TokenStream& in) {
  if (!in.At("interval")) return false;
  size_t amount = in.AtAny({"-", "+"}, 1) ? 2 : 1;
  if (in.At(".", amount + 1)) amount += 2;
  return PeekIntervalUnit(in, amount + in.Peek(amount).closer + 1) != nullptr;
}

ast::Expr ParseIntervalValue(TokenStream& in) {
  const size_t position = in.Take().position;
  const bool is_negative = !in.Accept("+") && in.Accept("-");
  if (in.At(TokenKind::kString) || in.At(TokenKind::kInteger) || in.At(TokenKind::kDecimal)) {
    const std::string& text = in.Take().text;
    return MakeIntervalNode(text, ParseUnitRange(in), is_negative, position);
  }
  ast::Expr count = ParseExprAbove(in, Precedence::kSign);
  const IntervalUnit* unit = ParseIntervalUnit(in);
  ast::Expr one = MakeIntervalNode("1", {unit, unit}, is_negative, position);
  return MakeNode(ast::Operator{"*"}, position, Arguments(std::move(count), std::move(one)));
}

ast::Expr ParseTimeUnit(TokenStream& in) {
  if (!in.At(TokenKind::kWord) && !in.At(TokenKind::kString)) throw in.SyntaxError();
  const Token& token = in.Take();
  const std::string word = FoldToLower(token.text);
  constexpr std::string_view kOdbcPrefix = "sql_tsi_";
  const std::string_view unit =
      Singular(word).substr(word.starts_with(kOdbcPrefix) ? kOdbcPrefix.size() : 0);
  return MakeLiteralNode(ast::Literal::Kind::kString, std::string(unit), token.position);
}

}  // namespace freshet::flink
