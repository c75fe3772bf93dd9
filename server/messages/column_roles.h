// Sorts the columns of a source or a table by where their values come from.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/messages/encoding_options.h"
#include "sql/catalog/relation.h"
#include "wire/formats/decoding.h"

namespace freshet {

// What one decoder is asked for.
struct FieldChoice {
  void Add(const MessageField& field, uint32_t column, bool is_wanted);

  std::vector<MessageField> fields;
  std::vector<uint32_t> wanted;   // Of `fields`.
  std::vector<uint32_t> columns;  // Of the relation, one for each of `wanted`.
};

// All numbers are those of the relation's columns. Only what is needed for `wanted` is listed.
struct ColumnRoles {
  // Throws SqlError for a primary key that the format cannot fill.
  ColumnRoles(const Relation& source, std::span<const uint32_t> wanted,
              const std::optional<RecordMapping>& mapping = {});

  FieldChoice value;  // Of a ksqlDB source, only `columns`: all that are not generated.
  FieldChoice key;    // With FORMAT UPSERT, or a mapping.
  std::vector<uint32_t> of_change;  // Those that say what a change does, or where it is from.
  std::vector<uint32_t> included;
  std::vector<uint32_t> generated;

  std::vector<bool> is_key;  // By column.
};

// A column of the primary key is NOT NULL, whatever it says.
MessageField FieldOfColumn(const Relation& source, uint32_t column);

}  // namespace freshet
