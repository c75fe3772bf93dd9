#include "sql/binder/binder.h"

#include <utility>

#include "sql/binder/bind_ddl.h"
#include "sql/binder/bind_dml.h"
#include "sql/binder/bind_query.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

BoundExplain BindExplain(const ast::Statement& subject, BindContext& context) {
  if (const auto* query = std::get_if<ast::Query>(&subject.node)) {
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
  BoundStatement operator()(const ast::Query& query) const { return BindQuery(query, context); }
  BoundStatement operator()(const ast::Insert& insert) const { return BindInsert(insert, context); }
  BoundStatement operator()(const ast::Update& update) const { return BindUpdate(update, context); }
  BoundStatement operator()(const ast::Delete& deletion) const {
    return BindDelete(deletion, context);
  }
  BoundStatement operator()(const ast::CreateTable& table) const {
    return BindCreate(table, context);
  }
  BoundStatement operator()(const ast::CreateSource& source) const {
    return BindCreate(source, context);
  }
  BoundStatement operator()(const ast::CreateView& view) const { return BindCreate(view, context); }
  BoundStatement operator()(const ast::CreateSink& sink) const { return BindCreate(sink, context); }
  BoundStatement operator()(const ast::Drop& drop) const { return BindDrop(drop, context.catalog); }
  BoundStatement operator()(const ast::Explain& explain) const {
    return BindExplain(*explain.statement, context);
  }
  BoundStatement operator()(const ast::ExplainRelation& explain) const {
    return BoundExplain{ResolveRelationOfKind(explain.name, explain.kind, context.catalog)};
  }
  BoundStatement operator()(const ast::Command& command) const { return command; }
  BoundStatement operator()(const auto& /*other*/) const {
    throw NotSupported("this statement", 0);
  }

  BindContext& context;
};

}  // namespace

BoundStatement Bind(const ast::Statement& statement, const Catalog& catalog) {
  BindContext context{catalog};
  return std::visit(StatementBinder{context}, statement.node);
}

BoundStatement Bind(const ast::Statement& statement, const Catalog& catalog,
                    std::vector<Type>& parameter_types) {
  BindContext context{catalog, Parameters(parameter_types)};
  BoundStatement bound = std::visit(StatementBinder{context}, statement.node);
  parameter_types = context.parameters.FinalTypes();
  if (context.parameters.has_unsettled_uses()) return Bind(statement, catalog, parameter_types);
  return bound;
}

}  // namespace freshet
