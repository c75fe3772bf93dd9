// What functions ask of the catalog, as the statement's session sees it.
#pragma once

#include "sql/functions/object_names.h"

namespace freshet {

class CatalogInspector : public ObjectNames {};

}  // namespace freshet
