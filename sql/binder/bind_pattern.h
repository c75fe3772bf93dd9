// Plans a MATCH_RECOGNIZE: a Pattern node, and its measures as a projection of that.
#pragma once

#include "sql/ast/match_recognize.h"
#include "sql/binder/bind_from.h"

namespace freshet {

BoundFrom BindMatchRecognize(const ast::MatchRecognize& match, BoundFrom input, size_t position,
                             BindContext& context);

}  // namespace freshet
