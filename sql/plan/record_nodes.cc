#include "sql/plan/record_nodes.h"

#include <fmt/format.h>

#include <array>

#include "storage/runtime/overloaded.h"

namespace freshet {
namespace {

struct RecordsPrinter {
  using Names = std::vector<std::string>;

  std::string operator()(const RecordJoin& join) const {
    constexpr std::array kKinds = {"StreamTable", "Stream", "Table", "ForeignKey"};
    constexpr std::array kSides = {"", "Left", "Right", "Full"};
    Copy(0, 0, record_head::kWidth);
    Copy(0, join.FirstValue(0) - join.ResultKeys(), inputs[0].size());
    Copy(1, join.FirstValue(1), inputs[1].size());
    std::string line =
        fmt::format("{}{}Join keys=[{} = {}]", kKinds.at(static_cast<size_t>(join.kind)),
                    kSides.at(size_t{join.keeps_left} + 2 * size_t{join.keeps_right}),
                    inputs[0][record_head::kWidth], inputs[1][record_head::kWidth]);
    if (join.kind != RecordJoin::Kind::kStreams) return line;
    return fmt::format("{} before={}ms after={}ms grace={}ms", line, join.before, join.after,
                       join.grace);
  }

  std::string operator()(const RecordGroups& groups) const {
    constexpr std::array kCalls = {"count",  "sum",     "count_distinct", "avg",      "variance",
                                   "stddev", "corr",    "least",          "greatest", "earliest",
                                   "latest", "collect", "histogram",      "attr"};
    Copy(0, 0, record_head::kWidth + groups.keys);
    std::string line =
        fmt::format("Groups keys=[{}]", fmt::join(std::span(columns).last(groups.keys), ", "));
    if (const std::optional<RecordWindow>& window = groups.window) {
      columns.insert(columns.end(), {"windowstart", "windowend"});
      line += window->is_session()
                  ? fmt::format(" gap={}ms", window->size)
                  : fmt::format(" size={}ms advance={}ms", window->size, window->advance);
      line += fmt::format(" grace={}ms{}", window->grace, window->gives_once ? " final" : "");
    }
    for (const RecordCall& call : groups.calls)
      columns.push_back(
          fmt::format("{}({})", kCalls.at(static_cast<size_t>(call.kind)), List(call.arguments)));
    return fmt::format("{} calls=[{}]", line,
                       fmt::join(std::span(columns).last(groups.calls.size()), ", "));
  }

  std::string operator()(const NetRecords& net) const { return Keyed("NetRecords", net.key); }
  std::string operator()(const LatestRows& latest) const { return Keyed("LatestRows", latest.key); }

  std::string Keyed(std::string_view name, const TableKey& key) const {
    columns = inputs[0];
    return fmt::format("{} key=[{}]", name, List(key.columns));
  }

  std::string List(std::span<const uint32_t> places) const {
    std::string list;
    for (const uint32_t place : places) list += (list.empty() ? "" : ", ") + inputs[0][place];
    return list;
  }

  void Copy(size_t input, size_t first, size_t end) const {
    for (size_t place = first; place < end; ++place) columns.push_back(inputs[input][place]);
  }

  std::span<const Names> inputs;
  Names& columns;
};

}  // namespace

std::string DescribeRecords(const Records& node, std::span<const std::vector<std::string>> inputs,
                            std::vector<std::string>& columns) {
  return std::visit(RecordsPrinter{inputs, columns}, node.kind);
}

std::string_view StateOfRecords(const Records& node, bool& ends) {
  return std::visit(Overloaded{[&](const RecordJoin& join) {
                                 ends = join.kind == RecordJoin::Kind::kStreams;
                                 return ends ? "rows that can still match" : "each table's rows";
                               },
                               [&](const RecordGroups& groups) {
                                 ends = groups.window.has_value();
                                 return ends ? "open windows" : "groups";
                               },
                               [&](const NetRecords& net) {
                                 ends = net.key.lasts.has_value();
                                 return "keys";
                               },
                               [&](const LatestRows& latest) {
                                 ends = latest.key.lasts.has_value();
                                 return "each key's row";
                               }},
                    node.kind);
}

}  // namespace freshet
