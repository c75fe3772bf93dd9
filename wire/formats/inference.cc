#include "wire/formats/inference.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "sql/types/datetime_text.h"
#include "sql/types/json.h"
#include "sql/types/sql_error.h"
#include "wire/formats/csv_decoder.h"
#include "wire/formats/csv_record.h"
#include "wire/formats/field_names.h"
#include "wire/formats/json_parser.h"

namespace freshet {
namespace {

// The type of some values. It is unknown while they are all null.
struct Guess {
  TypeId id = TypeId::kUnknown;
  bool is_array = false;
};

bool IsGuessedNumber(TypeId id) { return id == TypeId::kInt64 || id == TypeId::kNumeric; }
bool IsGuessedString(TypeId id) {
  return id == TypeId::kText || (id >= TypeId::kDate && id <= TypeId::kTimestampTz);
}

// `mixed` holds values of different kinds.
TypeId Widen(TypeId a, TypeId b, TypeId mixed) {
  if (a == b || b == TypeId::kUnknown) return a;
  if (a == TypeId::kUnknown) return b;
  if (IsGuessedNumber(a) && IsGuessedNumber(b)) return TypeId::kNumeric;
  return IsGuessedString(a) && IsGuessedString(b) ? TypeId::kText : mixed;
}

Guess Widen(Guess a, Guess b) {
  if (a.id == TypeId::kUnknown && !a.is_array) return b;
  if (b.id == TypeId::kUnknown && !b.is_array) return a;
  if (a.is_array != b.is_array) return {TypeId::kJsonb};
  return {Widen(a.id, b.id, TypeId::kJsonb), a.is_array};
}

Type TypeOfGuess(Guess guess) {
  if (guess.id == TypeId::kUnknown || guess.id == TypeId::kJsonb) return TypeId::kJsonb;
  return guess.is_array ? ArrayType(guess.id) : Type(guess.id);
}

// Takes `pattern`, in which 0 stands for any digit, off the front of `text` if it is there.
bool TakePattern(std::string_view& text, std::string_view pattern) {
  const auto fits = [](char wanted, char found) {
    return wanted == '0' ? IsJsonDigit(found) : wanted == found;
  };
  if (!std::ranges::equal(pattern, text.substr(0, pattern.size()), fits)) return false;
  text.remove_prefix(pattern.size());
  return true;
}

TypeId TypeOfIsoShape(std::string_view text) {
  if (!TakePattern(text, "0000-00-00")) return TypeId::kText;
  if (text.empty()) return TypeId::kDate;
  if (!TakePattern(text, "T00:00") && !TakePattern(text, " 00:00")) return TypeId::kText;
  if (TakePattern(text, ":00") && TakePattern(text, ".0"))
    text.remove_prefix(std::min(text.size(), text.find_first_not_of("0123456789")));
  if (text.empty()) return TypeId::kTimestamp;
  if (text == "Z") return TypeId::kTimestampTz;
  if (!TakePattern(text, "+00") && !TakePattern(text, "-00")) return TypeId::kText;
  if (!TakePattern(text, ":00")) TakePattern(text, "00");
  return text.empty() ? TypeId::kTimestampTz : TypeId::kText;
}

TypeId TypeOfString(std::string_view text) {
  const TypeId id = TypeOfIsoShape(text);
  if (id == TypeId::kText) return id;
  try {
    ParseTimestamp(text, DateSyntax::kStrict);
    return id;
  } catch (const SqlError&) {
    return TypeId::kText;  // Such as 0000-00-00.
  }
}

TypeId TypeOfNumber(std::string_view number) {
  int64_t value = 0;
  const char* end = number.data() + number.size();
  const auto [stop, error] = std::from_chars(number.data(), end, value);
  return error == std::errc() && stop == end ? TypeId::kInt64 : TypeId::kNumeric;
}

// An array counts as an object does.
TypeId TypeOfJsonScalar(Json value) {
  switch (value.kind()) {
    case JsonKind::kNull:
      return TypeId::kUnknown;
    case JsonKind::kBool:
      return TypeId::kBool;
    case JsonKind::kNumber:
      return TypeOfNumber(value.bytes);
    case JsonKind::kString:
      return TypeOfString(value.bytes.substr(1, value.bytes.size() - 2));
    default:
      return TypeId::kJsonb;
  }
}

Guess GuessJson(Json value) {
  if (value.kind() != JsonKind::kArray) return {TypeOfJsonScalar(value)};
  Guess guess{.is_array = true};
  for (JsonCursor cursor(value); cursor.Next();)
    guess.id = Widen(guess.id, TypeOfJsonScalar(cursor.value()), TypeId::kJsonb);
  return guess;
}

SqlError CannotInfer(std::string_view cause, SqlState state = SqlState::kIndeterminateDatatype) {
  return SqlError(state, fmt::format("could not infer the columns: {}", cause))
      .WithHint("List the columns in place of *.");
}

void CheckFieldCount(size_t count) {
  if (count <= kMaxInferredFields) return;
  throw CannotInfer(fmt::format("there are more than {} fields", kMaxInferredFields),
                    SqlState::kTooManyColumns);
}

// Names that differ only in case are one field, as they are to the decoder, unless some message has
// two of them.
class JsonFields {
 public:
  void Add(std::span<const JsonMember> members) {
    ++messages_;
    for (const JsonMember& member : members) {
      std::string name;
      if (!AppendUnescaped(member.name.unquoted(), name)) continue;
      if (name.empty() || name.find('\0') != std::string::npos) continue;
      const size_t place = PlaceOf(name);
      Spelling& spelling = spellings_[place];
      spelling.guess = Widen(spelling.guess, GuessJson({member.value.text}));

      Family& family = families_[spelling.family];
      family.is_split =
          family.is_split || (family.last_message == messages_ && family.last_seen != place);
      family.last_message = messages_;
      family.last_seen = place;
    }
  }

