// INSERT ... VALUES and DELETE, which write records to a topic, and UPDATE, which is refused. They
// belong to no transaction, and return once the views have what they wrote.
#pragma once

#include <cstdint>
#include <vector>

#include "server/ksql/commands.h"
#include "sql/catalog/ksql.h"

namespace freshet {

// Writes records that a client gives. They have the columns of a sink (sql/catalog/ksql.h).
class RecordInserter {
 public:
  // Throws unless the role may insert into `target`. `context` outlives it.
  RecordInserter(const ast::Name& target, const StatementContext& context);

  const KsqlObject& target() const { return target_; }
  const std::vector<Type>& types() const { return sink_.layout.types; }
  uint32_t PlaceOf(const ast::Name& column) const;  // Throws unless it can be inserted.

  void Check(const Batch& record) const;     // Of one.
  void Produce(const Batch& records) const;  // As ProduceKsqlRecords.
  void AwaitViews() const;

 private:
  const StatementContext& context_;
  KsqlObject target_;
  KsqlPlaces places_;
  Relation sink_;
};

KsqlStatus RunKsqlInsertValues(const ast::KsqlInsertValues& insert,
                               const StatementContext& context);
KsqlStatus RunKsqlDelete(const ast::KsqlDelete& deletion, const StatementContext& context);
[[noreturn]] void RefuseKsqlUpdate(const ast::KsqlUpdate& update, const Catalog& catalog);

}  // namespace freshet
