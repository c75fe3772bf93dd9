#include "server/cli/local_session.h"

#include <utility>

#include "server/session/portal_runner.h"
#include "server/session/session.h"
#include "server/transaction/services.h"
#include "sql/parser/parser.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

void AppendRows(const Batch& batch, std::vector<TextRow>& rows) {
  for (size_t row = 0; row < batch.size(); ++row) {
    TextRow& texts = rows.emplace_back();
    for (const Column& column : batch.columns) {
      std::string& text = texts.emplace_back();
      if (!column.IsNull(row)) AppendText(column, row, text);
    }
  }
}

}  // namespace

struct LocalSession::Impl {
  explicit Impl(const Services& given) : services(given), session(services, link, cancel) {}

  std::vector<TextRow> Execute(ast::Statement syntax, bool among_several) {
    if (std::holds_alternative<ast::Copy>(syntax.node))
      throw SqlError(SqlState::kFeatureNotSupported, "COPY needs a client").At(syntax.position);
    const auto statement = std::make_shared<PreparedStatement>(
        std::make_shared<ast::Statement>(std::move(syntax)), std::nullopt);
    const StatementResult result =
        PortalRunner(session, services).Run(statement, {}, among_several);
    if (result.live) throw SqlError(SqlState::kFeatureNotSupported, "SUBSCRIBE needs a client");
    std::vector<TextRow> rows;
    AppendRows(result.batch, rows);
    if (result.more) {
      while (const std::optional<Batch> batch = result.more->Next()) AppendRows(*batch, rows);
    }
    session.output().writer().Clear();
    return rows;
  }

  const Services& services;
  NoClient link;
  CancelToken cancel;
  Session session;
};

LocalSession::LocalSession(const Services& services) : impl_(std::make_unique<Impl>(services)) {}

LocalSession::~LocalSession() = default;

std::vector<TextRow> LocalSession::Run(std::string_view sql) {
  std::vector<ast::Statement> statements = Parse(sql);
  try {
    std::vector<TextRow> rows;
    for (ast::Statement& statement : statements)
      rows = impl_->Execute(std::move(statement), statements.size() > 1);
    impl_->session.FinishImplicit();
    return rows;
  } catch (...) {
    impl_->session.Fail();
    throw;
  }
}

}  // namespace freshet
