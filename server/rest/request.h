// What the body of a request asks for.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/api/http_session.h"
#include "sql/ast/ksql.h"
#include "sql/types/json.h"

namespace freshet {

struct KsqlRequest {
  using Settings = std::vector<std::pair<std::string, std::optional<std::string>>>;

  // `subject` names the member that it must have: "sql". Unknown members are passed over, as
  // ksqlDB does.
  static KsqlRequest Read(std::string_view body, std::string_view subject);

  void ApplyTo(Session& session) const;  // The properties and the variables.

  std::string text;  // Of the subject.
  Settings properties;
  Settings variables;
};

// The statements of a request. Each is ksqlDB's own, or FLUSH.
class KsqlScript {
 public:
  // Applies the request to the session, replaces the variables and parses all of the text.
  void Read(const KsqlRequest& request, HttpSession& session, MemoryBudget& budget);

  const std::string& sql() const { return sql_; }  // What positions count in. It is set first.
  const std::vector<PreparedPtr>& statements() const { return statements_; }

 private:
  std::string sql_;
  Reservation memory_;
  std::vector<PreparedPtr> statements_;
};

const ast::KsqlStatement* KsqlSyntaxOf(const PreparedStatement& statement);  // Null for FLUSH.
bool IsQueryOrPrint(const PreparedStatement& statement);

}  // namespace freshet
