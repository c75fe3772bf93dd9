#include "server/changes/logged_changes.h"

#include "sql/dataflow/change_log.h"
#include "sql/dataflow/key_index.h"
#include "sql/dataflow/stored_rows.h"
#include "sql/types/encoding.h"

namespace freshet {

LoggedChanges::LoggedChanges(const storage::KeyspaceView& log, Epoch after)
    : LoggedChanges(log.ScanFrom(LogPosition{after + 1, 0}.Key())) {}

Epoch LoggedChanges::epoch() const { return LogPosition::FromKey(cursor_.key()).epoch; }

Batch LoggedChanges::Read(const Layout& layout, std::span<const uint32_t> columns) const {
  const size_t width = ChunkWidth(cursor_.value());
  const LogShape shape(layout);
  if (width >= shape.types.size())
    return DecodeChunk(cursor_.value(), shape.types, shape.PlacesOf(columns));
  Batch changes = DecodeChunk(cursor_.value(), std::span(shape.types).first(width),
                              shape.PlacesOf(AllRows(width - shape.stamps)));
  WidenRows(layout, changes);
  return changes.Select(columns);
}

}  // namespace freshet
