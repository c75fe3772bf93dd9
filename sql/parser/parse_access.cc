#include "sql/parser/parse_access.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>

#include "sql/ast/access.h"
#include "sql/parser/errors.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_roles.h"
#include "sql/parser/parse_table.h"
#include "sql/parser/spelling.h"

namespace freshet {
namespace {

using Class = ast::ObjectClass;

struct ClassName {
  Class object_class;
  std::string_view one;
  std::string_view many;  // Empty if it is never written so.
};
constexpr std::array<ClassName, 15> kClassNames = {{
    {Class::kTable, "table", "tables"},
    {Class::kView, "view", "views"},
    {Class::kMaterializedView, "materialized view", "materialized views"},
    {Class::kSource, "source", "sources"},
    {Class::kSink, "sink", "sinks"},
    {Class::kIndex, "index", ""},
    {Class::kSequence, "sequence", "sequences"},
    {Class::kType, "type", "types"},
    {Class::kFunction, "function", "functions"},
    {Class::kFunction, "procedure", "procedures"},
    {Class::kFunction, "routine", "routines"},
    {Class::kSchema, "schema", "schemas"},
    {Class::kDatabase, "database", ""},
    {Class::kSecret, "secret", "secrets"},
    {Class::kConnection, "connection", "connections"},
}};

const ClassName* ClassAt(const TokenStream& in, size_t ahead) {
  const auto* found = std::ranges::find_if(
      kClassNames, [&](const ClassName& name) { return in.At(name.one, ahead); });
  return found == kClassNames.end() ? nullptr : found;
}

Class ParsePlural(TokenStream& in, std::initializer_list<Class> refused) {
  for (const ClassName& name : kClassNames) {
    if (name.many.empty() || std::ranges::count(refused, name.object_class) > 0) continue;
    if (in.Accept(name.many)) return name.object_class;
  }
  throw in.SyntaxError();
}

ast::QualifiedName ParseSimpleName(TokenStream& in) {
  ast::Name name = ParseName(in);
  return {.name = std::move(name.text), .position = name.position};
}

auto NameParserOf(Class object_class) {
  const bool is_simple = object_class == Class::kSchema || object_class == Class::kDatabase;
  return is_simple ? ParseSimpleName : ParseQualifiedName;
}

// The name of a privilege or of a role: only what follows the list tells which.
ast::Name ParseGranted(TokenStream& in) {
  ast::Name name = ParseLabel(in);
  in.Refuse("(", "a privilege on columns");
  return name;
}

// GRANT or REVOKE, up to ON.
ast::PrivilegeChange ParseChangeStart(TokenStream& in) {
  ast::PrivilegeChange change{.is_grant = in.Accept("grant")};
  if (!change.is_grant) {
    in.Expect("revoke");
    change.grant_option = in.Accept("grant option for");
  }
  if (in.AcceptAny({"all privileges", "all"})) {
    in.Refuse("(", "a privilege on columns");
  } else {
    change.privileges = ParseList(in, ParseGranted);
  }
  return change;
}

ast::RoleSpec ParseGrantee(TokenStream& in) {
  in.Accept("group");
  return ParseRoleSpec(in);
}

// From TO or FROM on. `option` is what a GRANT may come with.
void ParseChangeEnd(TokenStream& in, std::string_view option, ast::PrivilegeChange& change) {
  in.Expect(change.is_grant ? "to" : "from");
  change.grantees = ParseList(in, ParseGrantee);
  if (change.is_grant) change.grant_option = in.Accept(option);
  if (in.Accept("granted by")) change.grantor = ParseRoleSpec(in);
  if (!change.is_grant) change.cascade = ParseCascade(in);
}

ast::AccessStatement ParseRoleGrant(TokenStream& in, ast::PrivilegeChange change) {
  ParseChangeEnd(in, "with admin option", change);
  ast::GrantRoles grant{change.is_grant, {}, change.grantees, change.grant_option, change.grantor};
  grant.roles.reserve(change.privileges.size());
  for (const ast::Name& name : change.privileges) grant.roles.push_back({.name = name.text});
  return {grant.is_grant ? "GRANT ROLE" : "REVOKE ROLE", std::move(grant)};
}

void ParseObjects(TokenStream& in, ast::GrantPrivileges& grant) {
  if (in.Accept("all")) {
    grant.object_class = ParsePlural(in, {Class::kType, Class::kSchema});
    grant.names_schemas = true;
    in.Expect("in schema");
    grant.names = ParseList(in, ParseSimpleName);
    return;
  }
  // A table may be called "source", and need not have TABLE before it.
  if (!in.AtAny({"to", "from", ",", "."}, 1)) {
    const ClassName* name = ClassAt(in, 0);
    const bool is_ours = name != nullptr && name->object_class != Class::kFunction;
    if (!is_ours && (name != nullptr || in.AtAny({"domain", "foreign", "language", "large object",
                                                  "parameter", "tablespace"})))
      throw NotSupported("a privilege on this kind of object", in.position());
    if (is_ours) {
      in.Expect(name->one);
      grant.object_class = name->object_class;
    }
  }
  grant.names = ParseList(in, NameParserOf(grant.object_class));
}

ast::AccessStatement ParseGrant(TokenStream& in) {
  if (in.Accept("revoke admin option for")) {
    return ParseRoleGrant(
        in, {.is_grant = false, .privileges = ParseList(in, ParseGranted), .grant_option = true});
  }
  ast::GrantPrivileges grant{ParseChangeStart(in)};
  if (!in.At("on") && !grant.change.privileges.empty() && !grant.change.grant_option)
    return ParseRoleGrant(in, std::move(grant.change));
  in.Expect("on");
  ParseObjects(in, grant);
  ParseChangeEnd(in, "with grant option", grant.change);
  return {grant.change.is_grant ? "GRANT" : "REVOKE", std::move(grant)};
}

ast::AlterDefaultPrivileges ParseDefaultPrivileges(TokenStream& in) {
  ast::AlterDefaultPrivileges alter;
  for (;;) {
    if (!alter.roles && in.AcceptAny({"for role", "for user"})) {
      alter.roles = ParseList(in, ParseRoleSpec);
    } else if (!alter.schemas && in.Accept("in schema")) {
      alter.schemas = ParseList(in, ParseName);
    } else {
      break;
    }
  }
  alter.change = ParseChangeStart(in);
  in.Expect("on");
  alter.object_class = ParsePlural(in, {Class::kView, Class::kMaterializedView, Class::kSource,
                                        Class::kSink, Class::kSecret, Class::kConnection});
  ParseChangeEnd(in, "with grant option", alter.change);
  return alter;
}

// The class of object, if this is ALTER class [IF EXISTS] [ONLY] name OWNER TO.
const ClassName* AtAlterOwner(const TokenStream& in) {
  const ClassName* name = in.At("alter") ? ClassAt(in, 1) : nullptr;
  if (name == nullptr || name->object_class == Class::kFunction) return nullptr;
  size_t ahead = name->object_class == Class::kMaterializedView ? 3 : 2;
  if (in.At("if exists", ahead)) ahead += 2;
  if (in.At("only", ahead)) ++ahead;
  while (in.At(".", ahead + 1)) ahead += 2;
  return in.At("owner to", ahead + 1) ? name : nullptr;
}

ast::AccessStatement ParseAlterOwner(TokenStream& in, const ClassName& name) {
  in.Expect("alter");
  in.Expect(name.one);
  ast::AlterOwner alter{.object_class = name.object_class, .if_exists = in.Accept("if exists")};
  in.Accept("only");
  alter.name = NameParserOf(name.object_class)(in);
  in.Expect("owner to");
  alter.owner = ParseRoleSpec(in);
  in.Refuse(",", "OWNER TO together with other actions");
  return {"ALTER " + FoldToUpper(name.one), std::move(alter)};
}

std::optional<ast::AccessStatement> ParseAny(TokenStream& in) {
  if (in.AtAny({"grant", "revoke"})) return ParseGrant(in);
  if (in.Accept("reassign owned by")) {
    ast::ReassignOwned reassign{ParseList(in, ParseRoleSpec)};
    in.Expect("to");
    reassign.owner = ParseRoleSpec(in);
    return {{"REASSIGN OWNED", std::move(reassign)}};
  }
  if (!in.AtAny({"create", "alter", "drop"})) return std::nullopt;
  if (const ClassName* name = AtAlterOwner(in)) return ParseAlterOwner(in, *name);
  if (in.AtAny({"role", "user", "group"}, 1)) return ParseRoleStatement(in);
  if (in.At("database", 1)) return ParseDatabaseStatement(in);
  if (in.Accept("alter default privileges"))
    return {{"ALTER DEFAULT PRIVILEGES", ParseDefaultPrivileges(in)}};
  if (in.Accept("drop owned by"))
    return {{"DROP OWNED", ast::DropOwned{ParseList(in, ParseRoleSpec), ParseCascade(in)}}};
  return std::nullopt;
}

}  // namespace

ast::AccessPtr ParseAccess(TokenStream& in) {
  std::optional<ast::AccessStatement> statement = ParseAny(in);
  if (!statement) return nullptr;
  return std::make_shared<const ast::AccessStatement>(std::move(*statement));
}

}  // namespace freshet
