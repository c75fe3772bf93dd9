// Which columns of a stream, a table or a query are in its records' keys or values, and how.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/messages/ksql_formats.h"
#include "wire/formats/decoding.h"
#include "wire/formats/registered_schema.h"

namespace freshet {

struct KsqlPayload {
  // `hidden_columns` is how many the relation has.
  KsqlPayload(const KsqlDefinition& definition, RecordPart which, uint32_t hidden_columns = 0);

  Type type() const;  // Its one column's if that is bare, and otherwise a STRUCT of them all.

  // Avro cannot tell a bare STRUCT from a record of columns, so its fields then stand in.
  bool is_spread() const;
  std::vector<MessageField> SpreadFields() const;

  // What ksqlDB registers for it. Throws SqlError if there can be no such schema.
  RegisteredSchema OwnSchema() const;

  RecordPart part;
  TopicFormat format;
  bool is_wrapped;
  std::string object_name;
  std::vector<MessageField> fields;  // Named as ksqlDB spells them.
  std::vector<uint32_t> columns;     // Of the relation, one for each field.
};

// Of the window that ends each key.
size_t WindowBytes(KeyWindow window);

}  // namespace freshet
