// Converts a JSON array to an array, and an object to a record or a map. Their parts are converted
// as the values of columns are.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sql/types/array.h"
#include "sql/types/json.h"
#include "sql/types/sql_error.h"
#include "wire/formats/field_names.h"
#include "wire/formats/json_column.h"

namespace freshet {

// A value that does not fit, somewhere inside that of a column. The message is the cause.
struct PartMisfit : SqlError {
  PartMisfit(SqlError cause, std::string_view written, Type part_type)
      : SqlError(std::move(cause)), value(written), type(part_type) {}

  std::string_view value;  // Points into the message.
  Type type;
  std::string path;  // From the column, as in .items[2].price
};

// No bytes at all, as of a missing field, are null.
JsonValue ScanValid(Json json);

// A part is converted in a builder of its own, which is emptied first, and then copied. If the
// builder has no row, the part is NULL.
void EmptyPartBuilder(ColumnBuilder& builder);
void AddOnlyRow(ColumnBuilder& builder, CellListBuilder& cells);

class JsonNested {
 public:
  JsonNested(Type type, std::optional<TimestampUnit> unit, std::optional<JavaStyle> java);

  // The result points into `arena`. Throws PartMisfit, or SqlError if the value as a whole is
  // wrong.
  std::string_view Convert(Json value, Arena& arena);

  // The first part of the last value that did not fit, and is NULL in it. Its path is not known.
  const PartMisfit* forgiven() const { return forgiven_ ? &*forgiven_ : nullptr; }

 private:
  std::string_view ConvertArray(Json value, Arena& arena);
  std::string_view ConvertRecord(Json value, Arena& arena);
  std::string_view ConvertMap(Json value, Arena& arena);
  void AddElements(Json array, size_t level);
  bool IsSubarray(Json value) const;
  void AddPart(size_t kind, Json value);

  Type type_;
  std::optional<JavaStyle> java_;
  std::optional<PartMisfit> forgiven_;
  std::vector<JsonColumn> parts_;  // One for each of the type's PartTypeCount.
  FieldNames names_;

  // Kept only to reuse their memory.
  CellListBuilder cells_;
  std::vector<ArrayDimension> dimensions_;
  std::vector<Json> fields_;
  std::vector<bool> has_exact_;
};

}  // namespace freshet
