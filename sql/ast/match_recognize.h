// t MATCH_RECOGNIZE (...) in FROM.
#pragma once

#include "sql/ast/query.h"

namespace freshet::ast {

struct MatchRecognize {
  FromItem input;
};

}  // namespace freshet::ast
