#include "server/session/copy_options.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "sql/ast/statement.h"
#include "wire/copy/transcoder.h"

namespace freshet {
namespace {

constexpr std::array<std::string_view, 11> kOptionNames = {
    "format", "freeze",      "delimiter",      "null",       "header",  "quote",
    "escape", "force_quote", "force_not_null", "force_null", "encoding"};

SqlError Unsupported(std::string message) {
  return {SqlState::kFeatureNotSupported, std::move(message)};
}

SqlError Invalid(std::string message) {
  return {SqlState::kInvalidParameterValue, std::move(message)};
}

SqlError Malformed(std::string message) { return {SqlState::kSyntaxError, std::move(message)}; }

const ast::CopyOption* Find(const ast::Copy& copy, std::string_view name) {
  const auto found = std::ranges::find_if(
      copy.options, [name](const ast::CopyOption& option) { return option.name.text == name; });
  return found != copy.options.end() ? &*found : nullptr;
}

void CheckNames(const ast::Copy& copy) {
  for (const ast::CopyOption& option : copy.options) {
    const ast::Name& name = option.name;
    if (std::ranges::count(kOptionNames, name.text) == 0)
      throw Malformed(fmt::format("option \"{}\" not recognized", name.text)).At(name.position);
    if (Find(copy, name.text) != &option)
      throw Malformed("conflicting or redundant options").At(name.position);
  }
}

const std::string& ValueOf(const ast::CopyOption& option) {
  if (!option.value) throw Malformed(option.name.text + " requires a parameter");
  return *option.value;
}

// Nothing if it is neither true nor false.
std::optional<bool> BooleanOf(const ast::CopyOption& option) {
  if (option.columns) return std::nullopt;
  const std::string word = absl::AsciiStrToLower(option.value.value_or("true"));
  if (word == "true" || word == "on" || word == "1") return true;
  if (word == "false" || word == "off" || word == "0") return false;
  return std::nullopt;
}

CopyFormat DefaultsOf(const ast::CopyOption* format) {
  if (format == nullptr || ValueOf(*format) == "text") return {};
  if (ValueOf(*format) == "binary") return {.kind = CopyFormat::Kind::kBinary};
  if (ValueOf(*format) == "csv")
    return {.kind = CopyFormat::Kind::kCsv, .delimiter = ',', .null = ""};
  throw Invalid(fmt::format("COPY format \"{}\" not recognized", ValueOf(*format)))
      .At(format->name.position);
}

CopyFormat::Header HeaderOf(const ast::CopyOption& option, bool is_from) {
  if (const std::optional<bool> present = BooleanOf(option))
    return *present ? CopyFormat::Header::kPresent : CopyFormat::Header::kNone;
  if (absl::AsciiStrToLower(option.value.value_or("")) != "match")
    throw Malformed("header requires a Boolean value or \"match\"");
  if (!is_from) throw Unsupported("cannot use \"match\" with HEADER in COPY TO");
  return CopyFormat::Header::kMatch;
}

std::string_view EncodingOf(const ast::CopyOption& option) {
  if (const std::optional<std::string_view> known = FindEncoding(ValueOf(option))) return *known;
  throw Invalid("argument to option \"encoding\" must be a valid encoding name")
      .WithHint("Among the names are UTF8, LATIN1 and WIN1252. Save a UTF-16 file as UTF-8.")
      .At(option.name.position);
}

char CharacterOf(const ast::CopyOption& option) {
  if (ValueOf(option).size() == 1) return ValueOf(option).front();
  throw Unsupported(fmt::format("COPY {} must be a single one-byte character", option.name.text))
      .WithHint(ValueOf(option) == "\\t" ? "A tab is written E'\\t'." : "");
}

void CheckFitsFormat(const ast::Copy& copy, const CopyFormat& format) {
  for (const std::string_view name : {"delimiter", "null"}) {
    if (format.is_binary() && Find(copy, name) != nullptr) {
      throw Malformed(fmt::format("cannot specify {} in BINARY mode",
                                  absl::AsciiStrToUpper(std::string(name))));
    }
  }
  if (format.is_binary() && format.header != CopyFormat::Header::kNone)
    throw Unsupported("cannot specify HEADER in BINARY mode");
  for (std::string name : {"quote", "escape", "force_quote", "force_not_null", "force_null"}) {
    if (Find(copy, name) == nullptr) continue;
    const bool is_for_reading = name.ends_with("null");
    const bool is_for_writing = name == "force_quote";
    std::ranges::replace(name, '_', ' ');
    if (!format.is_csv())
      throw Unsupported(fmt::format("COPY {} available only in CSV mode", name));
    if (copy.is_from ? is_for_writing : is_for_reading) {
      throw Unsupported(
          fmt::format("COPY {} only available using COPY {}", name, copy.is_from ? "TO" : "FROM"));
    }
  }
}

// No character may mean two things.
void CheckCharacters(const CopyFormat& format) {
  const auto has = [](std::string_view text, char byte) { return text.find(byte) != text.npos; };
  if (has("\r\n", format.delimiter))
    throw Invalid("COPY delimiter cannot be newline or carriage return");
  if (has("\r\n", format.quote) || has("\r\n", format.escape))
    throw Invalid("COPY quote and escape cannot be newline or carriage return");
  if (has(format.null, '\r') || has(format.null, '\n'))
    throw Invalid("COPY null representation cannot use newline or carriage return");
  if (!format.is_csv() && has("\\.abcdefghijklmnopqrstuvwxyz0123456789", format.delimiter))
    throw Invalid(fmt::format("COPY delimiter cannot be \"{}\"", format.delimiter));
  if (format.is_csv() && format.delimiter == format.quote)
    throw Invalid("COPY delimiter and quote must be different");
  if (has(format.null, format.delimiter))
    throw Unsupported("COPY delimiter must not appear in the NULL specification");
  if (format.is_csv() && has(format.null, format.quote))
    throw Unsupported("CSV quote character must not appear in the NULL specification");
}

SqlError NotCopied(const ast::Copy& copy, const ast::CopyOption& option,
                   const std::string& column) {
  if (!copy.columns.empty()) {
    return {SqlState::kInvalidColumnReference,
            fmt::format("{} column \"{}\" not referenced by COPY",
                        absl::AsciiStrToUpper(option.name.text), column)};
  }
  const std::string relation =
      copy.query ? "" : fmt::format(" of relation \"{}\"", copy.table.name);
  return {SqlState::kUndefinedColumn,
          fmt::format("column \"{}\"{} does not exist", column, relation)};
}

void MarkColumns(const ast::Copy& copy, std::string_view name, bool CopyColumn::*mark,
                 std::vector<CopyColumn>& columns) {
  const ast::CopyOption* option = Find(copy, name);
  if (option == nullptr) return;
  if (!option->columns) {
    throw Invalid(fmt::format("argument to option \"{}\" must be a list of column names", name))
        .At(option->name.position);
  }
  for (CopyColumn& column : columns) column.*mark = option->columns->empty();
  for (const ast::Name& wanted : *option->columns) {
    const auto column = std::ranges::find(columns, wanted.text, &CopyColumn::name);
    if (column == columns.end()) throw NotCopied(copy, *option, wanted.text);
    (*column).*mark = true;
  }
}

}  // namespace

CopyFormat ResolveCopyFormat(const ast::Copy& copy, std::span<const pg::Field> columns) {
  CheckNames(copy);
  CopyFormat format = DefaultsOf(Find(copy, "format"));
  if (const auto* header = Find(copy, "header")) format.header = HeaderOf(*header, copy.is_from);
  CheckFitsFormat(copy, format);

  // Rows are never vacuumed, so FREEZE has nothing to save.
  if (const auto* freeze = Find(copy, "freeze"); freeze != nullptr && !BooleanOf(*freeze))
    throw Malformed("freeze requires a Boolean value");
  if (const auto* encoding = Find(copy, "encoding")) format.encoding = EncodingOf(*encoding);
  if (const auto* null = Find(copy, "null")) format.null = ValueOf(*null);
  if (const auto* delimiter = Find(copy, "delimiter")) format.delimiter = CharacterOf(*delimiter);
  if (const auto* quote = Find(copy, "quote")) format.quote = format.escape = CharacterOf(*quote);
  if (const auto* escape = Find(copy, "escape")) format.escape = CharacterOf(*escape);
  CheckCharacters(format);

  format.columns.reserve(columns.size());
  for (const pg::Field& column : columns) format.columns.push_back({column.name, column.type});
  MarkColumns(copy, "force_quote", &CopyColumn::force_quote, format.columns);
  MarkColumns(copy, "force_not_null", &CopyColumn::force_not_null, format.columns);
  MarkColumns(copy, "force_null", &CopyColumn::force_null, format.columns);
  return format;
}

}  // namespace freshet
