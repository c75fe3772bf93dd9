// ksqlDB's REST API.
#pragma once

#include "server/api/route.h"
#include "server/transaction/services.h"

namespace freshet {

HttpRoutes KsqlRoutes(const Services& services);  // `services` outlive them.

}  // namespace freshet
