// Converts Avro's arrays, maps, records and wide unions to SQL's arrays, maps and STRUCTs.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sql/types/array.h"
#include "sql/types/sql_error.h"
#include "wire/avro/avro_column.h"
#include "wire/avro/avro_program.h"

namespace freshet {

// A value that does not fit, somewhere inside that of a column. The message is the cause.
struct AvroPartMisfit : SqlError {
  AvroPartMisfit(SqlError cause, const AvroValue& part, Type part_type)
      : SqlError(std::move(cause)), value(part), type(part_type) {}

  AvroValue value;
  Type type;
  std::string path;  // From the column, as in .items[2].price
};

// Of a STRUCT's fields, the one that is named after a union's branch: in full, or else in short.
std::optional<size_t> FieldOfAvroBranch(Type record, const AvroNode& branch);

class AvroNested {
 public:
  AvroNested(Type type, std::optional<TimestampUnit> unit, const AvroNode* original);

  // Throws SqlError or AvroPartMisfit.
  std::string_view Convert(const AvroValue& value, Arena& arena);

  void ForgetSchemas();

 private:
  // How the values of one node become the STRUCT.
  struct Reading {
    std::optional<size_t> branch_field;
    std::optional<AvroProgram> program;  // For a record.
    bool has_own_name = false;           // The record has a field that is named as it is.
  };

  void AddElements(const AvroValue& array, size_t level);
  void AddEntries(const AvroValue& map);
  void AddFields(const AvroValue& value);
  const Reading& ReadingOf(const AvroNode& node);
  void AddPart(size_t kind, const AvroValue& value);

  Type type_;
  std::vector<AvroColumn> parts_;  // One for each of the type's PartTypeCount.
  std::vector<AvroTarget> targets_;
  std::map<const AvroNode*, Reading> readings_;
  bool takes_subarrays_ = false;  // An array in an array is then a further dimension.

  // Kept only to reuse their memory.
  CellListBuilder cells_;
  std::vector<ArrayDimension> dimensions_;
  std::vector<AvroValue> slots_;
};

}  // namespace freshet
