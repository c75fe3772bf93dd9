#include "sql/parser/parse_roles.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/parse_command.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/spelling.h"
#include "sql/types/keywords.h"

namespace freshet {
namespace {

using Options = ast::RoleOptions;
using Node = ast::AccessStatement::Node;

struct Flag {
  std::string_view word;  // With "no" before it, it turns the flag off.
  std::optional<bool> Options::*field;
};
constexpr std::array<Flag, 7> kFlags = {{
    {"superuser", &Options::superuser},
    {"inherit", &Options::inherit},
    {"createrole", &Options::create_role},
    {"createdb", &Options::create_database},
    {"login", &Options::login},
    {"replication", &Options::replication},
    {"bypassrls", &Options::bypass_row_security},
}};

bool AtEnd(const TokenStream& in) { return in.At(TokenKind::kEnd) || in.At(";"); }

// What is wrong may be a password, or a part of one, so this does not quote it.
SqlError BadRoleOption(const TokenStream& in) {
  return SqlError(SqlState::kSyntaxError, "syntax error in the options of a role")
      .WithHint("A password is written in single quotes, as in LOGIN PASSWORD 'text'.")
      .At(in.position());
}

std::string ParseText(TokenStream& in) {
  if (!in.At(TokenKind::kString)) throw BadRoleOption(in);
  return in.Take().text;
}

int32_t ParseConnectionLimit(TokenStream& in) {
  const bool is_negative = in.Accept("-");
  const std::string& digits = in.Peek().text;
  int32_t limit = 0;
  if (!in.At(TokenKind::kInteger) ||
      std::from_chars(digits.data(), digits.data() + digits.size(), limit).ec != std::errc())
    throw BadRoleOption(in);
  in.Take();
  return is_negative ? -limit : limit;
}

void ParseRoleOption(TokenStream& in, Options& options) {
  const size_t position = in.position();
  for (const Flag& flag : kFlags) {
    const bool is_on = in.Accept(flag.word);
    if (is_on || in.Accept(fmt::format("no{}", flag.word)))
      return SetOnce(options.*flag.field, is_on, position);
  }
  in.RefuseAny({"unencrypted password"});
  if (in.Accept("password null")) {
    SetOnce(options.password, std::optional<std::string>(), position);
  } else if (in.AcceptAny({"password", "encrypted password"})) {
    SetOnce(options.password, std::optional(ParseText(in)), position);
  } else if (in.Accept("connection limit")) {
    SetOnce(options.connection_limit, ParseConnectionLimit(in), position);
  } else if (in.Accept("valid until")) {
    SetOnce(options.valid_until, ParseText(in), position);
  } else {
    throw BadRoleOption(in);
  }
}

// The name that a role is to have.
ast::Name ParseNewRoleName(TokenStream& in) {
  const Token first = in.Peek();
  ast::RoleSpec role = ParseRoleSpec(in);
  if (role.kind == ast::RoleSpec::Kind::kNamed) return {std::move(role.name), first.position};
  throw SqlError(SqlState::kReservedName,
                 role.kind == ast::RoleSpec::Kind::kPublic
                     ? "role name \"public\" is reserved"
                     : FoldToUpper(first.text) + " cannot be used as a role name here")
      .At(first.position);
}

ast::CreateRole ParseCreateRole(TokenStream& in, bool is_user) {
  ast::CreateRole create{ParseNewRoleName(in)};
  in.Accept("with");
  while (!AtEnd(in)) {
    const size_t position = in.position();
    if (in.AcceptAny({"in role", "in group"})) {
      SetOnce(create.in_roles, ParseList(in, ParseRoleSpec), position);
    } else if (in.AcceptAny({"role", "user"})) {
      SetOnce(create.members, ParseList(in, ParseRoleSpec), position);
    } else if (in.Accept("admin")) {
      SetOnce(create.admins, ParseList(in, ParseRoleSpec), position);
    } else {
      ParseRoleOption(in, create.options);
    }
  }
  if (!create.options.login) create.options.login = is_user;
  return create;
}

ast::AlterSettings ParseSettings(TokenStream& in, ast::AlterSettings alter) {
  const size_t position = in.position();
  if (!in.AtAny({"set", "reset"}) || in.At("set local")) throw in.SyntaxError();
  std::optional<ast::Command> command = ParseCommand(in);
  if (auto* set = command ? std::get_if<ast::Set>(&*command) : nullptr) {
    alter.name = std::move(set->name);
    alter.values = std::move(set->values);
  } else if (auto* reset = command ? std::get_if<ast::Reset>(&*command) : nullptr) {
    alter.name = std::move(reset->name);
  } else {
    throw NotSupported("storing this form of SET", position);
  }
  return alter;
}

Node ParseAlterRole(TokenStream& in) {
  if (in.Accept("all")) {
    if (!in.Accept("in database"))
      throw NotSupported("ALTER ROLE ALL without IN DATABASE", in.position());
    return ParseSettings(in, {.database = ParseName(in)});
  }
  ast::RoleSpec role = ParseRoleSpec(in);
  if (in.Accept("rename to")) return ast::RenameRole{std::move(role), ParseNewRoleName(in)};
  if (in.Accept("in database")) return ParseSettings(in, {std::move(role), ParseName(in)});
  if (in.AtAny({"set", "reset"})) return ParseSettings(in, {std::move(role)});
  if (const bool adds = in.Accept("add user"); adds || in.Accept("drop user"))
    return ast::GrantRoles{adds, {std::move(role)}, ParseList(in, ParseRoleSpec)};

  ast::AlterRole alter{std::move(role)};
  in.Accept("with");
  while (!AtEnd(in)) ParseRoleOption(in, alter.options);
  return alter;
}

std::vector<ast::DatabaseOption> ParseDatabaseOptions(TokenStream& in) {
  std::vector<ast::DatabaseOption> options;
  in.Accept("with");
  while (!AtEnd(in)) {
    ast::DatabaseOption option{{"connection_limit", in.position()}};
    if (!in.Accept("connection limit")) option.name = ParseLabel(in);
    const auto is_same = [&](const auto& other) { return other.name.text == option.name.text; };
    if (std::ranges::any_of(options, is_same)) throw Redundant(option.name.position);
    in.Accept("=");
    if (!in.Accept("default")) option.value = ParsePlainValue(in);
    options.push_back(std::move(option));
  }
  return options;
}

Node ParseAlterDatabase(TokenStream& in) {
  ast::Name name = ParseName(in);
  in.RefuseAny({"set tablespace", "refresh collation version"});
  if (in.Accept("rename to")) return ast::RenameDatabase{std::move(name), ParseName(in)};
  if (in.AtAny({"set", "reset"})) return ParseSettings(in, {.database = std::move(name)});
  return ast::AlterDatabase{std::move(name), ParseDatabaseOptions(in)};
}

}  // namespace

ast::RoleSpec ParseRoleSpec(TokenStream& in) {
  using Kind = ast::RoleSpec::Kind;
  if (in.AcceptAny({"current_user", "current_role"})) return {Kind::kCurrentUser};
  if (in.Accept("session_user")) return {Kind::kSessionUser};
  if (in.At(TokenKind::kWord) && UseOfWord(in.Peek().text) == WordUse::kReserved)
    throw in.SyntaxError();
  ast::Name name = ParseLabel(in);
  if (name.text == "none")
    throw SqlError(SqlState::kReservedName, "role name \"none\" is reserved").At(name.position);
  return {name.text == "public" ? Kind::kPublic : Kind::kNamed, std::move(name.text)};
}

ast::AccessStatement ParseRoleStatement(TokenStream& in) {
  const std::string verb = in.Take().text;
  in.RefuseAny({"user mapping for", "user mapping if"});
  const bool is_user = in.Take().text == "user";
  if (verb == "create") return {"CREATE ROLE", ParseCreateRole(in, is_user)};
  if (verb == "alter") return {"ALTER ROLE", ParseAlterRole(in)};
  const bool if_exists = in.Accept("if exists");
  return {"DROP ROLE", ast::DropRole{ParseList(in, ParseRoleSpec), if_exists}};
}

ast::AccessStatement ParseDatabaseStatement(TokenStream& in) {
  if (in.Accept("create database"))
    return {"CREATE DATABASE", ast::CreateDatabase{ParseName(in), ParseDatabaseOptions(in)}};
  if (in.Accept("alter database")) return {"ALTER DATABASE", ParseAlterDatabase(in)};
  in.Expect("drop database");
  ast::DropDatabase drop{.if_exists = in.Accept("if exists")};
  drop.name = ParseName(in);
  drop.force = in.AcceptAny({"with ( force )", "( force )"});
  return {"DROP DATABASE", std::move(drop)};
}

}  // namespace freshet
