// Where a database sink writes and what, from its definition.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "server/connectors/options.h"
#include "sql/catalog/relation.h"

namespace freshet {

struct SinkColumn {
  std::string name;
  Type type;
  bool is_key = false;
};

struct TableSettings {
  explicit TableSettings(const Relation& sink);  // Checks the options.

  bool upserts() const { return !key.empty(); }

  bool is_postgres = true;
  Options connection;  // As CREATE CONNECTION spells them.
  std::string schema;  // In MySQL, the database.
  std::string table;
  size_t statement_rows = SIZE_MAX;
  std::chrono::seconds patience{300};  // For one statement.

  std::string sink_name;
  std::string token;
  std::vector<SinkColumn> columns;
  std::vector<uint32_t> key;  // None for a sink that appends.
};

}  // namespace freshet
