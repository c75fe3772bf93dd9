// The connectors 'kafka' and 'upsert-kafka'.
#pragma once

#include "server/flink/table_connector.h"

namespace freshet {

const TableConnector& KafkaTables();
const TableConnector& UpsertKafkaTables();

}  // namespace freshet
