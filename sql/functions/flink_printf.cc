// Flink's PRINTF, which is Java's Formatter. It is NULL if the format does not suit the arguments.

#include <fmt/format.h>

#include <cmath>
#include <iterator>

#include "sql/functions/ascii.h"
#include "sql/functions/families.h"
#include "sql/functions/flink_decimal.h"
#include "sql/functions/flink_text.h"
#include "sql/functions/kernel.h"
#include "sql/functions/string_result.h"
#include "sql/types/text_scanner.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

using Text = std::string_view;

constexpr int64_t kMaxWidth = 1'000'000;

// %[position$][flags][width][.precision]conversion
struct Specifier {
  bool Has(char flag) const { return flags.find(flag) != Text::npos; }

  std::optional<int64_t> position;
  Text flags;
  int64_t width = 0;
  std::optional<int64_t> precision;
  char conversion = '\0';
};

Specifier TakeSpecifier(TextScanner& in) {
  Specifier specifier;
  TextScanner ahead = in;
  if (const std::optional<int64_t> position = DigitsValue(ahead.TakeDigits()); ahead.Take('$')) {
    specifier.position = position;
    in = ahead;
  }
  specifier.flags = in.TakeWhile([](char next) { return Text("-+ 0,").find(next) != Text::npos; });
  specifier.width = DigitsValue(in.TakeDigits()).value_or(0);
  if (in.Take('.')) specifier.precision = DigitsValue(in.TakeDigits());
  specifier.conversion = in.Peek();
  if (!in.done()) in.Skip(1);
  if (std::max(specifier.width, specifier.precision.value_or(0)) > kMaxWidth) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("a width or precision in PRINTF cannot exceed {}", kMaxWidth));
  }
  return specifier;
}

std::optional<int64_t> IntegerOf(AnyValue value) {
  if (value.type().id == TypeId::kInt16) return value.Get<int16_t>();
  if (value.type().id == TypeId::kInt32) return value.Get<int32_t>();
  if (value.type().id == TypeId::kInt64) return value.Get<int64_t>();
  return std::nullopt;
}

std::optional<double> FloatOf(AnyValue value) {
  if (value.type().id == TypeId::kFloat32) return value.Get<float>();
  if (value.type().id == TypeId::kFloat64) return value.Get<double>();
  if (value.type().id == TypeId::kNumeric) return NumericToDouble(value.Get<Numeric>());
  return std::nullopt;
}

// `number` has digits after perhaps a minus.
void Decorate(const Specifier& specifier, std::string& number) {
  if (number[0] != '-' && (specifier.Has('+') || specifier.Has(' ')))
    number.insert(0, specifier.Has('+') ? "+" : " ");
  const size_t first = number.find_first_not_of("+- ");
  if (specifier.Has(',')) {
    for (size_t end = std::min(number.find('.'), number.size()); end > first + 3;)
      number.insert(end -= 3, ",");
  }
  if (specifier.Has('0') && std::ssize(number) < specifier.width)
    number.insert(first, specifier.width - number.size(), '0');
}

bool PrintNumber(const Specifier& specifier, char conversion, AnyValue value, std::string& out) {
  const std::optional<int64_t> integer = IntegerOf(value);
  const std::optional<double> real = FloatOf(value);
  const auto precision = static_cast<int32_t>(specifier.precision.value_or(6));
  if (real && !std::isfinite(*real)) {
    out = std::isnan(*real) ? "NaN" : (*real < 0 ? "-Infinity" : "Infinity");
    return conversion == 'e' || conversion == 'f';
  }
  if (conversion == 'd' && integer) {
    out = fmt::to_string(*integer);
  } else if ((conversion == 'x' || conversion == 'o') && integer) {
    const uint64_t bits = *integer & (~uint64_t{0} >> (64 - IntegerBits(value.type())));
    out = conversion == 'x' ? fmt::format("{:x}", bits) : fmt::format("{:o}", bits);
  } else if (conversion == 'e' && real) {
    out = fmt::format("{:.{}e}", *real, precision);
  } else if (conversion == 'f' && real) {
    Arena arena;
    const bool is_exact = value.type().id == TypeId::kNumeric;
    const Numeric exact = is_exact ? value.Get<Numeric>() : ShortestDecimal(*real, arena).value();
    AppendNumeric(Round(exact, precision, arena), out);
  } else {
    return false;
  }
  Decorate(specifier, out);
  return true;
}

bool Print(const Specifier& specifier, AnyValue value, std::string& out) {
  const char conversion = ToLower(specifier.conversion);
  const bool is_bool = value.type().id == TypeId::kBool;
  if (conversion == 'b' || (conversion == 's' && is_bool && !value.is_null())) {
    out = !value.is_null() && (!is_bool || value.Get<bool>()) ? "true" : "false";
  } else if (value.is_null()) {
    out = "null";
  } else if (conversion == 's') {
    std::string cell;
    AppendFlinkText(value.type(), CellAt(*value.column, value.row, cell), FlinkZone(""), out);
    if (specifier.precision) out.resize(FirstCharacters(out, *specifier.precision).size());
  } else if (!PrintNumber(specifier, conversion, value, out)) {
    return false;
  }
  if (conversion != specifier.conversion) std::ranges::transform(out, out.begin(), ToAsciiUpper);
  return true;
}

// The first argument is the format.
std::optional<Text> Printf(VariadicArgs args, Arena& arena, Scratch<std::string>& field) {
  if (args[0].is_null()) return std::nullopt;
  std::string& result = ResultBuffer();
  size_t next = 1;
  for (TextScanner in(args[0].Get<Text>());;) {
    result += in.TakeWhile([](char character) { return character != '%'; });
    if (!in.Take('%')) return KeepResult(result, arena);
    const Specifier specifier = TakeSpecifier(in);
    if (specifier.conversion == '%' || specifier.conversion == 'n') {
      result += specifier.conversion == '%' ? '%' : '\n';
      continue;
    }
    if (Text("cCgGaAhHtT#(<").find(specifier.conversion) != Text::npos) {
      throw SqlError(SqlState::kFeatureNotSupported,
                     fmt::format("%{} in PRINTF is not supported", specifier.conversion));
    }
    const size_t index = specifier.position ? *specifier.position : next++;
    field.clear();
    if (index == 0 || index >= args.size() || !Print(specifier, args[index], field)) return {};
    const int64_t padding =
        std::max<int64_t>(specifier.width - static_cast<int64_t>(CountCharacters(field)), 0);
    field.insert(specifier.Has('-') ? field.size() : 0, padding, ' ');
    CheckResultSize(result.append(field).size());
  }
}

}  // namespace

void RegisterFlinkPrintf(FunctionRegistry& registry) {
  registry.Add<Printf>("flink_printf").Internal();
}

}  // namespace freshet
