#include "server/system/privilege_answers.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "server/system/catalog_names.h"
#include "server/system/object_index.h"
#include "server/system/procedures.h"
#include "sql/binder/lookup.h"
#include "sql/binder/type_names.h"
#include "sql/catalog/acl.h"
#include "sql/catalog/part_oids.h"
#include "sql/catalog/privileges.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_type.h"
#include "sql/parser/spelling.h"
#include "sql/types/builtin_types.h"

namespace freshet {
namespace {

using Subject = PrivilegeQuestion::Subject;

struct Rights {
  Privileges held = 0;
  Privileges grantable = 0;
};

// pg_has_role's MEMBER is no privilege, and borrows a bit as it does in PostgreSQL.
constexpr Privileges kMember = privilege::kCreate;

Privileges PrivilegesOf(Subject subject) {
  switch (subject) {
    case Subject::kTable:
      return PrivilegesOfKind(RelationKind::kTable);
    case Subject::kColumn:
      return privilege::kSelect | privilege::kInsert | privilege::kUpdate | privilege::kReferences;
    case Subject::kSequence:
      return PrivilegesOfKind(RelationKind::kSequence);
    case Subject::kSchema:
      return PrivilegesOfKind(RelationKind::kSchema);
    case Subject::kDatabase:
      return PrivilegesOfKind(RelationKind::kDatabase);
    case Subject::kFunction:
      return privilege::kExecute;
    case Subject::kTablespace:
      return privilege::kCreate;
    case Subject::kType:
    case Subject::kLanguage:
    case Subject::kRole:
      break;
  }
  return privilege::kUsage;
}

std::string_view Trimmed(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

bool RemoveSuffix(std::string& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.resize(text.size() - suffix.size());
  return true;
}

Rights ParseWanted(std::string_view list, Subject subject) {
  const bool is_role = subject == Subject::kRole;
  Rights wanted;
  for (size_t begin = 0; begin <= list.size();) {
    const size_t end = std::min(list.find(',', begin), list.size());
    const std::string_view written = Trimmed(list.substr(begin, end - begin));
    std::string name = FoldToLower(written);
    const bool is_option = RemoveSuffix(name, " with grant option") ||
                           (is_role && RemoveSuffix(name, " with admin option"));
    const Privileges bit =
        is_role && name == "member" ? kMember : FindPrivilege(name) & PrivilegesOf(subject);
    if (bit == 0) {
      throw SqlError(SqlState::kInvalidParameterValue,
                     fmt::format("unrecognized privilege type: \"{}\"", written));
    }
    (is_option ? wanted.grantable : wanted.held) |= bit;
    begin = end + 1;
  }
  return wanted;
}

// Any word may stand in such a name, reserved or not.
ast::QualifiedName ParseRelationName(std::string_view text) {
  TokenStream in(text);
  ast::QualifiedName name;
  for (size_t parts = 1; in.At(TokenKind::kWord) || in.At(TokenKind::kQuotedName); ++parts) {
    name.database = std::exchange(name.schema, std::exchange(name.name, in.Take().text));
    if (in.At(TokenKind::kEnd)) return name;
    if (parts == 3 || !in.Accept(".")) break;
  }
  throw SqlError(SqlState::kInvalidName, "invalid name syntax");
}

// Reads the name of a role from the front of an aclitem, up to `stop`.
std::string TakeAclName(std::string_view& text, char stop) {
  std::string name;
  for (bool is_quoted = false; !text.empty() && (is_quoted || text.front() != stop);
       text.remove_prefix(1)) {
    if (is_quoted && text.starts_with("\"\"")) {
      name += '"';
      text.remove_prefix(1);
    } else if (text.front() == '"') {
      is_quoted = !is_quoted;
    } else {
      name += text.front();
    }
  }
  if (!text.empty()) text.remove_prefix(1);
  return name;
}

class CatalogPrivileges final : public PrivilegeInspector {
 public:
  explicit CatalogPrivileges(CatalogPtr catalog) : held_(std::move(catalog)), catalog_(*held_) {}

  std::string CurrentUser() override { return RoleName(catalog_, catalog_.viewpoint().role); }
  std::string SessionUser() override {
    return RoleName(catalog_, catalog_.viewpoint().session_role);
  }

  std::optional<bool> Holds(const PrivilegeQuestion& question) override;
  std::vector<std::string> DefaultAcl(char object_type, uint32_t owner) override;
  std::vector<ExplodedGrant> Explode(std::string_view item) override;

 private:
  RelationId Role(const ObjectKey& key) const;
  RelationPtr ByOid(int64_t oid) const;
  RelationPtr Class(const ObjectKey& key) const;

  Rights On(const Relation& object, RelationId role) const {
    return {HeldPrivileges(catalog_, role, object), GrantablePrivileges(catalog_, role, object)};
  }
  Rights OnBuiltIn(Privileges of_public, RelationId role) const {
    return IsSuperuser(catalog_, role) ? Rights{~Privileges{0}, ~Privileges{0}} : Rights{of_public};
  }

  std::optional<Rights> OnSubject(const PrivilegeQuestion& question, RelationId role) const;
  std::optional<Rights> OnClass(const PrivilegeQuestion& question, RelationId role) const;
  std::optional<Rights> OnContainer(RelationKind kind, const ObjectKey& key, RelationId role) const;
  std::optional<Rights> OnType(const ObjectKey& key, RelationId role) const;
  std::optional<Rights> OnFunction(const ObjectKey& key, RelationId role) const;
  Rights OnRole(RelationId other, RelationId role) const;

  CatalogPtr held_;
  const Catalog& catalog_;
};

RelationId CatalogPrivileges::Role(const ObjectKey& key) const {
  if (const auto* oid = std::get_if<int64_t>(&key)) return RelationId{static_cast<uint32_t>(*oid)};
  const auto name = std::get<std::string_view>(key);
  if (name == "public") return kPublicRole;
  if (const RelationPtr role = catalog_.FindRole(name)) return role->id;
  throw Missing(SqlState::kUndefinedObject, "role", name);
}

// The definition that has the OID, or whose part has it.
RelationPtr CatalogPrivileges::ByOid(int64_t oid) const {
  RelationPtr found = catalog_.Find(RelationId{static_cast<uint32_t>(oid)});
  if (found == nullptr) {
    const auto index = ObjectIndex::Of(catalog_);
    if (const CatalogObject* part = index->Find(static_cast<uint32_t>(oid))) found = part->relation;
  }
  return found != nullptr && catalog_.Shows(*found) ? found : nullptr;
}

RelationPtr CatalogPrivileges::Class(const ObjectKey& key) const {
  if (const auto* oid = std::get_if<int64_t>(&key)) {
    const RelationPtr found = ByOid(*oid);
    return found != nullptr && !found->schema.empty() ? found : nullptr;
  }
  const ast::QualifiedName name = ParseRelationName(std::get<std::string_view>(key));
  if (!SchemaExists(name, catalog_))
    throw Missing(SqlState::kInvalidSchemaName, "schema", name.schema);
  if (RelationPtr found = FindRelation(name, catalog_)) return found;
  throw Missing(SqlState::kUndefinedTable, "relation", Spelling(name));
}

std::optional<Rights> CatalogPrivileges::OnClass(const PrivilegeQuestion& question,
                                                 RelationId role) const {
  const RelationPtr relation = Class(question.object);
  if (relation == nullptr) return std::nullopt;
  if (question.subject == Subject::kSequence && relation->kind != RelationKind::kSequence) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("\"{}\" is not a sequence", relation->name));
  }
  if (!question.column) return On(*relation, role);
  if (const auto* number = std::get_if<int64_t>(&*question.column)) {
    if (!ColumnOfAttribute(*relation, *number)) return std::nullopt;
    return On(*relation, role);
  }
  const auto name = std::get<std::string_view>(*question.column);
  const auto is_named = [name](const auto& column) {
    return !column.hidden && column.name == name;
  };
  if (std::ranges::any_of(relation->columns, is_named)) return On(*relation, role);
  throw SqlError(
      SqlState::kUndefinedColumn,
      fmt::format("column \"{}\" of relation \"{}\" does not exist", name, relation->name));
}

std::optional<Rights> CatalogPrivileges::OnContainer(RelationKind kind, const ObjectKey& key,
                                                     RelationId role) const {
  if (const auto* oid = std::get_if<int64_t>(&key)) {
    const RelationPtr found = ByOid(*oid);
    if (found == nullptr || found->kind != kind) return std::nullopt;
    return On(*found, role);
  }
  const auto name = std::get<std::string_view>(key);
  const bool is_schema = kind == RelationKind::kSchema;
  if (const RelationPtr found = is_schema ? catalog_.Find("", name) : catalog_.FindDatabase(name))
    return On(*found, role);
  throw Missing(is_schema ? SqlState::kInvalidSchemaName : SqlState::kInvalidCatalogName,
                KindName(kind), name);
}

std::optional<Rights> CatalogPrivileges::OnType(const ObjectKey& key, RelationId role) const {
  RelationPtr declared;
  if (const auto* oid = std::get_if<int64_t>(&key)) {
    declared = ByOid(*oid);
    if (declared == nullptr && FindBuiltinType(static_cast<uint32_t>(*oid)) == nullptr)
      return std::nullopt;
  } else {
    TokenStream in(std::get<std::string_view>(key));
    Type type = ResolveType(ParseTypeName(in), BindContext{catalog_});
    in.Expect(TokenKind::kEnd);
    if (type.id == TypeId::kArray) type = ElementType(type);
    if (type.details != nullptr) declared = ByOid(DeclarationOf(type).oid);
  }
  if (declared != nullptr && declared->kind == RelationKind::kType) return On(*declared, role);
  return OnBuiltIn(privilege::kUsage, role);
}

// All may call every overload, so only the name of a signature matters.
std::optional<Rights> CatalogPrivileges::OnFunction(const ObjectKey& key, RelationId role) const {
  if (const auto* oid = std::get_if<int64_t>(&key)) {
    if (FindProcedure(static_cast<uint32_t>(*oid)) == nullptr) return std::nullopt;
  } else {
    const auto signature = std::get<std::string_view>(key);
    const ast::QualifiedName name = ParseRelationName(signature.substr(0, signature.find('(')));
    if (!MayBeBuiltIn(name) || std::ranges::count(Procedures(), name.name, &Procedure::name) == 0)
      throw Missing(SqlState::kUndefinedFunction, "function", signature);
  }
  return OnBuiltIn(privilege::kExecute, role);
}

Rights CatalogPrivileges::OnRole(RelationId other, RelationId role) const {
  Rights rights;
  if (HasRightsOf(catalog_, role, other)) rights.held |= privilege::kUsage;
  if (IsMemberOf(catalog_, role, other)) rights.held |= kMember;
  if (IsAdminOf(catalog_, role, other)) rights.grantable = privilege::kUsage | kMember;
  return rights;
}

std::optional<Rights> CatalogPrivileges::OnSubject(const PrivilegeQuestion& question,
                                                   RelationId role) const {
  switch (question.subject) {
    case Subject::kSchema:
      return OnContainer(RelationKind::kSchema, question.object, role);
    case Subject::kDatabase:
      return OnContainer(RelationKind::kDatabase, question.object, role);
    case Subject::kType:
      return OnType(question.object, role);
    case Subject::kFunction:
      return OnFunction(question.object, role);
    case Subject::kLanguage:
      return OnBuiltIn(privilege::kUsage, role);
    case Subject::kTablespace:
      return OnBuiltIn(0, role);
    case Subject::kRole:
      return OnRole(Role(question.object), role);
    case Subject::kTable:
    case Subject::kColumn:
    case Subject::kSequence:
      break;
  }
  return OnClass(question, role);
}

std::optional<bool> CatalogPrivileges::Holds(const PrivilegeQuestion& question) {
  const RelationId role = question.role ? Role(*question.role) : catalog_.viewpoint().role;
  const std::optional<Rights> rights = OnSubject(question, role);
  const Rights wanted = ParseWanted(question.privileges, question.subject);
  if (!rights) return std::nullopt;
  return (rights->held & wanted.held) != 0 || (rights->grantable & wanted.grantable) != 0;
}

std::vector<std::string> CatalogPrivileges::DefaultAcl(char object_type, uint32_t owner_oid) {
  const RelationId owner{owner_oid};
  std::vector<Grant> grants;
  if (std::string_view("rnfT").find(object_type) != std::string_view::npos) {
    grants = InitialGrantsOfClass(static_cast<uint8_t>(object_type), owner);
  } else if (object_type == 's' || object_type == 'd') {
    grants = InitialGrants(object_type == 's' ? RelationKind::kSequence : RelationKind::kDatabase,
                           owner);
  } else if (object_type == 'l') {
    grants = InitialGrants(RelationKind::kType, owner);
  } else if (object_type == 'F' || object_type == 'S') {
    grants = {{owner, owner, privilege::kUsage}};
  } else if (object_type == 't') {
    grants = {{owner, owner, privilege::kCreate}};
  } else if (object_type == 'L') {
    grants = {{owner, owner, privilege::kSelect | privilege::kUpdate}};
  } else if (object_type != 'c') {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("unrecognized object type abbreviation: {}", object_type));
  }
  std::vector<std::string> items;
  items.reserve(grants.size());
  for (const Grant& grant : grants) items.push_back(AclItemText(catalog_, grant));
  return items;
}

