#include "sql/binder/binder.h"

#include <utility>

#include "sql/ast/timed_query.h"
#include "sql/binder/assign_owners.h"
#include "sql/binder/bind_alter.h"
#include "sql/binder/bind_ddl.h"
#include "sql/binder/bind_describing.h"
#include "sql/binder/bind_dml.h"
#include "sql/binder/bind_feed.h"
#include "sql/binder/bind_foreign_key.h"
#include "sql/binder/bind_index.h"
#include "sql/binder/bind_options.h"
#include "sql/binder/bind_query.h"
#include "sql/binder/bind_timed_query.h"
#include "sql/binder/bind_transfer.h"
#include "sql/parser/errors.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

BoundExplain BindExplain(const ast::Statement& subject, BindContext& context) {
  if (const auto* query = std::get_if<ast::Query>(&subject.node)) {
    context.answers_once = true;
    return {BindQuery(*query, context)};
  }
  const auto* view = std::get_if<ast::CreateView>(&subject.node);
  if (view != nullptr && view->materialized) return {BindCreate(*view, context)};
  if (const auto* sink = std::get_if<ast::CreateSink>(&subject.node)) {
    return {BindCreate(*sink, context)};
  }
  throw NotSupported("EXPLAIN of this statement", subject.position)
      .WithHint("EXPLAIN takes a query, a materialized view or a sink.");
}

struct StatementBinder {
  BoundStatement operator()(const ast::Query& query) const {
    context.answers_once = true;
    return BindQuery(query, context);
  }
  BoundStatement operator()(const ast::TimedQueryPtr& timed) const {
    context.answers_once = !timed->subscribe;
    return BindTimedQuery(*timed, context);
  }
  BoundStatement operator()(const ast::Insert& insert) const { return BindInsert(insert, context); }
  BoundStatement operator()(const ast::Update& update) const { return BindUpdate(update, context); }
  BoundStatement operator()(const ast::Delete& deletion) const {
    return BindDelete(deletion, context);
  }
  BoundStatement operator()(const ast::Copy& copy) const {
    if (copy.is_from) return BindCopyFrom(copy, context);
    if (!copy.query) return BindCopyOfTable(copy, context);
    BoundStatement bound = std::visit(*this, copy.query->node);
    CheckCopiedStatement(bound);
    return bound;
  }
  BoundStatement operator()(const ast::DeclareCursor& cursor) const {
    return std::visit(*this, cursor.query->node);
  }
  BoundStatement operator()(const ast::PortalCommand& /*command*/) const {
    FRESHET_FAIL("a command on portals was bound");
  }
  BoundStatement operator()(const ast::CreateTable& table) const {
    return BindCreate(table, context);
  }
  BoundStatement operator()(const ast::Truncate& truncate) const {
    return BindTruncate(truncate, context.catalog);
  }
  BoundStatement operator()(const ast::CreateTableAs& table) const {
    return BindCreate(table, context);
  }
  BoundStatement operator()(const ast::CreateIndex& index) const {
    return BindCreate(index, context);
  }
  BoundStatement operator()(const ast::CreateType& type) const { return BindCreate(type, context); }
  BoundStatement operator()(const ast::CreateSchema& schema) const {
    return BindCreate(schema, context.catalog);
  }
  BoundStatement operator()(const ast::CreateSequence& sequence) const {
    return BindCreate(sequence, context);
  }
  BoundStatement operator()(const ast::SetConstraints& set) const {
    return BindSetConstraints(set, context.catalog);
  }
  BoundStatement operator()(const ast::Alter& alter) const { return BindAlter(alter, context); }
  BoundStatement operator()(const ast::CreateSource& source) const {
    return BindCreate(source, context);
  }
  BoundStatement operator()(const ast::CreateSecret& secret) const {
    return BindCreate(secret, context);
  }
  BoundStatement operator()(const ast::CreateConnection& connection) const {
    return BindCreate(connection, context);
  }
  BoundStatement operator()(const ast::CreateView& view) const { return BindCreate(view, context); }
  BoundStatement operator()(const ast::CreateSink& sink) const { return BindCreate(sink, context); }
  BoundStatement operator()(const ast::Drop& drop) const { return BindDrop(drop, context.catalog); }
  BoundStatement operator()(const ast::Comment& comment) const {
    return BindComment(comment, context.catalog);
  }
  BoundStatement operator()(const ast::ShowCatalog& show) const {
    return BindShow(show, context.catalog);
  }
  BoundStatement operator()(const ast::Explain& explain) const {
    return BindExplain(*explain.statement, context);
  }
  BoundStatement operator()(const ast::ExplainRelation& explain) const {
    return BoundExplain{ResolveRelationOfKind(explain.name, explain.kind, context.catalog)};
  }
  BoundStatement operator()(const ast::AccessPtr& access) const { return BoundAccess{access}; }
  BoundStatement operator()(const ast::FlinkPtr& flink) const { return BoundFlink{flink}; }
  BoundStatement operator()(const ast::KsqlPtr& ksql) const { return BoundKsql{ksql}; }
  BoundStatement operator()(const ast::Command& command) const { return command; }

  BindContext& context;
};

BoundStatement BindStatement(const ast::Statement& statement, BindContext& context,
                             RelationUses* uses) {
  BoundStatement bound = std::visit(StatementBinder{context}, statement.node);
  AssignOwners(bound, context.catalog);
  if (uses != nullptr) *uses = {context.relations_read, context.columns_read_from};
  return bound;
}

}  // namespace

BoundStatement Bind(const ast::Statement& statement, const Catalog& catalog, RelationUses* uses,
                    const Dialect* dialect) {
  BindContext context{.catalog = catalog, .dialect = dialect};
  return BindStatement(statement, context, uses);
}

BoundStatement Bind(const ast::Statement& statement, const Catalog& catalog,
                    std::vector<Type>& parameter_types, RelationUses* uses,
                    const Dialect* dialect) {
  BindContext context{
      .catalog = catalog, .parameters = Parameters(parameter_types), .dialect = dialect};
  BoundStatement bound = BindStatement(statement, context, uses);
  parameter_types = context.parameters.FinalTypes();
  if (context.parameters.has_unsettled_uses())
    return Bind(statement, catalog, parameter_types, uses, dialect);
  return bound;
}

}  // namespace freshet
