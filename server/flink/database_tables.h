// The connectors that lead to a database: 'jdbc' writes a table, and the other two capture one.
#pragma once

#include "server/flink/table_connector.h"

namespace freshet {

const TableConnector& JdbcTables();

// In the source that these define, a METADATA column is `generated` from a constant.
const TableConnector& PostgresCdcTables();
const TableConnector& MysqlCdcTables();

}  // namespace freshet
