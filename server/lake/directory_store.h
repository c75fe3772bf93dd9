// A table's files in a directory that --allow-files allows.
#pragma once

#include <memory>
#include <string>

#include "server/files/file_access.h"
#include "server/lake/object_store.h"

namespace freshet {

// `access` outlives it. The first file that is put creates the directory.
std::unique_ptr<ObjectStore> OpenDirectoryStore(const FileAccess& access, std::string directory);

}  // namespace freshet
