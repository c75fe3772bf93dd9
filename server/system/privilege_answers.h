// Answers the functions on privileges from a catalog, as the role of its viewpoint.
#pragma once

#include <memory>

#include "sql/catalog/catalog.h"
#include "sql/functions/privilege_inspector.h"

namespace freshet {

std::shared_ptr<PrivilegeInspector> MakePrivilegeInspector(CatalogPtr catalog);

}  // namespace freshet
