#include "sql/parser/parse_locking.h"

#include <utility>

#include "sql/parser/parse_from.h"
#include "sql/parser/parse_name.h"

namespace freshet {
namespace {

LockMode ParseTableLockMode(TokenStream& in) {
  if (in.Accept("access share")) return LockMode::kAccessShare;
  if (in.Accept("row share")) return LockMode::kRowShare;
  if (in.Accept("row exclusive")) return LockMode::kRowExclusive;
  if (in.Accept("share update exclusive")) return LockMode::kShareUpdateExclusive;
  if (in.Accept("share row exclusive")) return LockMode::kShareRowExclusive;
  if (in.Accept("share")) return LockMode::kShare;
  if (in.Accept("exclusive")) return LockMode::kExclusive;
  in.Expect("access exclusive");
  return LockMode::kAccessExclusive;
}

LockMode ParseRowLockMode(TokenStream& in) {
  if (in.Accept("key share")) return LockMode::kForKeyShare;
  if (in.Accept("share")) return LockMode::kForShare;
  if (in.Accept("no key update")) return LockMode::kForNoKeyUpdate;
  in.Expect("update");
  return LockMode::kForUpdate;
}

ast::Name ParseLockedName(TokenStream& in) {
  ast::Name name = ParseName(in);
  if (!in.At(".")) return name;
  throw SqlError(SqlState::kSyntaxError, "a locking clause must specify unqualified relation names")
      .At(name.position);
}

}  // namespace

ast::LockTables ParseLockTables(TokenStream& in) {
  in.Accept("table");
  ast::LockTables lock{ParseList(in, ParseTableName)};
  if (in.Accept("in")) {
    lock.mode = ParseTableLockMode(in);
    in.Expect("mode");
  }
  lock.nowait = in.Accept("nowait");
  return lock;
}

void ParseLockingClauses(TokenStream& in, std::vector<ast::LockingClause>& clauses) {
  if (in.Accept("for read only")) return;
  while (in.Accept("for")) {
    ast::LockingClause clause{ParseRowLockMode(in)};
    if (in.Accept("of")) clause.tables = ParseList(in, ParseLockedName);
    if (in.Accept("nowait")) {
      clause.wait = LockWait::kNoWait;
    } else if (in.Accept("skip locked")) {
      clause.wait = LockWait::kSkipLocked;
    }
    clauses.push_back(std::move(clause));
  }
}

}  // namespace freshet
