// The stored table that stands in for a table of Flink's whose connector captures a database.
#pragma once

#include "server/statement/statement_context.h"

namespace freshet {

// `defined` is what the connector made of the declaration. The copy has its columns that are not
// computed, with types that take any length and precision. Without a declared key it has the
// upstream's. It still has the options of its source.
Relation DefineCapturedCopy(const Relation& defined, const StatementContext& context);

// Gives the columns of `defined`.
Plan ScanCapturedCopy(const Relation& copy, const Relation& defined, const Catalog& catalog);

// One that exists already for just such a definition, or null.
RelationPtr FindCapturedCopy(const Relation& wanted, const StatementContext& context);

// `source` is from SplitOffSource.
RelationPtr CreateCapturedCopy(Relation table, Relation source, const StatementContext& context);

// A copy for one query, which is committed apart from that query's transaction. Destroying it drops
// it, and so does a restart. A version that was taken before keeps its rows.
class PassingCopy {
 public:
  PassingCopy(Relation table, Relation source, const StatementContext& context);
  ~PassingCopy();
  PassingCopy(const PassingCopy&) = delete;
  PassingCopy& operator=(const PassingCopy&) = delete;

  const RelationPtr& table() const { return table_; }
  const RelationPtr& source() const { return source_; }

 private:
  const Services& services_;
  ClientOutput& output_;
  RelationPtr table_;
  RelationPtr source_;
};

}  // namespace freshet
