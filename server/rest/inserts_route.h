// POST /inserts-stream: writes the rows of a request as they arrive, and answers each.
#pragma once

#include "server/api/route.h"

namespace freshet {

HttpRoute InsertsRoute();

}  // namespace freshet
