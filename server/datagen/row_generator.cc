#include "server/datagen/row_generator.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "server/connectors/duration_option.h"
#include "server/connectors/options.h"
#include "sql/types/datetime_text.h"
#include "sql/types/json.h"

namespace freshet {
namespace {

constexpr int64_t kUsualRowsPerSecond = 10'000;
constexpr int64_t kUsualStringLength = 100;
constexpr int64_t kUsualCollectionLength = 3;
constexpr int64_t kMostValuesInRow = int64_t{1} << 20;  // Characters count too.

bool IsMadeString(Type type) {
  return type.id == TypeId::kText || type.id == TypeId::kVarchar || type.id == TypeId::kChar ||
         type.id == TypeId::kBytea;
}

bool IsMadeNumber(Type type) { return type.id >= TypeId::kInt16 && type.id <= TypeId::kNumeric; }

int DecimalsOf(Type numeric) { return numeric.modifier < 0 ? 2 : (numeric.modifier - 4) & 0x7ff; }

std::pair<long double, long double> RangeOfType(Type type) {
  if (type.id == TypeId::kInt16)
    return type.modifier == 8 ? std::pair(INT8_MIN, INT8_MAX) : std::pair(INT16_MIN, INT16_MAX);
  if (type.id == TypeId::kInt32) return {INT32_MIN, INT32_MAX};
  if (type.id == TypeId::kInt64) return {INT64_MIN, INT64_MAX};
  if (type.id == TypeId::kFloat32) return {0, std::numeric_limits<float>::max()};
  if (type.id == TypeId::kFloat64) return {0, std::numeric_limits<double>::max()};
  const int digits = type.modifier < 0 ? 10 : (type.modifier - 4) >> 16;
  const long double end = std::pow(10.0L, digits - DecimalsOf(type));
  return {0, end - std::max(std::pow(10.0L, -DecimalsOf(type)), end * 1e-15L)};
}

// Reads the options of one field after another, and notes their names.
class RuleReader {
 public:
  explicit RuleReader(const Options& options) : options_(options) {}

  std::vector<std::string> known = {"connector", "rows-per-second", "number-of-rows"};
  std::optional<int64_t> shortest_sequence;

  ValueRule Read(const std::string& path, Type type) {
    ValueRule rule{.type = type};
    const auto is_sequence =
        ChoiceOption<bool>(options_, Name(path, "kind"), {{"random", false}, {"sequence", true}});
    if (is_sequence.value_or(false)) {
      ReadSequence(path, rule);
      return rule;
    }
    rule.null_rate = static_cast<double>(Number(Name(path, "null-rate"), 0, 1).value_or(0));
    if (IsMadeNumber(type)) {
      const auto [least, greatest] = RangeOfType(type);
      rule.least = Number(Name(path, "min"), -greatest - 1, greatest).value_or(least);
      rule.greatest = Number(Name(path, "max"), rule.least, greatest).value_or(greatest);
    } else if (IsMadeString(type)) {
      const int64_t declared = type.modifier < 0 ? 0 : VarcharLength(type.modifier);
      rule.length = IntegerOption(options_, Name(path, "length"), 1,
                                  declared > 0 ? declared : kMostValuesInRow)
                        .value_or(declared > 0 ? declared : kUsualStringLength);
      rule.length_varies = BooleanOption(options_, Name(path, "var-len")).value_or(false);
    } else if (type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz) {
      const std::string name = Name(path, "max-past");
      if (options_.contains(name))
        rule.max_past_micros = DurationOptionMillis(name, options_.at(name)) * 1000;
    } else if (type.id != TypeId::kBool && type.id != TypeId::kDate && type.id != TypeId::kTime) {
      ReadParts(path, rule);
    }
    return rule;
  }

  ValueRule ReadMember(const std::string& path, const std::string& name, Type type) {
    ValueRule rule = Read(path + name + ".", type);
    AppendJsonString(name, rule.label);
    rule.label += ':';
    return rule;
  }

 private:
  std::string Name(const std::string& path, std::string_view option) {
    return known.emplace_back(path + std::string(option));
  }

