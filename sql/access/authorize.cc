#include "sql/access/authorize.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sql/access/access_edit.h"
#include "sql/catalog/acl.h"
#include "sql/catalog/flink_tables.h"
#include "sql/catalog/late_rows.h"
#include "sql/catalog/privileges.h"
#include "sql/catalog/sequences.h"
#include "sql/catalog/table_sinks.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

bool HoldsRows(RelationKind kind) {
  return kind != RelationKind::kSchema && kind != RelationKind::kType;
}

// Whatever is fed reaches outside the server, as does every sink but a blackhole or one into a
// table. A connection says where others do.
bool UsesConnector(const Relation& relation) {
  if (relation.kind == RelationKind::kConnection || IsFlinkTable(relation)) return true;
  return relation.feed.kind != FeedKind::kNone && relation.feed.kind != FeedKind::kTableSink;
}

// Asks for a privilege on relations, and for those that are views, asks it of their owners on what
// they read.
class ViewExpansion {
 public:
  ViewExpansion(const Catalog& catalog, Privileges any_of) : catalog_(catalog), any_of_(any_of) {}

  void Check(RelationId id, RelationId role) {
    const RelationPtr relation = catalog_.Find(id);
    if (relation == nullptr || !HoldsRows(relation->kind)) return;
    if (!HasPrivilege(catalog_, role, *relation, any_of_)) throw PermissionDenied(*relation);
    if (relation->kind != RelationKind::kView || !expanded_.insert(id).second) return;
    for (const RelationId input : relation->depends_on) Check(input, relation->owner);
  }

 private:
  const Catalog& catalog_;
  Privileges any_of_;
  std::set<RelationId> expanded_;
};

// It has no catch-all case, so a new kind of statement does not compile until it has a rule.
class Authorizer {
 public:
  Authorizer(const RelationUses& uses, const Catalog& catalog)
      : uses_(uses), catalog_(catalog), user_(catalog.viewpoint().role) {}

  void operator()(const BoundQuery& query) { CheckReads(query.plan); }

  void operator()(const BoundInsert& insert) {
    CheckWrite(insert, privilege::kInsert);
    if (!insert.on_conflict || !insert.on_conflict->update) return;
    RequirePrivilege(catalog_, *insert.table, privilege::kUpdate);
    CheckRowLocks(*insert.on_conflict->update);
  }

  void operator()(const BoundUpdate& update) { CheckWrite(update, privilege::kUpdate); }

  void operator()(const BoundDelete& deletion) {
    // Late rows are for the owners of their views to delete, which is checked row by row.
    CheckWrite(deletion,
               deletion.table->id == kLateRowsRelation ? privilege::kSelect : privilege::kDelete);
  }

  void operator()(const BoundTruncate& truncate) {
    for (const RelationPtr& table : truncate.tables) {
      RequirePrivilege(catalog_, *table, privilege::kTruncate);
      if (!truncate.restart_identity) continue;
      for (const RelationPtr& sequence : SequencesOwnedBy(table->id, catalog_))
        RequireOwnership(catalog_, *sequence);
    }
  }

  void operator()(const BoundCreate& create) {
    const Relation& relation = create.relation;
    if (create.parent) RequireOwnership(catalog_, *create.parent);
    CheckPlace(relation);
    if (create.replaced) RequireOwnership(catalog_, *create.replaced);
    CheckParts(relation, nullptr);
    if (relation.kind == RelationKind::kSchema && !IsMemberOf(catalog_, user_, relation.owner))
      throw Denied(
          fmt::format("must be member of role \"{}\"", RoleName(catalog_, relation.owner)));
    if (UsesConnector(relation)) CheckConnectorUse(relation, "create");
    // Whether it also deletes is known only once it is planned.
    if (relation.feed.kind == FeedKind::kTableSink) RequireRightToFill(relation, user_, catalog_);
    // What a plain view reads is checked whenever it is read.
    if (relation.kind != RelationKind::kView) CheckReads();
  }

  void operator()(const BoundCreateAs& create) {
    (*this)(create.table);
    if (create.rows) CheckReads(*create.rows);
  }

  void operator()(const BoundAlter& alter) {
    if (!alter.before) return;
    const Relation& before = *alter.before;
    RequireOwnership(catalog_, before);
    const bool is_renamed = alter.after.name != before.name || alter.after.schema != before.schema;
    if (is_renamed) CheckPlace(alter.after);
    CheckParts(alter.after, &before);
    const bool reconnects = alter.resnapshots || alter.after.options != before.options ||
                            alter.after.sealed != before.sealed ||
                            alter.after.references != before.references;
    if (reconnects && UsesConnector(before)) CheckConnectorUse(alter.after, "alter");
    if (const RelationPtr table = catalog_.Find(alter.after.sequence.table))
      RequireOwnership(catalog_, *table);
  }

  void operator()(const BoundDrop& drop) {
    for (const RelationPtr& relation : drop.relations) {
      const RelationPtr schema = SchemaOf(*relation, catalog_);
      if (schema == nullptr || !Owns(catalog_, user_, *schema))
        RequireOwnership(catalog_, *relation);
    }
  }

  void operator()(const BoundComment& comment) {
    const Relation& subject = *comment.before;
    if (subject.kind != RelationKind::kRole) return RequireOwnership(catalog_, subject);
    if (IsSuperuser(catalog_, user_)) return;
    if (subject.role.superuser) throw Denied("must be superuser");
    const RelationPtr user = catalog_.Find(user_);
    if (user == nullptr || !user->role.create_role) throw Denied("must have CREATEROLE privilege");
  }

