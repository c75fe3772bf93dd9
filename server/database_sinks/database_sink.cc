#include "server/database_sinks/database_sink.h"

#include <fmt/core.h>

#include "server/database_sinks/mysql_target.h"
#include "server/database_sinks/postgres_target.h"
#include "server/database_sinks/target_writer.h"

namespace freshet {
namespace {

class DatabaseSink final : public SinkTarget {
 public:
  explicit DatabaseSink(const Relation& sink) : settings_(sink) {}

  // TargetWriter reorders a transaction's rows, so each key must come only once.
  SinkHabits habits() const override {
    return {.interval = std::chrono::milliseconds(50), .merges_versions = true};
  }

  void Prepare(Relation& /*sink*/, const CancelToken& cancel) override {
    const std::unique_ptr<TargetTable> table = Connect(cancel);
    table->Inspect();
    table->PreparePositions();
  }

  void Release() override {
    try {
      const CancelToken never;
      Connect(never)->ForgetPosition();
    } catch (const SqlError& error) {
      if (error.state() == SqlState::kUndefinedTable) return;
      throw SqlError(error.state(),
                     "could not remove the sink's position from its target: " + error.message())
          .WithHint(fmt::format("Run there: DELETE FROM {} WHERE token = '{}';", kPositionsTable,
                                settings_.token));
    }
  }

  std::unique_ptr<SinkWriter> Open(const CancelToken& cancel) override {
    return MakeTargetWriter(settings_, Connect(cancel));
  }

 private:
  std::unique_ptr<TargetTable> Connect(const CancelToken& cancel) const {
    return settings_.is_postgres ? ConnectToPostgresTable(settings_, cancel)
                                 : ConnectToMysqlTable(settings_, cancel);
  }

  const TableSettings settings_;
};

}  // namespace

std::unique_ptr<SinkTarget> MakeDatabaseSink(const Relation& sink) {
  return std::make_unique<DatabaseSink>(sink);
}

}  // namespace freshet
