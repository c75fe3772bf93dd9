#include "server/flink/blackhole_table.h"

#include "server/flink/table_options.h"

namespace freshet {
namespace {

class BlackholeTable final : public TableConnector {
 public:
  Inclusion Metadata(const std::string& key) const override {
    throw NoSuchMetadata("blackhole", key);
  }

  void Check(const FlinkTable& table, std::vector<std::string>& notices) const override {
    CheckTableOptions(table, {}, {"sink.parallelism"}, notices);
  }

  void DefineSource(const FlinkTable& table, Relation& /*source*/) const override {
    throw WrongDirection(table, "read from");
  }

  void DefineSink(const FlinkTable& /*table*/, Relation& sink) const override {
    sink.options = {{"connector", "blackhole"}};
    sink.feed.mode = SinkMode::kChangelog;
  }
};

}  // namespace

const TableConnector& BlackholeTables() {
  static const BlackholeTable connector;
  return connector;
}

}  // namespace freshet
