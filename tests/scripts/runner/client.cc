#include "tests/scripts/runner/client.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <stdexcept>
#include <utility>

namespace freshet::scripts {
namespace {

char TypeLetter(Oid type) {
  switch (type) {
    case 16:  // boolean
      return 'B';
    case 20:  // bigint
    case 21:  // smallint
    case 23:  // integer
      return 'I';
    case 700:  // real
    case 701:  // double precision
      return 'R';
    case 1700:  // numeric
      return 'N';
    case 1082:  // date
    case 1114:  // timestamp
    case 1184:  // timestamptz
    case 1186:  // interval
      return 'D';
    default:
      return 'T';
  }
}

std::string ErrorField(const PGresult* result, int field) {
  const char* value = PQresultErrorField(result, field);
  return value != nullptr ? value : "";
}

std::string FormatValue(const PGresult* result, int row, int column) {
  if (PQgetisnull(result, row, column) != 0) return "NULL";
  if (PQgetlength(result, row, column) == 0) return "(empty)";
  return absl::StrReplaceAll(PQgetvalue(result, row, column), {{"\n", "\\n"}});
}

void ReadRows(const PGresult* result, Reply& reply) {
  const int columns = PQnfields(result);
  std::vector<std::string> cells(columns);
  for (int column = 0; column < columns; ++column) {
    reply.type_letters += TypeLetter(PQftype(result, column));
    cells[column] = PQfname(result, column);
  }
  reply.column_names = absl::StrJoin(cells, " ");

  for (int row = 0; row < PQntuples(result); ++row) {
    for (int column = 0; column < columns; ++column) {
      cells[column] = FormatValue(result, row, column);
    }
    reply.rows.push_back(absl::StrJoin(cells, " "));
  }
}

void KeepNotice(void* notices, const PGresult* notice) {
  static_cast<std::vector<std::string>*>(notices)->push_back(
      ErrorField(notice, PG_DIAG_SEVERITY) + ": " + ErrorField(notice, PG_DIAG_MESSAGE_PRIMARY));
}

}  // namespace

Client::Client(const std::string& dsn) : connection_(PQconnectdb(dsn.c_str()), &PQfinish) {
  if (PQstatus(connection_.get()) != CONNECTION_OK) {
    throw std::runtime_error(PQerrorMessage(connection_.get()));
  }
  PQsetNoticeReceiver(connection_.get(), &KeepNotice, &notices_);
}

Reply Client::Execute(const std::string& sql) {
  const std::unique_ptr<PGresult, decltype(&PQclear)> result(PQexec(connection_.get(), sql.c_str()),
                                                             &PQclear);
  const ExecStatusType status = PQresultStatus(result.get());
  Reply reply{
      .sqlstate = ErrorField(result.get(), PG_DIAG_SQLSTATE),
      .message = ErrorField(result.get(), PG_DIAG_MESSAGE_PRIMARY),
      .has_rows = status == PGRES_TUPLES_OK,
      .notices = std::exchange(notices_, {}),
  };
  // An error without a SQLSTATE is libpq's own: the server hung up or broke the protocol.
  if (status == PGRES_FATAL_ERROR && reply.sqlstate.empty()) {
    throw std::runtime_error(PQerrorMessage(connection_.get()));
  }
  reply.tag = PQcmdStatus(result.get());
  if (reply.has_rows) ReadRows(result.get(), reply);
  return reply;
}

}  // namespace freshet::scripts
