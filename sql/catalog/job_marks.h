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

// Of a sink that is yet to start. Its job reads each source that has such a mark from the oldest
// record, and writes nothing until it has read all of them to exactly these offsets. A partition
// that is not listed stands at 0.
void SetCutOver(Relation& sink, RelationId source, const Offsets& offsets);
std::optional<Offsets> CutOverOf(const Relation& sink, RelationId source);

// Gives the replacement of a job the marks above, which say where that stands.
void KeepJobMarks(const Relation& before, Relation& after);

}  // namespace freshet
