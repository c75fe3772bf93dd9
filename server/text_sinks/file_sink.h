// The connector 'filesystem': appends rows to a directory, in new files of a line each.
//
// A file appears whole, and is named after the sink and its transaction. One that is tried again
// has the same rows, so it skips the files that are there, and each row is written once.
#pragma once

#include <memory>

#include "server/connectors/sink.h"
#include "server/files/file_access.h"

namespace freshet {

// The sink's key lists the columns that name its folders, and are left out of its lines.
// `access` outlives it.
std::unique_ptr<SinkTarget> MakeFileSink(const Relation& sink, const FileAccess& access);

}  // namespace freshet
