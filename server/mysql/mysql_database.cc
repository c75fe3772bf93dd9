#include "server/mysql/mysql_database.h"

#include "server/mysql/column_mapping.h"
#include "server/mysql/mysql_log.h"
#include "server/mysql/mysql_snapshot.h"
#include "server/mysql/server_checks.h"

namespace freshet {
namespace mysql {
namespace {

class MysqlDatabase final : public CapturedDatabase {
 public:
  explicit MysqlDatabase(const Relation& relation) : settings_(relation) {}

  void PrepareSource(Relation& source, const CancelToken& cancel) override {
    Connection connection(settings_.endpoint, cancel);
    CheckBinlogSettings(connection);
    const BinlogStatus status = ReadBinlogStatus(connection);
    FindOrigin(connection, status, settings_, cancel).Store(source.feed.found);
    source.start = {{0, status.end.Pack()}};
  }

  std::vector<UpstreamTable> ListTables(const CancelToken& cancel) override {
    Connection connection(settings_.endpoint, cancel);
    std::vector<UpstreamTable> tables;
    for (const TextRow& row : connection.Query(
             "SELECT table_schema, table_name FROM information_schema.tables WHERE table_type = "
             "'BASE TABLE' AND table_schema NOT IN ('mysql', 'sys', 'performance_schema') ORDER BY "
             "1, 2"))
      tables.push_back({row.at(0), row.at(1)});
    return tables;
  }

  UpstreamShape Describe(const Relation& table, const CancelToken& cancel) override {
    const TableName name = settings_.UpstreamOf(table);
    Connection connection(settings_.endpoint, cancel);
    return ShapeOf(name, ReadDefinition(connection, name));
  }

  void PrepareTable(Relation& table, const CancelToken& cancel) override {
    const TableName name = settings_.UpstreamOf(table);
    Connection connection(settings_.endpoint, cancel);
    MapColumns(table, ReadDefinition(connection, name), settings_);
    CheckIsLogged(connection, name);
    CheckMayLock(connection, name);
  }

  // Nothing was made upstream.
  void ReleaseSource(const Relation& /*source*/) override {}
  void ReleaseTable(const Relation& /*table*/) override {}

  LogPlace End(const CancelToken& cancel) override {
    Connection connection(settings_.endpoint, cancel);
    return ReadBinlogStatus(connection).end.Pack();
  }

  std::unique_ptr<UpstreamLog> OpenLog(LogPlace from, const CancelToken& cancel) override {
    return FollowBinlog(settings_, from, history_, cancel);
  }

  std::unique_ptr<UpstreamSnapshot> OpenSnapshot(std::span<const RelationPtr> tables,
                                                 const CancelToken& cancel) override {
    return TakeSnapshot(settings_, tables, history_, cancel);
  }

 private:
  const SourceSettings settings_;
  DefinitionHistory history_;
};

}  // namespace
}  // namespace mysql

std::shared_ptr<CapturedDatabase> MakeMysqlDatabase(const Relation& relation) {
  return std::make_shared<mysql::MysqlDatabase>(relation);
}

}  // namespace freshet
