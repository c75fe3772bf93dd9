// Plans tumble, hop, cumulate and session in FROM.
#pragma once

#include "sql/binder/bind_from.h"

namespace freshet {

// `input` is the relation that `windows` names. The bounds replace its columns of their names.
BoundFrom BindTimeWindows(const ast::TimeWindows& windows, BoundFrom input, BindContext& context);

}  // namespace freshet
