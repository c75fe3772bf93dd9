// A table of Flink's is a source without a feed: its options are as they were written, and its
// primary key is `feed.key`. It is never read. Each reader gets a source of its own in its place.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/catalog/catalog.h"

namespace freshet {

inline bool IsFlinkTable(const Relation& relation) {
  return relation.kind == RelationKind::kSource && relation.feed.kind == FeedKind::kNone;
}

// A sink of an INSERT, a source that was made for a reader, or the schema that holds these.
inline bool IsPartOfJob(const Relation& relation) { return !relation.feed.job_id.empty(); }

// Its `feed.found` has the text of the watermark's expression, and by their columns' names those of
// computed columns and the keys of metadata. The columns of PARTITIONED BY are numbered from 0.
inline constexpr const char* kWatermarkText = "watermark";
inline std::string ColumnTextKey(const std::string& column) { return "column." + column; }
inline std::string PartitionKey(size_t number) { return "partition." + std::to_string(number); }

std::vector<std::string> PartitionedBy(const Relation& declared);

// What makes a column computed or metadata, as in "AS n * 2". Empty for any other.
std::string FlinkColumnClause(const ColumnDefinition& column, const Relation& declared);

std::string FlinkCreateStatement(const Relation& declared);  // With its secrets redacted.

std::string QuoteFlinkName(std::string_view name);

bool ReadsFlinkTables(const Plan& plan, const Catalog& catalog);

bool HintsAtSecret(const Plan& plan);  // Whether a scan's hint has an option that is secret.

// Whoever chooses where a table leads can be sent its passwords. Throws 42501.
void RequireRightToRedirect(const Relation& declared, const Catalog& catalog);

}  // namespace freshet
