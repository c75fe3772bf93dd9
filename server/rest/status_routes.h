// GET /info and /healthcheck.
#pragma once

#include <vector>

#include "server/api/route.h"
#include "server/transaction/services.h"

namespace freshet {

std::vector<HttpRoute> StatusRoutes(const Services& services);  // `services` outlive them.

}  // namespace freshet
