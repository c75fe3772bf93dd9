// Binds SELECT ... AS OF and SUBSCRIBE.
#pragma once

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

BoundQuery BindTimedQuery(const ast::TimedQuery& timed, BindContext& context);

}  // namespace freshet
