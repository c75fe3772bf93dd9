#include "server/statement/prepared_statement.h"

#include <algorithm>
#include <utility>

#include "server/settings/known_settings.h"
#include "server/statement/dialects.h"
#include "server/statement/flink_fields.h"
#include "server/statement/ksql_results.h"
#include "server/statement/quick_insert.h"
#include "server/statement/reading.h"
#include "server/statement/row_locker.h"
#include "sql/access/authorize.h"
#include "sql/binder/binder.h"
#include "sql/binder/bound_timing.h"
#include "sql/catalog/flink_tables.h"
#include "sql/optimizer/optimizer.h"
#include "sql/query/point_read.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

using Fields = std::vector<pg::Field>;

Fields FieldsOf(const ast::Show& show) {
  if (!show.name) {
    return {{"name", TypeId::kText}, {"setting", TypeId::kText}, {"description", TypeId::kText}};
  }
  const SettingDefinition* known = FindSetting(*show.name);
  return {{known != nullptr ? std::string(known->name) : *show.name, TypeId::kText}};
}

Fields FieldsOf(const Relation& table, std::span<const uint32_t> columns) {
  Fields fields;
  fields.reserve(columns.size());
  for (const uint32_t column : columns)
    fields.push_back({table.columns[column].name, table.columns[column].type});
  return fields;
}

std::optional<Fields> FieldsOf(const BoundStatement& bound, const KsqlShape* shape = nullptr) {
  if (const auto* insert = std::get_if<BoundInsert>(&bound); insert != nullptr && insert->copied)
    return FieldsOf(*insert->table, *insert->copied);
  if (std::holds_alternative<BoundExplain>(bound)) return Fields{{"QUERY PLAN", TypeId::kText}};
  if (const auto* flink = std::get_if<BoundFlink>(&bound)) return FlinkFields(*flink);
  if (const auto* ksql = std::get_if<BoundKsql>(&bound)) return KsqlFields(*ksql->statement, shape);
  const BoundQuery* query = ReturnedRows(bound);
  if (query == nullptr) return std::nullopt;
  Fields fields;
  if (const BoundSubscription* subscription = SubscriptionOf(bound)) {
    for (size_t index = 0; index < subscription->types.size(); ++index)
      fields.push_back({subscription->column_names[index], subscription->types[index]});
    return fields;
  }
  for (size_t index = 0; index < query->column_names.size(); ++index) {
    const ColumnOrigin origin = query->origins.empty() ? ColumnOrigin() : query->origins[index];
    fields.push_back({query->column_names[index], query->plan.types[index],
                      static_cast<uint32_t>(origin.relation), origin.number});
  }
  return fields;
}

CompiledPtr Optimize(BoundStatement bound, const RelationUses& uses, const CatalogPtr& catalog,
                     bool use_indexes) {
  CompiledStatement compiled{catalog, std::move(bound)};
  compiled.refusal = FindRefusal(compiled.bound, uses, *catalog);
  if (compiled.refusal) return std::make_shared<const CompiledStatement>(std::move(compiled));

  const auto* query = std::get_if<BoundQuery>(&compiled.bound);
  const auto reads_flink = [&](const Plan* plan) { return ReadsFlinkTables(*plan, *catalog); };
  if (query != nullptr ? reads_flink(&query->plan)
                       : std::ranges::any_of(ExecutedPlans(compiled.bound), reads_flink)) {
    compiled.reads_flink_tables = true;
    for (const Plan* plan : ExecutedPlans(compiled.bound))
      compiled.locks_rows = compiled.locks_rows || LocksRows(*plan);
    return std::make_shared<const CompiledStatement>(std::move(compiled));
  }
  const bool is_timed = query != nullptr && query->timing;  // An index has no history.
  for (Plan* plan : ExecutedPlans(compiled.bound)) {
    *plan = OptimizeQuery(std::move(*plan), use_indexes && !is_timed ? catalog.get() : nullptr);
    compiled.locks_rows = compiled.locks_rows || LocksRows(*plan);
    for (const RelationId id : RelationsRead(*plan)) {
      if (catalog->Find(id)->kind == RelationKind::kIndex) compiled.indexes.push_back(id);
    }
  }
  compiled.is_quick_insert = IsQuickInsert(compiled.bound);
  if (query != nullptr && !is_timed && compiled.indexes.empty())
    compiled.point_read = PointReadRelation(query->plan);
  return std::make_shared<const CompiledStatement>(std::move(compiled));
}

}  // namespace

