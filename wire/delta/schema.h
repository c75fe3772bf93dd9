// A table's columns as its log writes them, and the rules of a table that a writer must keep.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "wire/delta/table_state.h"
#include "wire/parquet/field.h"

namespace freshet::delta {

std::string TypeText(const parquet::Field& field);  // For messages: "array<decimal(9,2)>".

// Throws for names that a table cannot have.
std::string SchemaJson(std::span<const parquet::Field> columns);

// The least that these columns need.
Protocol ProtocolFor(std::span<const parquet::Field> columns);

// Throws 0A000 if appending plain files could break a rule of the table.
std::vector<parquet::Field> AppendableColumns(const Protocol& protocol, const Metadata& metadata);

std::string Quoted(std::string_view text);  // As a JSON string.

}  // namespace freshet::delta
