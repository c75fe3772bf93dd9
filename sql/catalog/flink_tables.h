// A table of Flink's is a source without a feed: its options are as they were written, and its
// primary key is `feed.key`. It is never read. Each reader gets a source of its own in its place.
#pragma once

#include "sql/catalog/catalog.h"

namespace freshet {

inline bool IsFlinkTable(const Relation& relation) {
  return relation.kind == RelationKind::kSource && relation.feed.kind == FeedKind::kNone;
}

// A sink of an INSERT, a source that was made for a reader, or the schema that holds these.
inline bool IsPartOfJob(const Relation& relation) { return !relation.feed.job_id.empty(); }

bool ReadsFlinkTables(const Plan& plan, const Catalog& catalog);

bool HintsAtSecret(const Plan& plan);  // Whether a scan's hint has an option that is secret.

// Whoever chooses where a table leads can be sent its passwords. Throws 42501.
void RequireRightToRedirect(const Relation& declared, const Catalog& catalog);

}  // namespace freshet
