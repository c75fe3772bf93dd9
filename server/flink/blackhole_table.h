// The connector 'blackhole', which takes any result and keeps none of it.
#pragma once

#include "server/flink/table_connector.h"

namespace freshet {

const TableConnector& BlackholeTables();

}  // namespace freshet
