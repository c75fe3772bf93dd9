// Leads from the name of an object to its OID and back, as one session's search path has it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/system/object_index.h"
#include "server/system/procedures.h"
#include "sql/ast/name.h"
#include "sql/catalog/catalog.h"
#include "sql/types/sql_error.h"

namespace freshet {

// As in: function "f" does not exist.
SqlError Missing(SqlState state, std::string_view noun, std::string_view name);

// Used by one thread at a time. `kind` is a reg type, as in sql/functions/object_names.h.
class CatalogNames {
 public:
  explicit CatalogNames(CatalogPtr catalog) : catalog_(std::move(catalog)) {}

  // Null too for an object of another database.
  const CatalogObject* Find(uint32_t oid);

  uint32_t OidOf(TypeId kind, std::string_view text);
  std::optional<std::string> NameOf(TypeId kind, uint32_t oid);
  std::optional<bool> IsVisible(TypeId kind, uint32_t oid);

  std::string FormatType(uint32_t oid, std::optional<int32_t> modifier);
  std::string FormatParameters(const Procedure& procedure, std::string_view separator);

 private:
  using Place = std::pair<std::string_view, std::string_view>;  // A schema and a name.

  std::optional<Place> PlaceOfClass(uint32_t oid);
  const CatalogObject* FindType(uint32_t oid);

  std::vector<std::string_view> SchemasFor(const ast::QualifiedName& name) const;
  uint32_t FindKeyIndex(Place place);
  uint32_t ClassOid(const ast::QualifiedName& name);
  uint32_t TypeOidOf(const ast::TypeName& type);
  uint32_t ProcedureOid(std::string_view text);

  CatalogPtr catalog_;
  std::shared_ptr<const ObjectIndex> objects_;            // These two are made
  std::optional<std::map<Place, uint32_t>> key_indexes_;  // when first needed.
};

// Whether pg_class lists what `object` stands for, and whether pg_type does.
bool IsClass(const CatalogObject& object);
bool IsType(const CatalogObject& object);

}  // namespace freshet
