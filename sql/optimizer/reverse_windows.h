// A view can resume a frame that starts with its partition, but not one that ends with it.
#pragma once

#include "sql/plan/plan.h"

namespace freshet {

// For a view: reverses the order and the frames of each Window whose frames all run to the end.
Plan ReverseWindows(Plan plan);

}  // namespace freshet