  std::vector<MessageField> Finish() {
    for (const Spelling& spelling : spellings_) {
      const Family& family = families_[spelling.family];
      Guess& common = spellings_[family.first].guess;
      if (!family.is_split) common = Widen(common, spelling.guess);
    }
    std::vector<MessageField> fields;
    for (size_t place = 0; place < spellings_.size(); ++place) {
      const Spelling& spelling = spellings_[place];
      const Family& family = families_[spelling.family];
      if (family.is_split || family.first == place)
        fields.push_back({spelling.name, TypeOfGuess(spelling.guess)});
    }
    return fields;
  }

 private:
  struct Spelling {
    std::string name;
    size_t family;
    Guess guess;
  };

  struct Family {
    size_t first;  // These two are places of spellings.
    size_t last_seen = 0;
    size_t last_message = 0;
    bool is_split = false;
  };

  size_t PlaceOf(const std::string& name) {
    const auto [found, is_new] = places_.try_emplace(name, spellings_.size());
    if (!is_new) return found->second;
    CheckFieldCount(places_.size());
    if (name.size() > kMaxFieldNameBytes) {
      throw CannotInfer(fmt::format("the name of field \"{}\" is longer than {} bytes",
                                    Excerpt(name, kMaxFieldNameBytes), kMaxFieldNameBytes),
                        SqlState::kNameTooLong);
    }
    const std::optional<FieldMatch> relative = family_names_.FindText(name);
    spellings_.push_back({name, relative ? relative->column : families_.size()});
    if (!relative) {
      family_names_.AddColumn(name);
      families_.push_back({found->second});
    }
    return found->second;
  }

  std::map<std::string, size_t> places_;
  std::vector<Spelling> spellings_;
  FieldNames family_names_;
  std::vector<Family> families_;
  size_t messages_ = 0;
};

SqlError AllBroken(size_t count, std::string_view cause) {
  return CannotInfer(
      count == 1
          ? fmt::format("the only record is broken: {}", cause)
          : fmt::format("all {} records of the sample are broken; the first: {}", count, cause));
}

}  // namespace

// A number is as JSON writes it, so 007 and +4930123 are text. So is 12E3, which may be a code.
TypeId TypeOfCsvValue(std::string_view written) {
  const std::string_view text = TrimPadding(written);
  if (text.empty()) return TypeId::kUnknown;
  const absl::string_view word(text.data(), text.size());
  if (absl::EqualsIgnoreCase(word, "true") || absl::EqualsIgnoreCase(word, "false"))
    return TypeId::kBool;
  JsonValue number;
  const char* end = text.data() + text.size();
  if (ScanNumber(text.data(), end, number) != end) return TypeOfString(text);
  const bool may_be_code = text.find_first_of("eE") != std::string_view::npos &&
                           text.find_first_of(".+-") == std::string_view::npos;
  return may_be_code ? TypeId::kText : TypeOfNumber(text);
}

std::vector<MessageField> InferJsonFields(std::span<const std::string> messages) {
  if (messages.empty()) throw CannotInfer("there are no records yet");
  JsonParser parser;
  JsonFields found;
  size_t broken = 0;
  std::string first_problem;
  for (const std::string& message : messages) {
    if (std::optional<std::string> problem = parser.Parse(message)) {
      if (broken++ == 0) first_problem = std::move(*problem);
    } else {
      found.Add(parser.members());
    }
  }
  if (broken == messages.size()) throw AllBroken(broken, first_problem);
  std::vector<MessageField> fields = found.Finish();
  if (fields.empty()) throw CannotInfer("the records have no fields");
  return fields;
}

std::vector<MessageField> InferCsvFields(std::span<const std::string> records,
                                         const CsvOptions& options) {
  if (options.header.empty()) throw CannotInfer("CSV without a header does not name them");
  CheckFieldCount(options.header.size());
  std::vector<TypeId> types(options.header.size(), TypeId::kUnknown);
  CsvDecoder checker({}, {}, options);
  CsvSplitter splitter(options);
  size_t broken = 0;
  std::string first_problem;
  for (const std::string& record : records) {
    if (const DecodeFault* fault = checker.Add(record)) {
      if (broken++ == 0) first_problem = fault->message;
      continue;
    }
    const std::span<const RecordValue> values = splitter.Split(record);
    for (size_t i = 0; i < types.size(); ++i) {
      if (!values[i].is_null)
        types[i] = Widen(types[i], TypeOfCsvValue(values[i].text), TypeId::kText);
    }
  }
  if (broken > 0 && broken == records.size()) throw AllBroken(broken, first_problem);

  const std::vector<std::string> names = NamesOfHeader(options.header);
  std::vector<MessageField> fields;
  for (size_t i = 0; i < types.size(); ++i) {
    const bool is_empty = types[i] == TypeId::kUnknown;
    if (is_empty && TrimPadding(options.header[i]).empty()) continue;
    fields.push_back({names[i], is_empty ? TypeId::kText : types[i]});
  }
  if (fields.empty()) throw CannotInfer("the header is empty");
  return fields;
}

}  // namespace freshet