  std::optional<long double> Number(const std::string& name, long double least,
                                    long double greatest) const {
    const std::optional<std::string> text = TextOption(options_, name);
    if (!text) return std::nullopt;
    int64_t whole = 0;
    double real = NAN;
    const long double number = absl::SimpleAtoi(*text, &whole)  ? static_cast<long double>(whole)
                               : absl::SimpleAtod(*text, &real) ? real
                                                                : NAN;
    if (number >= least && number <= greatest) return number;
    throw InvalidOptionValue(name, *text)
        .WithHint(fmt::format("Give a number from {} to {}.", least, greatest));
  }

  void ReadSequence(const std::string& path, ValueRule& rule) {
    const bool is_text = IsMadeString(rule.type) && rule.type.id != TypeId::kBytea;
    if (!IsMadeNumber(rule.type) && !is_text)
      throw InvalidOption(fmt::format("\"{}kind\" cannot be a sequence for this type", path));
    constexpr int64_t kFarthest = INT64_MAX / 2;
    const std::string start = Name(path, "start");
    const std::string end = Name(path, "end");
    RequiredOption(options_, start);
    RequiredOption(options_, end);
    const int64_t first = IntegerOption(options_, start, -kFarthest, kFarthest).value_or(0);
    const int64_t last = IntegerOption(options_, end, first, INT64_MAX).value_or(0);
    const int64_t count = std::min(last, kFarthest) - first + 1;
    rule.sequence_start = first;
    shortest_sequence = std::min(count, shortest_sequence.value_or(count));
  }

  void ReadParts(const std::string& path, ValueRule& rule) {
    const Type type = rule.type;
    if (type.id == TypeId::kRecord) {
      for (const RecordField& field : RecordFields(type))
        rule.parts.push_back(ReadMember(path, field.name, field.type));
      return;
    }
    if (type.id == TypeId::kArray) {
      rule.parts = {Read(path + "element.", ElementType(type))};
    } else if (type.id == TypeId::kMap) {
      rule.parts = {Read(path + "key.", MapKeyType(type)),
                    Read(path + "value.", MapValueType(type))};
    } else {
      throw SqlError(SqlState::kFeatureNotSupported,
                     fmt::format("datagen cannot make values of type {}", TypeName(type)));
    }
    rule.length = IntegerOption(options_, Name(path, "length"), 0, kMostValuesInRow)
                      .value_or(kUsualCollectionLength);
  }

  const Options& options_;
};

double CountValues(const ValueRule& rule) {
  double parts = rule.parts.empty() ? 1 : 0;
  for (const ValueRule& part : rule.parts) parts += CountValues(part);
  return parts * static_cast<double>(std::max<int64_t>(rule.length, 1));
}

class JsonRowWriter {
 public:
  JsonRowWriter(uint64_t seed, int64_t row, Timestamp now, std::string& out)
      : state_(seed ^ (static_cast<uint64_t>(row) * 0xd1342543de82ef95)),
        row_(row),
        now_(now),
        out_(out) {}

  void WriteObject(std::span<const ValueRule> members) {
    out_ += '{';
    for (const ValueRule& member : members) {
      if (&member != members.data()) out_ += ',';
      out_ += member.label;
      Write(member);
    }
    out_ += '}';
  }

 private:
  // SplitMix64.
  uint64_t Next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  long double Fraction() { return std::ldexp(static_cast<long double>(Next() >> 1), -63); }
  int64_t Below(int64_t end) { return static_cast<int64_t>(Next() % static_cast<uint64_t>(end)); }

  template <typename... Args>
  void Print(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(out_), format, std::forward<Args>(args)...);
  }

