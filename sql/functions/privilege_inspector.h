// What has_table_privilege, current_user and their kin ask about roles and grants.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace freshet {

// An object by its name, or by its OID or number.
using ObjectKey = std::variant<std::string_view, int64_t>;

struct PrivilegeQuestion {
  enum class Subject : uint8_t {
    kTable,
    kColumn,  // Without a `column`, any one.
    kSequence,
    kSchema,
    kDatabase,
    kType,
    kFunction,
    kLanguage,
    kTablespace,
    kRole,
  };

  Subject subject = Subject::kTable;
  std::optional<ObjectKey> role;  // None for the current user.
  ObjectKey object;
  std::optional<ObjectKey> column;
  std::string_view privileges;  // With commas between them. Any one will do.
};

// One privilege of an aclitem.
struct ExplodedGrant {
  uint32_t grantor = 0;
  uint32_t grantee = 0;
  std::string_view privilege;
  bool is_grantable = false;
};

class PrivilegeInspector {
 public:
  virtual ~PrivilegeInspector() = default;

  virtual std::string CurrentUser() = 0;
  virtual std::string SessionUser() = 0;

  // Nothing if no object has the OID. An unknown name throws.
  virtual std::optional<bool> Holds(const PrivilegeQuestion& question) = 0;

  // These give and take aclitems as they print.
  virtual std::vector<std::string> DefaultAcl(char object_type, uint32_t owner) = 0;
  virtual std::vector<ExplodedGrant> Explode(std::string_view item) = 0;
};

}  // namespace freshet
