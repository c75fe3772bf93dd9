// A parsed statement with its cached plan. Simple queries use one too, for a single run.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/ast/statement.h"
#include "sql/binder/bound_statement.h"
#include "sql/catalog/catalog.h"
#include "sql/types/sql_error.h"
#include "storage/runtime/memory_budget.h"
#include "wire/postgres/backend_writer.h"

namespace freshet {

struct KsqlShape;
struct RelationUses;

// A statement bound against one catalog, with its plan optimized.
struct CompiledStatement {
  CatalogPtr catalog;
  BoundStatement bound;
  std::optional<RelationId> point_read;  // What a query reads, if it is a look-up of one key.
  std::vector<RelationId> indexes;       // Those that its plans read.

  // Why the catalog's role may not run it. As in PostgreSQL, it may still prepare it.
  std::optional<SqlError> refusal;
  bool is_quick_insert = false;
  bool locks_rows = false;  // It has FOR UPDATE or the like.

  // Its plans are then as they were bound, since each run puts other sources in their place.
  bool reads_flink_tables = false;
};
using CompiledPtr = std::shared_ptr<const CompiledStatement>;

class PreparedStatement {
 public:
  // For pg_prepared_statements.
  struct History {
    TimestampTz prepared_at{};
    bool is_from_sql = false;
    int64_t runs = 0;
  };

  // No `syntax` is the empty statement. No `parameter_types` forbids parameters; otherwise those
  // that are unknown or missing are inferred by the first Compile.
  PreparedStatement(std::shared_ptr<const ast::Statement> syntax,
                    std::optional<std::vector<Type>> parameter_types, std::string sql = {},
                    Reservation memory = {});

  bool empty() const { return !syntax_; }
  const std::string& sql() const { return sql_; }
  SqlDialect dialect() const { return syntax_ ? syntax_->dialect : SqlDialect::kPostgres; }
  size_t position() const { return syntax_ ? syntax_->position : 0; }
  History& history() { return history_; }
  void MarkAsOverHttp() { is_over_http_ = true; }  // Before it is compiled.

  template <typename Node>
  const Node* As() const {  // Or null.
    return syntax_ ? std::get_if<Node>(&syntax_->node) : nullptr;
  }

  // Null for any other kind of statement. A command is never compiled.
  const ast::Command* command() const;
  const ast::Execute* explained_execute() const;  // Nor is EXPLAIN EXECUTE.
  bool EndsTransaction() const;                   // Or the part of it since a savepoint.

  // Binds again if the catalog has changed. Throws if the result's columns would then differ,
  // since the client has been told of them.
  CompiledPtr Compile(const CatalogPtr& catalog);

  // For when an index that Compile chose cannot be read. It is not cached.
  CompiledPtr CompileWithoutIndexes(const CatalogPtr& catalog);

  const CompiledPtr& last_compiled() const { return compiled_; }

  // These hold once it has been compiled, and from the start for one that never is.
  std::span<const Type> parameter_types() const { return parameter_types_; }
  bool returns_rows() const { return fields_ && !diverts_rows(); }
  std::span<const pg::Field> fields() const;  // Also of what is copied, and of a declared cursor.
  const KsqlShape* ksql_shape() const { return ksql_shape_.get(); }  // Null but for its SELECT.

 private:
  bool diverts_rows() const {
    return As<ast::Copy>() != nullptr || As<ast::DeclareCursor>() != nullptr;
  }
  BoundStatement BindTo(const Catalog& catalog, RelationUses& uses);

  std::shared_ptr<const ast::Statement> syntax_;
  bool takes_parameters_;
  bool is_over_http_ = false;
  std::vector<Type> parameter_types_;
  std::string sql_;
  Reservation memory_;  // For the syntax and the plan.
  std::optional<std::vector<pg::Field>> fields_;
  std::shared_ptr<const KsqlShape> ksql_shape_;
  CompiledPtr compiled_;
  History history_;
};

}  // namespace freshet
