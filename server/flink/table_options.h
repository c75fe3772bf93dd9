// What the connectors of Flink's tables share in checking their options.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "server/flink/table_connector.h"
#include "sql/types/sql_error.h"

namespace freshet {

// Whether it is among `names`, of which one that ends in a dot stands for all that begin so.
bool IsListed(std::string_view name, std::initializer_list<std::string_view> names);

std::string OnlyTunesFlink(std::string_view option);  // The text of a notice.

// Adds a notice for each option that is listed in `tuning`, and throws for any other that is not
// 'connector' or `known`.
void CheckTableOptions(const FlinkTable& table, std::vector<std::string> known,
                       std::initializer_list<std::string_view> tuning,
                       std::vector<std::string>& notices);

// Throws 0A000 if the option is given with any other value.
void RequireOnlyValue(const FlinkTable& table, const std::string& name, std::string_view value);

// Makes `source` one of changes, as TableConnector::DefineSource describes.
void AddDeletedColumn(const FlinkTable& table, Relation& source);

SqlError NoSuchMetadata(std::string_view connector, std::string_view key);

// `action` is "read from" or "insert into".
SqlError WrongDirection(const FlinkTable& table, std::string_view action);

}  // namespace freshet
