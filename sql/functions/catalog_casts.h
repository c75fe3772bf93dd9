// The casts to and from the types of oid.h and inet.h that differ from a conversion through text.
#pragma once

#include <optional>

#include "sql/functions/casts.h"

namespace freshet {

struct CatalogCast {
  CastContext context;
  bool can_fail;
  Kernel kernel;  // Null where the values stay as they are.
};

// Between two different types. One to a reg type leaves the look-up to reg_casts.h.
std::optional<CatalogCast> FindCatalogCast(TypeId from, TypeId to);

}  // namespace freshet
