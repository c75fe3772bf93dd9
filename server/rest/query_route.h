// POST /query, /query-stream and /close-query: a push query, a pull query or a PRINT.
#pragma once

#include <vector>

#include "server/api/route.h"
#include "server/transaction/services.h"

namespace freshet {

std::vector<HttpRoute> QueryRoutes(const Services& services);  // `services` outlive them.

}  // namespace freshet
