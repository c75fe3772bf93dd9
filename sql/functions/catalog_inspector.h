// What the catalog functions ask about the objects that a statement sees. Each answers from an
// index, since clients call them for every row of a catalog.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/functions/object_names.h"
#include "sql/types/encoding.h"

namespace freshet {

// An optional is empty where SQL gives NULL, as for an OID that stands for no such object.
class CatalogInspector : public ObjectNames {
 public:
  using Text = std::optional<std::string>;

  enum class FunctionPart : uint8_t { kArguments, kResult, kDefinition };
  enum class Stored : uint8_t { kRows, kIndexes, kBoth };

  virtual std::string FormatType(uint32_t oid, std::optional<int32_t> modifier) = 0;
  virtual std::string_view ExpressionText(std::string_view node_tree, bool pretty) = 0;
  virtual Text ConstraintText(uint32_t oid, bool pretty) = 0;
  virtual Text IndexText(uint32_t oid, int32_t column, bool pretty) = 0;  // Column 0 is the whole.
  virtual Text ViewText(uint32_t oid) = 0;
  virtual Text RuleText(uint32_t oid) = 0;
  virtual Text FunctionText(uint32_t oid, FunctionPart part) = 0;

  virtual std::optional<SortOrder> IndexOrder(uint32_t oid, int32_t column) = 0;
  virtual Text SerialSequence(std::string_view table, std::string_view column) = 0;

  // `catalog` is the relation that lists the object, such as pg_class; empty for any that belongs
  // to one database. No comment is empty text.
  virtual std::string_view Comment(uint32_t oid, std::string_view catalog) = 0;
  virtual std::string_view ColumnComment(uint32_t oid, int32_t column) = 0;

  // `kind` is the reg type of such objects.
  virtual std::optional<bool> IsVisible(TypeId kind, uint32_t oid) = 0;
  virtual std::optional<bool> IsUserTable(uint32_t oid) = 0;
  virtual std::string RoleName(uint32_t oid) = 0;

  virtual std::optional<int64_t> RelationBytes(uint32_t oid, Stored stored) = 0;
  virtual std::optional<int64_t> DatabaseBytes(uint32_t oid) = 0;
  virtual int64_t ServerBytes() = 0;                        // Of all databases.
  virtual uint32_t DatabaseOid(std::string_view name) = 0;  // Throws if there is none.

  virtual std::string CurrentDatabase() = 0;
  virtual std::vector<std::string_view> CurrentSchemas(bool with_implied) = 0;  // Those that exist.
  virtual uint32_t TemporarySchema() = 0;                                       // Or 0.
};

}  // namespace freshet
