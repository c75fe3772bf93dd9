// The connectors that need no other server.
#pragma once

#include "server/flink/table_connector.h"

namespace freshet {

const TableConnector& BlackholeTables();
const TableConnector& DatagenTables();
const TableConnector& FilesystemTables();
const TableConnector& PrintTables();

}  // namespace freshet
