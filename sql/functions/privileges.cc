// Functions on roles and privileges.

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "sql/functions/environment.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/functions/privilege_inspector.h"
#include "sql/types/record.h"

namespace freshet {
namespace {

using Subject = PrivilegeQuestion::Subject;
using Answer = std::optional<bool>;
using Cells = Scratch<CellListBuilder>;

struct Inquiry {
  std::string_view function;
  Subject subject;
};
constexpr std::array<Inquiry, 10> kInquiries = {{
    {"has_table_privilege", Subject::kTable},
    {"has_any_column_privilege", Subject::kColumn},
    {"has_sequence_privilege", Subject::kSequence},
    {"has_schema_privilege", Subject::kSchema},
    {"has_database_privilege", Subject::kDatabase},
    {"has_type_privilege", Subject::kType},
    {"has_function_privilege", Subject::kFunction},
    {"has_language_privilege", Subject::kLanguage},
    {"has_tablespace_privilege", Subject::kTablespace},
    {"pg_has_role", Subject::kRole},
}};

PrivilegeInspector& Inspector(const KernelCall& call) { return EnvironmentOf(call).privileges(); }

template <std::string (PrivilegeInspector::*kName)()>
SqlName NameOf(Arena& arena, const KernelCall& call) {
  return {arena.Copy((Inspector(call).*kName)())};
}

ObjectKey KeyOf(AnyValue value) {
  if (value.type().id == TypeId::kOid) return int64_t{value.Get<Oid>().value()};
  if (value.type().id == TypeId::kInt16) return int64_t{value.Get<int16_t>()};
  return value.Get<std::string_view>();
}

Subject SubjectOf(const KernelCall& call) {
  return std::ranges::find(kInquiries, call.function->name, &Inquiry::function)->subject;
}

Answer UserHas(AnyValue object, std::string_view privileges, const KernelCall& call) {
  return Inspector(call).Holds({SubjectOf(call), {}, KeyOf(object), {}, privileges});
}

Answer RoleHas(AnyValue role, AnyValue object, std::string_view privileges,
               const KernelCall& call) {
  return Inspector(call).Holds({SubjectOf(call), KeyOf(role), KeyOf(object), {}, privileges});
}

Answer UserHasColumn(AnyValue table, AnyValue column, std::string_view privileges,
                     const KernelCall& call) {
  return Inspector(call).Holds({Subject::kColumn, {}, KeyOf(table), KeyOf(column), privileges});
}

Answer RoleHasColumn(AnyValue role, AnyValue table, AnyValue column, std::string_view privileges,
                     const KernelCall& call) {
  return Inspector(call).Holds(
      {Subject::kColumn, KeyOf(role), KeyOf(table), KeyOf(column), privileges});
}

ArrayOf<AclItem> DefaultAcl(ByteChar type, Oid owner, Arena& arena, Cells& items,
                            const KernelCall& call) {
  const char letter = type.bytes.empty() ? '\0' : type.bytes.front();
  for (const std::string& item : Inspector(call).DefaultAcl(letter, owner.value())) items.Add(item);
  return MakeArray(items, arena);
}

SetOf<Record> Explode(ArrayOf<AclItem> acl, Arena& arena, Cells& rows, Cells& fields,
                      const KernelCall& call) {
  for (size_t i = 0; i < acl.size(); ++i) {
    const std::optional<AclItem> item = acl[i];
    if (!item)
      throw SqlError(SqlState::kNullValueNotAllowed, "ACL arrays must not contain null values");
    for (const ExplodedGrant& grant : Inspector(call).Explode(item->bytes)) {
      fields.AddValue(Oid(grant.grantor));
      fields.AddValue(Oid(grant.grantee));
      fields.AddValue(grant.privilege);
      fields.AddValue(grant.is_grantable);
      rows.AddValue(MakeRecord(fields, arena));
    }
  }
  return MakeArray(rows, arena);
}

// Each role, object and column may come by name or by number.
void RegisterInquiries(FunctionRegistry& registry) {
  using enum TypeId;
  constexpr Volatility kStable = Volatility::kStable;
  for (const auto& [name, subject] : kInquiries) {
    for (const TypeId object : {subject == Subject::kRole ? kName : kText, kOid}) {
      registry.AddAs<UserHas>(name, {object, kText}, kBool).WithVolatility(kStable);
      for (const TypeId role : {kName, kOid})
        registry.AddAs<RoleHas>(name, {role, object, kText}, kBool).WithVolatility(kStable);
    }
  }
  constexpr std::string_view kOfColumn = "has_column_privilege";
  for (const TypeId table : {kText, kOid}) {
    for (const TypeId column : {kText, kInt16}) {
      registry.AddAs<UserHasColumn>(kOfColumn, {table, column, kText}, kBool)
          .WithVolatility(kStable);
      for (const TypeId role : {kName, kOid}) {
        registry.AddAs<RoleHasColumn>(kOfColumn, {role, table, column, kText}, kBool)
            .WithVolatility(kStable);
      }
    }
  }
}

}  // namespace

void RegisterPrivilegeFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  for (const std::string_view name : {"current_user", "current_role", "user", "getpgusername"})
    registry.Add<NameOf<&PrivilegeInspector::CurrentUser>>(name, Volatility::kStable);
  registry.Add<NameOf<&PrivilegeInspector::SessionUser>>("session_user", Volatility::kStable);

  RegisterInquiries(registry);
  registry.Add<DefaultAcl>("acldefault", Volatility::kStable);
  const Type row = RecordType(
      {{"grantor", kOid}, {"grantee", kOid}, {"privilege_type", kText}, {"is_grantable", kBool}});
  registry.AddAs<Explode>("aclexplode", {ArrayType(kAclItem)}, ArrayType(row))
      .WithVolatility(Volatility::kStable);
}

}  // namespace freshet
