// Reads a source's files in order on a thread of its own, and then follows what is appended.
//
// An offset counts bytes of a file's text. To stand at one is to have had every record that ends by
// then, so a file's size is always a position that can be reached, even inside a record. A record's
// own offset is that of its last byte. Quotes make it impossible to tell from the middle of a file
// where records begin, so a reader that resumes cuts what comes before again, without decoding it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "server/connectors/reaper.h"
#include "server/connectors/source.h"
#include "server/files/file_access.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

struct FileRequest {
  RelationPtr source;
  Offsets from;
  std::vector<uint32_t> columns;
};

// `access` and `budget` outlive `reaper`, which outlives the reader.
std::unique_ptr<SourceReader> OpenFileReader(FileRequest request, const FileAccess& access,
                                             MemoryBudget& budget, Reaper& reaper,
                                             std::function<void()> ready);

}  // namespace freshet