  void operator()(const BoundExplain& explain) {
    if (const auto* query = std::get_if<BoundQuery>(&explain.subject)) return (*this)(*query);
    const auto* relation = std::get_if<RelationPtr>(&explain.subject);
    if (relation != nullptr && !Owns(catalog_, user_, **relation))
      RequirePrivilege(catalog_, **relation, privilege::kSelect);
    CheckReads();
  }

  void operator()(const BoundAccess& /*access*/) {}  // PlanAccess checks each of its steps.
  void operator()(const BoundFlink& /*flink*/) {}    // So is each statement that it stands for.
  void operator()(const BoundKsql& /*ksql*/) {}
  void operator()(const BoundSetConstraints& /*set*/) {}  // It concerns only its transaction.
  void operator()(const ast::Command& /*command*/) {}     // One that names a table checks that.

 private:
  void CheckReads() const {
    ViewExpansion expansion(catalog_, privilege::kSelect);
    for (const RelationId id : uses_.read) expansion.Check(id, user_);
  }

  void CheckReads(const Plan& plan) {
    CheckReads();
    CheckRowLocks(plan);
  }

  void CheckRowLocks(const Plan& plan) {
    ForEachNode(plan, [this](const Plan& node) {
      const auto* limit = std::get_if<Limit>(&node.node);
      if (limit == nullptr) return;
      for (const RowLocking& locking : limit->locking)
        RequirePrivilege(catalog_, *catalog_.Find(locking.table), privilege::kUpdate);
    });
  }

  void CheckWrite(const auto& write, Privileges privilege) {
    const Relation& table = *write.table;
    RequirePrivilege(catalog_, table, privilege);
    if (uses_.columns_read_from.contains(table.id))
      RequirePrivilege(catalog_, table, privilege::kSelect);
    CheckReads(write.plan);
    if (write.returning) CheckRowLocks(write.returning->plan);
  }

  void CheckConnectorUse(const Relation& relation, std::string_view verb) const {
    if (!HasRightsOf(catalog_, user_, kUseConnectorsRole)) {
      throw Denied(fmt::format("permission denied to {} {} {}", verb, KindName(relation.kind),
                               relation.name))
          .WithDetail(
              "Only members of pg_use_connectors may make the server open a connection "
              "or a file.");
    }
    for (const auto& [option, id] : relation.references)
      RequirePrivilege(catalog_, *catalog_.Find(id), privilege::kUsage);
    const RelationPtr source = catalog_.Find(relation.feed.source);
    if (source != nullptr && !Owns(catalog_, user_, *source))
      RequirePrivilege(catalog_, *source, privilege::kSelect);
  }

  // The right to put it where it is to be.
  void CheckPlace(const Relation& relation) const {
    const bool needs_database = relation.kind == RelationKind::kSchema || relation.temporary;
    const RelationPtr place =
        needs_database ? catalog_.Find(relation.database) : SchemaOf(relation, catalog_);
    if (place == nullptr)
      throw Denied(fmt::format("permission denied to create {}", relation.name));
    if (!relation.temporary) return RequirePrivilege(catalog_, *place, privilege::kCreate);
    if (HasPrivilege(catalog_, user_, *place, privilege::kTemporary)) return;
    throw Denied(fmt::format("permission denied to create temporary tables in database \"{}\"",
                             place->name));
  }

  // The right to depend on the types and tables that its new columns and foreign keys name.
  void CheckParts(const Relation& after, const Relation* before) const {
    for (size_t i = 0; i < after.columns.size(); ++i) {
      const Type type = after.columns[i].type;
      const bool is_old =
          before != nullptr && i < before->columns.size() && before->columns[i].type == type;
      if (!is_old) CheckType(type);
    }
    for (const ForeignKey& key : after.foreign_keys) {
      const RelationPtr parent = catalog_.Find(key.parent);
      const bool is_old = before != nullptr &&
                          std::ranges::count(before->foreign_keys, key.id, &ForeignKey::id) > 0;
      if (parent != nullptr && !is_old) RequirePrivilege(catalog_, *parent, privilege::kReferences);
    }
  }

  void CheckType(Type type) const {
    if (type.id == TypeId::kArray) return CheckType(ElementType(type));
    if (type.details == nullptr) return;
    const RelationPtr declared = catalog_.Find(RelationId{DeclarationOf(type).oid});
    if (declared != nullptr && declared->kind == RelationKind::kType)
      RequirePrivilege(catalog_, *declared, privilege::kUsage);
  }

  const RelationUses& uses_;
  const Catalog& catalog_;
  RelationId user_;
};

bool ReadsView(const RelationUses& uses, const Catalog& catalog) {
  return std::ranges::any_of(uses.read, [&catalog](RelationId id) {
    const RelationPtr relation = catalog.Find(id);
    return relation != nullptr && relation->kind == RelationKind::kView;
  });
}

}  // namespace

std::optional<SqlError> FindRefusal(const BoundStatement& statement, const RelationUses& uses,
                                    const Catalog& catalog) {
  // Only the owner of a view can lack a right when a superuser runs a statement.
  if (IsSuperuser(catalog, catalog.viewpoint().role) && !ReadsView(uses, catalog))
    return std::nullopt;
  try {
    std::visit(Authorizer(uses, catalog), statement);
  } catch (SqlError& refusal) {
    return std::move(refusal);
  }
  return std::nullopt;
}

void RequireRightToLock(const Relation& relation, LockMode mode, const Catalog& catalog) {
  Privileges any_of = privilege::kUpdate | privilege::kDelete | privilege::kTruncate;
  if (mode == LockMode::kRowExclusive) any_of |= privilege::kInsert;
  if (mode == LockMode::kAccessShare) any_of = privilege::kSelect;
  ViewExpansion(catalog, any_of).Check(relation.id, catalog.viewpoint().role);
}

}  // namespace freshet
