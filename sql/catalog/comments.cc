#include "sql/catalog/comments.h"

#include <algorithm>
#include <utility>

namespace freshet {
namespace {

std::string WithoutComments(Relation relation) {
  relation.comment.clear();
  relation.key_index_comment.clear();
  relation.constraint_comments.clear();
  for (ColumnDefinition& column : relation.columns) column.comment.clear();
  return SerializeRelation(relation);
}

}  // namespace

std::string_view ConstraintComment(const Relation& holder, const std::string& constraint) {
  const auto found = holder.constraint_comments.find(constraint);
  return found != holder.constraint_comments.end() ? std::string_view(found->second) : "";
}

void CarryConstraintComments(const Relation& before, Relation& after) {
  after.constraint_comments.clear();
  const auto carry = [&](const std::string& old_name, const std::string& new_name) {
    const std::string_view comment = ConstraintComment(before, old_name);
    if (!comment.empty()) after.constraint_comments[new_name] = comment;
  };
  if (after.index.is_constraint) carry(before.name, after.name);
  if (HasPrimaryKey(after)) {
    carry(before.key_name, after.key_name);
  } else {
    after.key_index_comment.clear();
  }
  for (const CheckConstraint& check : after.checks) {
    const auto old = std::ranges::find(before.checks, check.oid, &CheckConstraint::oid);
    if (old != before.checks.end()) carry(old->name, check.name);
  }
  for (const ForeignKey& key : after.foreign_keys) {
    const auto old = std::ranges::find(before.foreign_keys, key.id, &ForeignKey::id);
    if (old != before.foreign_keys.end()) carry(old->name, key.name);
  }
}

bool DifferOnlyInComments(const Relation& first, const Relation& second) {
  return &first == &second || WithoutComments(first) == WithoutComments(second);
}

}  // namespace freshet
