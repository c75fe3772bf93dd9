// What regclass and its kin ask of the catalog: the OID for a name, and the name for an OID.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sql/types/type.h"

namespace freshet {

// `kind` is one of the reg types.
class ObjectNames {
 public:
  virtual ~ObjectNames() = default;

  // `text` is as SQL spells it, and is looked up on the search path: s."T", integer[], abs(int).
  // Digits and "-" never come here. Throws PostgreSQL's error if there is no such object, which
  // to_regclass and the like turn into NULL.
  virtual uint32_t OidOf(TypeId kind, std::string_view text) = 0;

  // Quoted as needed, and qualified unless the search path finds it. None if no object has the OID.
  virtual std::optional<std::string> NameOf(TypeId kind, uint32_t oid) = 0;
};

}  // namespace freshet
