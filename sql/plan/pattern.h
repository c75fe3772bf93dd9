// The pattern, conditions and measures of a MATCH_RECOGNIZE.
#pragma once

namespace freshet {

struct PatternProgram {};

}  // namespace freshet
