#include "wire/mysql/table_definition.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>

#include "storage/runtime/varint.h"
#include "wire/mysql/connection.h"

namespace freshet::mysql {
namespace {

bool IndexHidesColumn(TokenCursor index) {
  if (index.Contains({"USING", "HASH"})) return true;
  while (!index.empty() && !index.Peek().Is("(")) index.Take();
  for (TokenCursor parts = index.TakeGroup(); !parts.empty();) {
    if (parts.TakeItem().Peek().Is("(")) return true;
  }
  return false;
}

void ReadTableElement(TokenCursor element, bool is_mariadb, TableDefinition& table) {
  if (element.Peek().kind == Token::Kind::kQuotedName) {
    table.columns.push_back(ParseDeclaredColumn(element, table.charset, {is_mariadb}));
  } else if (element.Accept({"PRIMARY", "KEY"})) {
    for (TokenCursor parts = element.TakeGroup(); !parts.empty();)
      table.key.push_back(parts.TakeItem().Peek().text);
  } else if (element.Peek().Is("CONSTRAINT")) {
    table.has_referential_action |= HasReferentialAction(element);
  } else {
    table.may_hide_columns |= IndexHidesColumn(element);
  }
}

void AppendStrings(const std::vector<std::string>& strings, std::string& out) {
  AppendVarint(strings.size(), out);
  for (const std::string& string : strings) AppendSized(string, out);
}

std::vector<std::string> ReadStrings(const char*& in) {
  std::vector<std::string> strings(ReadVarint(in));
  for (std::string& string : strings) string = ReadSized(in);
  return strings;
}

}  // namespace

std::string TableName::Quoted() const { return QuoteName(database) + '.' + QuoteName(name); }

TableName TableName::Lowered() const {
  return {absl::AsciiStrToLower(database), absl::AsciiStrToLower(name)};
}

std::optional<size_t> TableDefinition::Find(const std::string& column) const {
  const auto found = std::ranges::find_if(columns, [&](const DeclaredColumn& each) {
    return absl::EqualsIgnoreCase(each.name, column);
  });
  return found == columns.end() ? std::nullopt : std::optional<size_t>(found - columns.begin());
}

TableDefinition ParseCreateTable(std::string_view text, bool is_mariadb) {
  const std::vector<Token> tokens = Tokenize(text, {is_mariadb});
  TokenCursor in(tokens);
  TableDefinition table;
  if (!in.Accept({"CREATE", "TABLE"})) return table;
  while (!in.empty() && !in.Peek().Is("(")) in.Take();
  TokenCursor elements = in.TakeGroup();
  ReadTableOptions(in, table);
  while (!elements.empty()) ReadTableElement(elements.TakeItem(), is_mariadb, table);
  return table;
}

void ReadTableOptions(TokenCursor in, TableDefinition& table) {
  while (!in.empty()) {
    if (const std::optional<std::string> charset = AcceptCharset(in)) {
      if (!charset->empty()) table.charset = *charset;
    } else if (in.Accept("ENGINE")) {
      in.Accept("=");
      table.engine = absl::AsciiStrToLower(in.Take().text);
    } else if (in.Accept({"SYSTEM", "VERSIONING"})) {
      table.is_versioned = true;
    } else {
      in.Skip();
    }
  }
}

bool HasReferentialAction(const TokenCursor& clause) {
  const auto acts_on = [&](std::string_view change) {
    return clause.Contains({"ON", change, "CASCADE"}) || clause.Contains({"ON", change, "SET"});
  };
  return acts_on("DELETE") || acts_on("UPDATE");
}

std::string EncodeDefinition(const TableDefinition& table) {
  std::string out;
  AppendVarint(table.columns.size(), out);
  for (const auto& [name, type, not_null, is_numbered, is_generated, is_virtual] : table.columns) {
    AppendSized(name, out);
    out += static_cast<char>(type.kind);
    AppendVarint(type.size, out);
    AppendVarint(type.scale, out);
    AppendSized(type.charset, out);
    AppendStrings(type.labels, out);
    for (const bool flag :
         {type.is_unsigned, type.holds_json, not_null, is_numbered, is_generated, is_virtual})
      out += static_cast<char>(flag);
  }
  AppendStrings(table.key, out);
  AppendSized(table.charset, out);
  AppendSized(table.engine, out);
  for (const bool flag : {table.may_hide_columns, table.is_versioned, table.has_referential_action})
    out += static_cast<char>(flag);
  return out;
}

TableDefinition DecodeDefinition(std::string_view bytes) {
  const char* in = bytes.data();
  TableDefinition table;
  table.columns.resize(ReadVarint(in));
  for (auto& [name, type, not_null, is_numbered, is_generated, is_virtual] : table.columns) {
    name = ReadSized(in);
    type.kind = static_cast<TypeKind>(*in++);
    type.size = static_cast<uint32_t>(ReadVarint(in));
    type.scale = static_cast<uint32_t>(ReadVarint(in));
    type.charset = ReadSized(in);
    type.labels = ReadStrings(in);
    for (bool* flag :
         {&type.is_unsigned, &type.holds_json, &not_null, &is_numbered, &is_generated, &is_virtual})
      *flag = *in++ != 0;
  }
  table.key = ReadStrings(in);
  table.charset = ReadSized(in);
  table.engine = ReadSized(in);
  for (bool* flag : {&table.may_hide_columns, &table.is_versioned, &table.has_referential_action})
    *flag = *in++ != 0;
  return table;
}

}  // namespace freshet::mysql
