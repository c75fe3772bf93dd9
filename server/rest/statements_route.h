// POST /ksql: runs statements in order, each in a transaction of its own.
#pragma once

#include "server/api/route.h"
#include "server/transaction/services.h"

namespace freshet {

HttpRoute StatementsRoute(const Services& services);  // `services` outlive it.

}  // namespace freshet
