// Runs the code of DO within the session's transaction.
#pragma once

#include "server/session/session.h"

namespace freshet {

StatementResult RunDo(const ast::Do& code, Session& session);

}  // namespace freshet
