// What the options of a Flink table mean in terms of Freshet's own sources and sinks.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sql/catalog/relation.h"

namespace freshet {

// A table as it was declared, with any OPTIONS hint applied.
struct FlinkTable {
  std::string name;
  std::vector<ColumnDefinition> columns;  // Computed ones are `generated`, and METADATA `included`.
  std::vector<uint32_t> primary_key;
  std::map<std::string, std::string> options;
  std::vector<std::string> partitioned_by;
  std::string time_zone;  // The local one, for a METADATA column without a zone. Empty for UTC.
};

// One value of the option 'connector'. An option that it does not know is an error, and one that
// only tunes Flink adds a notice.
class TableConnector {
 public:
  virtual ~TableConnector() = default;

  // What METADATA FROM 'key' fills. Throws if there is no such key.
  virtual Inclusion Metadata(const std::string& key) const = 0;

  // Checks what can be checked without knowing whether the table will be read or written.
  virtual void Check(const FlinkTable& table, std::vector<std::string>& notices) const = 0;

  // `source` has the table's columns, and gets its feed and options. A source of changes also gets
  // a last, hidden column of kDeleted, and the primary key as `layout.key`.
  virtual void DefineSource(const FlinkTable& table, Relation& source) const = 0;

  // `sink` has the columns that are written, in the table's order, and gets its feed and options.
  // With SinkMode::kAppend it takes no result that changes.
  virtual void DefineSink(const FlinkTable& table, Relation& sink) const = 0;
};

}  // namespace freshet