  void Write(const ValueRule& rule) {
    const TypeId id = rule.type.id;
    if (rule.sequence_start) {
      const std::string_view quote = IsMadeString(rule.type) ? "\"" : "";
      Print("{0}{1}{0}", quote, *rule.sequence_start + row_);
    } else if (rule.null_rate > 0 && Fraction() < rule.null_rate) {
      out_ += "null";
    } else if (id == TypeId::kBool) {
      out_ += Below(2) == 1 ? "true" : "false";
    } else if (IsMadeNumber(rule.type)) {
      WriteNumber(rule);
    } else if (id == TypeId::kRecord) {
      WriteObject(rule.parts);
    } else if (!rule.parts.empty()) {
      WriteCollection(rule);
    } else {
      out_ += '"';
      IsMadeString(rule.type) ? WriteCharacters(rule) : WriteTime(rule);
      out_ += '"';
    }
  }

  void WriteNumber(const ValueRule& rule) {
    const long double span = rule.greatest - rule.least;
    if (rule.type.id <= TypeId::kInt64) {
      const long double drawn = std::floor(rule.least + Fraction() * (span + 1));
      Print("{}", static_cast<int64_t>(std::min(drawn, rule.greatest)));
    } else if (rule.type.id == TypeId::kNumeric) {
      Print("{:.{}f}", rule.least + Fraction() * span, DecimalsOf(rule.type));
    } else {
      Print("{}", static_cast<double>(rule.least + Fraction() * span));
    }
  }

  // Hexadecimal digits. For bytes they are base64, whose last group says how many are in it.
  void WriteCharacters(const ValueRule& rule) {
    const int64_t length = rule.length_varies ? 1 + Below(rule.length) : rule.length;
    const bool is_bytes = rule.type.id == TypeId::kBytea;
    constexpr std::string_view kDigits = "0123456789abcdef";
    for (int64_t i = is_bytes ? length / 3 * 4 : length; i > 0; --i) out_ += kDigits[Next() % 16];
    if (is_bytes && length % 3 > 0) out_ += length % 3 == 1 ? "AA==" : "AAA=";
  }

  void WriteTime(const ValueRule& rule) {
    const int64_t micros = now_.micros - Below(rule.max_past_micros + 1);
    const size_t start = out_.size();
    AppendTimestamp({micros - micros % 1000}, out_);
    const size_t space = out_.find(' ', start);
    if (rule.type.id == TypeId::kDate) out_.resize(space);
    if (rule.type.id == TypeId::kTime) out_.erase(start, space + 1 - start);
    if (rule.type.id == TypeId::kTimestampTz) out_ += 'Z';
  }

  void WriteCollection(const ValueRule& rule) {
    const bool is_map = rule.type.id == TypeId::kMap;
    out_ += is_map ? '{' : '[';
    for (int64_t i = 0; i < rule.length; ++i) {
      if (i > 0) out_ += ',';
      const size_t start = out_.size();
      Write(rule.parts.front());
      if (!is_map) continue;
      if (out_[start] != '"') out_.insert(start, 1, '"') += '"';
      out_ += ':';
      Write(rule.parts.back());
    }
    out_ += is_map ? '}' : ']';
  }

  uint64_t state_;
  int64_t row_;
  Timestamp now_;
  std::string& out_;
};

}  // namespace

RowGenerator::RowGenerator(const Relation& source)
    : rows_per_second_(IntegerOption(source.options, "rows-per-second", 1, INT32_MAX)
                           .value_or(kUsualRowsPerSecond)),
      row_count_(IntegerOption(source.options, "number-of-rows", 0, INT64_MAX)) {
  RuleReader reader(source.options);
  double values = 0;
  for (const ColumnDefinition& column : source.columns) {
    if (column.generated || column.included || column.hidden) continue;
    columns_.push_back(reader.ReadMember("fields.", column.name, column.type));
    values += CountValues(columns_.back());
  }
  RefuseUnknownOptions(source.options, reader.known);
  if (values > kMostValuesInRow) {
    throw SqlError(
        SqlState::kProgramLimitExceeded,
        fmt::format("a generated row can have at most {} values and characters", kMostValuesInRow));
  }
  if (const std::optional<int64_t> count = reader.shortest_sequence)
    row_count_ = std::min(*count, row_count_.value_or(*count));
}

void RowGenerator::Append(uint64_t seed, int64_t row, Timestamp now, std::string& out) const {
  JsonRowWriter(seed, row, now, out).WriteObject(columns_);
}

}  // namespace freshet
