// Runs the code of DO within the session's transaction.
#pragma once

#include "server/session/session.h"

namespace freshet {

StatementResult RunDo(const ast::Execute& code, Session& session);

}  // namespace freshet
