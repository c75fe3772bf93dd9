// What a statement can tell a job besides its plan. The marks are kept in `feed.found`, so they are
// as durable as the definition.
#pragma once

#include <optional>

#include "sql/catalog/relation.h"

namespace freshet {

// Of a sink, from the commit of a ReplaceRelation on. A paused job keeps its cursors and its state,
// and FLUSH passes over it.
void SetPaused(bool is_paused, Relation& sink);
bool IsPaused(const Relation& sink);

// Of a sink that is yet to start. Its job writes nothing until it has read each source that has
// such a mark to exactly these offsets. A partition that is not listed stands at 0.
void SetCutOver(Relation& sink, RelationId source, const Offsets& offsets);
std::optional<Offsets> CutOverOf(const Relation& sink, RelationId source);

// The sink of an INSERT or of ksqlDB's query. Its statement does not wait for it to catch up, it
// stands still while its target is far behind, and FLUSH follows what it writes to those who read
// that.
bool RunsInBackground(const Relation& job);

}  // namespace freshet
