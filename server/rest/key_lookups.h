// A session's plans for pull queries by key. REST has no prepared statements, so a client sends the
// same text again and again with other keys in it. Such a text is matched, not parsed, and its keys
// become the parameters of a plan that is answered on the network thread.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/rest/result_writer.h"
#include "server/session/session.h"

namespace freshet {

class KeyLookups {
 public:
  struct Answer {
    const ResultColumns& columns;  // They last until the next call.
    Batch row;
  };

  // Never waits. Nothing unless it has a plan for the session's catalog, and the row is in memory.
  std::optional<Answer> TryAnswer(std::string_view sql, Session& session);

  // `statement` is all of `sql`, and has just run. Does nothing unless it reads one row, and its
  // WHERE only equates columns with integers and strings.
  void Learn(std::string_view sql, const PreparedStatement& statement);

 private:
  struct Lookup {
    std::optional<std::vector<Value>> Match(std::string_view sql) const;

    std::vector<std::string> texts;  // Before, between and after the keys.
    std::vector<Type> key_types;
    CatalogPtr catalog;  // In which its role has been allowed to run it.
    Plan plan;
    RelationId relation;
    ResultColumns columns;
  };

  std::vector<Lookup> lookups_;
};

}  // namespace freshet
