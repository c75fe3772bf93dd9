#include "server/session/prepared_statement.h"

#include <utility>

#include "server/session/known_settings.h"
#include "sql/binder/binder.h"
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

std::optional<Fields> FieldsOf(const BoundStatement& bound) {
  if (std::holds_alternative<BoundExplain>(bound)) return Fields{{"QUERY PLAN", TypeId::kText}};
  const auto* query = std::get_if<BoundQuery>(&bound);
  if (query == nullptr) return std::nullopt;
  Fields fields;
  for (size_t index = 0; index < query->column_names.size(); ++index) {
    fields.push_back({query->column_names[index], query->plan.types[index]});
  }
  return fields;
}

// The plan that the executor is to run, if there is one.
Plan* ExecutedPlan(BoundStatement& bound) {
  if (auto* query = std::get_if<BoundQuery>(&bound)) return &query->plan;
  if (auto* insert = std::get_if<BoundInsert>(&bound)) return &insert->plan;
  if (auto* update = std::get_if<BoundUpdate>(&bound)) return &update->plan;
  if (auto* deletion = std::get_if<BoundDelete>(&bound)) return &deletion->plan;
  return nullptr;
}

}  // namespace

PreparedStatement::PreparedStatement(std::optional<ast::Statement> syntax,
                                     std::optional<std::vector<Type>> parameter_types,
                                     std::string sql, Reservation memory)
    : syntax_(std::move(syntax)),
      takes_parameters_(parameter_types.has_value()),
      parameter_types_(std::move(parameter_types).value_or(std::vector<Type>())),
      sql_(std::move(sql)),
      memory_(std::move(memory)) {
  if (const auto* show = std::get_if<ast::Show>(command())) fields_ = FieldsOf(*show);
  if (empty() || command() != nullptr) {
    for (Type& type : parameter_types_) {
      if (type.id == TypeId::kUnknown) type = TypeId::kText;
    }
  }
}

const ast::Command* PreparedStatement::command() const {
  return syntax_ ? std::get_if<ast::Command>(&syntax_->node) : nullptr;
}

bool PreparedStatement::EndsTransaction() const {
  return std::get_if<ast::Commit>(command()) != nullptr ||
         std::get_if<ast::Rollback>(command()) != nullptr;
}

CompiledPtr PreparedStatement::Compile(const CatalogPtr& catalog) {
  if (compiled_ && compiled_->catalog == catalog) return compiled_;
  if (!syntax_) FRESHET_FAIL("the empty statement has no plan");

  BoundStatement bound =
      takes_parameters_ ? Bind(*syntax_, *catalog, parameter_types_) : Bind(*syntax_, *catalog);
  std::optional<Fields> fields = FieldsOf(bound);
  if (compiled_ && fields != fields_) {
    throw SqlError(SqlState::kFeatureNotSupported, "cached plan must not change result type");
  }
  if (!compiled_) fields_ = std::move(fields);

  if (Plan* plan = ExecutedPlan(bound)) *plan = OptimizeQuery(std::move(*plan));
  std::optional<RelationId> point_read;
  if (const auto* query = std::get_if<BoundQuery>(&bound)) {
    point_read = PointReadRelation(query->plan);
  }
  compiled_ = std::make_shared<const CompiledStatement>(
      CompiledStatement{catalog, std::move(bound), point_read});
  return compiled_;
}

std::span<const pg::Field> PreparedStatement::fields() const {
  if (!fields_) return {};
  return *fields_;
}

}  // namespace freshet