PreparedStatement::PreparedStatement(std::shared_ptr<const ast::Statement> syntax,
                                     std::optional<std::vector<Type>> parameter_types,
                                     std::string sql, Reservation memory)
    : syntax_(std::move(syntax)),
      takes_parameters_(parameter_types.has_value()),
      parameter_types_(std::move(parameter_types).value_or(std::vector<Type>())),
      sql_(std::move(sql)),
      memory_(std::move(memory)) {
  if (const auto* show = std::get_if<ast::Show>(command())) fields_ = FieldsOf(*show);
  if (explained_execute() != nullptr) fields_ = FieldsOf(BoundExplain());
  if (empty() || command() != nullptr || As<ast::PortalCommand>() != nullptr ||
      explained_execute() != nullptr || As<ast::KsqlPtr>() != nullptr) {
    for (Type& type : parameter_types_) {
      if (type.id == TypeId::kUnknown) type = TypeId::kText;
    }
  }
}

const ast::Command* PreparedStatement::command() const {
  return syntax_ ? std::get_if<ast::Command>(&syntax_->node) : nullptr;
}

const ast::Execute* PreparedStatement::explained_execute() const {
  const auto* explain = As<ast::Explain>();
  if (explain == nullptr) return nullptr;
  return std::get_if<ast::Execute>(std::get_if<ast::PortalCommand>(&explain->statement->node));
}

bool PreparedStatement::EndsTransaction() const {
  if (const auto* savepoint = std::get_if<ast::Savepoint>(command()))
    return savepoint->action == ast::Savepoint::Action::kRollBackTo;
  return std::get_if<ast::Commit>(command()) != nullptr ||
         std::get_if<ast::Rollback>(command()) != nullptr;
}

CompiledPtr PreparedStatement::Compile(const CatalogPtr& catalog) {
  if (compiled_ && compiled_->catalog == catalog) return compiled_;
  RelationUses uses;
  BoundStatement bound = BindTo(*catalog, uses);
  std::optional<Fields> fields = FieldsOf(bound, ksql_shape());
  if (compiled_ && fields != fields_ && As<ast::Copy>() == nullptr) {
    throw SqlError(SqlState::kFeatureNotSupported, "cached plan must not change result type");
  }
  if (!compiled_ || As<ast::Copy>() != nullptr) fields_ = std::move(fields);
  compiled_ = Optimize(std::move(bound), uses, catalog, /*use_indexes=*/true);
  return compiled_;
}

CompiledPtr PreparedStatement::CompileWithoutIndexes(const CatalogPtr& catalog) {
  RelationUses uses;
  BoundStatement bound = BindTo(*catalog, uses);
  return Optimize(std::move(bound), uses, catalog, /*use_indexes=*/false);
}

BoundStatement PreparedStatement::BindTo(const Catalog& catalog, RelationUses& uses) {
  if (!syntax_) FRESHET_FAIL("the empty statement has no plan");
  if (const auto* ksql = As<ast::KsqlPtr>()) {
    BoundKsqlStatement own = BindKsqlStatement(*ksql, catalog, is_over_http_, uses);
    ksql_shape_ = std::move(own.shape);
    return std::move(own.bound);
  }
  const Dialect* dialect = SemanticsOf(syntax_->dialect);
  return takes_parameters_ ? Bind(*syntax_, catalog, parameter_types_, &uses, dialect)
                           : Bind(*syntax_, catalog, &uses, dialect);
}

std::span<const pg::Field> PreparedStatement::fields() const {
  if (!fields_) return {};
  return *fields_;
}

}  // namespace freshet
