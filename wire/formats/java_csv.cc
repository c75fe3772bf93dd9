#include "wire/formats/java_csv.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/types/nested.h"
#include "sql/types/text_scanner.h"
#include "sql/types/utf8.h"
#include "wire/formats/java_values.h"
#include "wire/formats/json_nested.h"

namespace freshet {
namespace {

// In UTF-16 code units. Jackson quotes longer text without looking at it.
constexpr size_t kLongestUnquoted = 24;

void CheckCsvTypes(std::span<const MessageField> fields) {
  for (const MessageField& field : fields) {
    if (!IsNested(field.type.id)) continue;
    bool is_flat = field.type.id != TypeId::kMap;
    for (size_t i = 0; i < PartTypeCount(field.type); ++i)
      is_flat = is_flat && !IsNested(PartType(field.type, i).id);
    if (is_flat) continue;
    throw SqlError(
        SqlState::kFeatureNotSupported,
        fmt::format("CSV cannot hold column \"{}\" of type {}", field.name, TypeName(field.type)))
        .WithDetail("It holds scalars, and arrays and rows of scalars.");
  }
}

char UnescapedCsvCharacter(char letter) {
  const size_t place = std::string_view("0nrt").find(letter);
  return place == std::string_view::npos ? letter : "\0\n\r\t"[place];
}

bool IsLineBreak(char character) { return character == '\n' || character == '\r'; }

}  // namespace

JavaCsvDecoder::JavaCsvDecoder(std::span<const MessageField> fields,
                               std::span<const uint32_t> wanted, JavaCsvOptions options)
    : options_(std::move(options)), width_(fields.size()) {
  CheckCsvTypes(fields);
  targets_.reserve(wanted.size());
  for (const uint32_t index : wanted) {
    const Type type = fields[index].type;
    targets_.push_back({fields[index], index, ColumnBuilder(type)});
    for (size_t i = 0; IsNested(type.id) && i < PartTypeCount(type); ++i)
      targets_.back().parts.emplace_back(PartType(type, i));
    row_bytes_ += ValueWidth(type.id);
  }
}

const DecodeFault* JavaCsvDecoder::Add(std::string_view message) {
  try {
    Split(message);
  } catch (const SqlError& error) {
    fault_ = {.message = "invalid CSV: " + error.message()};
    return &fault_;
  }
  fault_.misfit_columns.clear();
  for (uint32_t index = 0; index < targets_.size(); ++index) Append(index);
  ++rows_;
  bytes_ += row_bytes_ + message.size();
  if (fault_.misfit_columns.empty()) return nullptr;
  fault_.ForgiveAllBut(std::exchange(unforgiven_, {}));
  return &fault_;
}

void JavaCsvDecoder::Split(std::string_view record) {
  while (!record.empty() && IsLineBreak(record.back())) record.remove_suffix(1);
  if (record.empty()) ThrowMisfit("the message is empty");
  unescaped_.clear();
  ends_.clear();
  for (TakeValue(record); !record.empty(); TakeValue(record)) {
    if (IsLineBreak(record.front())) ThrowMisfit("there is a line break outside quotes");
    if (record.front() != options_.delimiter)
      ThrowMisfit(fmt::format("value {} goes on after its closing quote", ends_.size()));
    record.remove_prefix(1);
  }
  CheckValidText(unescaped_);

  const size_t count = ends_.size();
  const bool ends_with_delimiter =
      count == width_ + 1 && count > 1 && ends_[count - 2] == ends_.back();
  if (count == width_ || ends_with_delimiter) return;
  if (count > width_ || !options_.style.forgives_values) {
    ThrowMisfit(fmt::format("the record has {} value{}, and needs {}", count, count == 1 ? "" : "s",
                            width_));
  }
}

void JavaCsvDecoder::TakeValue(std::string_view& rest) {
  TextScanner in(rest);
  bool is_quoted = options_.quote && in.Take(*options_.quote);
  while (!in.done()) {
    char character = in.Peek();
    if (!is_quoted && (character == options_.delimiter || IsLineBreak(character))) break;
    in.Skip(1);
    if (is_quoted && character == options_.quote) {
      if (!in.Take(character)) {
        is_quoted = false;
        in.TakeWhile([&](char next) { return next == ' ' && next != options_.delimiter; });
        break;
      }
    } else if (character == options_.escape && !in.done()) {
      character = UnescapedCsvCharacter(in.Peek());
      in.Skip(1);
    }
    unescaped_ += character;
  }
  ends_.push_back(unescaped_.size());
  if (is_quoted)
    ThrowMisfit(fmt::format("value {} has a quote that is never closed", ends_.size()));
  rest = in.rest();
}

void JavaCsvDecoder::Append(uint32_t index) {
  Target& target = targets_[index];
  const MessageField& field = target.field;
  std::string_view text = "(none)";
  try {
    bool has_value = target.place < ends_.size();
    if (has_value) {
      const size_t start = target.place == 0 ? 0 : ends_[target.place - 1];
      text = std::string_view(unescaped_).substr(start, ends_[target.place] - start);
      has_value =
          IsNested(field.type.id) ? AppendParts(index, text) : AppendScalar(text, target.column);
    }
    if (has_value) return;
    if (field.not_null) ThrowMisfit("the column is NOT NULL");
  } catch (const SqlError& error) {
    fault_.AddMisfit(index, field.name, fmt::format("\"{}\"", text), field.type, error.message());
    if (field.not_null || !IsForgiven(error, options_.style)) unforgiven_.push_back(index);
  }
  target.column.AppendNull();
}

// False for NULL, which it does not add.
bool JavaCsvDecoder::AppendScalar(std::string_view text, ColumnBuilder& out) const {
  const TypeId id = out.type().id;
  const bool may_be_empty = IsCharacterType(id) || id == TypeId::kBytea || id == TypeId::kBool;
  if (text == options_.null || (text.empty() && !may_be_empty)) return false;
  const bool is_timestamp = id == TypeId::kTimestamp || id == TypeId::kTimestampTz;
  ParseJavaValue(is_timestamp ? TrimSpaces(text) : text, options_.style, out);
  return true;
}

// Likewise.
bool JavaCsvDecoder::AppendParts(uint32_t index, std::string_view text) {
  Target& target = targets_[index];
  const bool is_array = target.field.type.id == TypeId::kArray;
  if (text.empty() && !is_array) return false;
  cells_.Clear();
  for (const absl::string_view piece :
       absl::StrSplit(absl::string_view(text.data(), text.size()), options_.part_delimiter)) {
    if (text.empty()) break;
    if (!is_array && cells_.size() == target.parts.size()) {
      if (options_.style.forgives_values) break;
      ThrowMisfit("it has too many parts");
    }
    const std::string_view part(piece.data(), piece.size());
    ColumnBuilder& builder = target.parts[is_array ? 0 : cells_.size()];
    EmptyPartBuilder(builder);
    try {
      AppendScalar(part, builder);
    } catch (const SqlError& error) {
      if (!IsForgiven(error, options_.style)) throw;
      fault_.AddMisfit(index, target.field.name, part, builder.type(), error.message());
    }
    AddOnlyRow(builder, cells_);
  }
  if (!is_array && cells_.size() < target.parts.size() && !options_.style.forgives_values)
    ThrowMisfit("it has too few parts");
  while (!is_array && cells_.size() < target.parts.size()) cells_.AddNull();
  Arena& arena = target.column.arena();
  target.column.Append(is_array ? MakeArray(cells_, arena).bytes : cells_.Finish(arena));
  return true;
}

Batch JavaCsvDecoder::Finish() {
  bytes_ = 0;
  Batch batch;
  batch.weights.assign(std::exchange(rows_, 0), 1);
  batch.columns.reserve(targets_.size());
  for (Target& target : targets_) batch.columns.push_back(target.column.Finish());
  return batch;
}

JavaCsvEncoder::JavaCsvEncoder(std::span<const MessageField> fields, JavaCsvOptions options)
    : options_(std::move(options)) {
  CheckCsvTypes(fields);
}

void JavaCsvEncoder::Encode(const Batch& rows, size_t row, std::string& out) {
  for (const Column& column : rows.columns) {
    if (&column != rows.columns.data()) out += options_.delimiter;
    text_.clear();
    if (Spell(column.type(), CellAt(column, row, cell_))) {
      out += text_;
    } else {
      WriteText(text_, out);
    }
  }
}

// Adds to `text_`, and says whether that is never quoted.
bool JavaCsvEncoder::Spell(Type type, Cell value) {
  if (!value) {
    if (options_.null) text_ += *options_.null;
    return true;
  }
  if (!IsNested(type.id)) return AppendJavaValue(type, *value, options_.style, text_);
  const CellList parts = PartsOf(type, *value);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) text_ += options_.part_delimiter;
    Spell(PartType(type, i % PartTypeCount(type)), parts[i]);
  }
  return false;
}

bool JavaCsvEncoder::NeedsQuotes(std::string_view text) const {
  const char greatest_unsafe = std::max({options_.delimiter, *options_.quote, '\n'});
  size_t units = 0;
  for (const char character : text) {
    const auto byte = static_cast<uint8_t>(character);
    if (byte <= greatest_unsafe || character == options_.escape.value_or('\\')) return true;
    if ((byte & 0xc0) != 0x80) units += byte >= 0xf0 ? 2 : 1;
  }
  return units > kLongestUnquoted || (options_.allows_comments && text.starts_with('#'));
}

void JavaCsvEncoder::WriteText(std::string_view text, std::string& out) const {
  if (!options_.quote || !NeedsQuotes(text)) {
    out += text;
    return;
  }
  out += *options_.quote;
  for (const char character : text) {
    if (character == options_.quote || character == options_.escape) out += character;
    out += character;
  }
  out += *options_.quote;
}

}  // namespace freshet
