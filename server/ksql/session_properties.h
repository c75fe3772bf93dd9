// ksqlDB's properties and variables, as a session holds them.
#pragma once

#include "server/settings/settings.h"
#include "sql/ksql/properties.h"

namespace freshet {

KsqlProperties KsqlPropertiesOf(const Settings& settings);

}  // namespace freshet