std::vector<ExplodedGrant> CatalogPrivileges::Explode(std::string_view item) {
  // An aclitem prints the OID of a role that does not exist.
  const auto oid_of = [this](const std::string& name) {
    uint32_t oid = 0;
    const auto parsed = std::from_chars(name.data(), name.data() + name.size(), oid);
    const bool is_number = parsed.ptr == name.data() + name.size();
    return is_number && catalog_.FindRole(name) == nullptr ? oid : OidOf(Role(name));
  };
  const uint32_t grantee = oid_of(TakeAclName(item, '='));
  const std::string letters = TakeAclName(item, '/');
  const uint32_t grantor = item.empty() ? OidOf(kFirstRole) : oid_of(TakeAclName(item, '\0'));

  std::vector<ExplodedGrant> grants;
  for (size_t bit = 0; bit < kPrivilegeLetters.size(); ++bit) {
    const size_t place = letters.find(kPrivilegeLetters[bit]);
    if (place != std::string::npos)
      grants.push_back({grantor, grantee, kPrivilegeNames[bit], letters[place + 1] == '*'});
  }
  return grants;
}

}  // namespace

std::shared_ptr<PrivilegeInspector> MakePrivilegeInspector(CatalogPtr catalog) {
  return std::make_shared<CatalogPrivileges>(std::move(catalog));
}

}  // namespace freshet
