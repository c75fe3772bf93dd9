#include "wire/delta/table_state.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "wire/formats/json_lookup.h"

namespace freshet::delta {
namespace {

using parquet::LeafValue;
using parquet::LeafValues;

SqlError Lacks(std::string_view member) {
  return {SqlState::kDataCorrupted, fmt::format("an action has no valid \"{}\"", member)};
}

int64_t NumberIn(Json action, std::string_view member) {
  const std::string_view text = MemberOf(action, member).trimmed().bytes;
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) throw Lacks(member);
  return number;
}

std::vector<std::string> StringsIn(Json action, std::string_view member) {
  std::vector<std::string> strings;
  for (const Json item : ItemsOf(MemberOf(action, member))) strings.push_back(StringOf(item));
  return strings;
}

Protocol ProtocolOf(Json action) {
  return {NumberIn(action, "minReaderVersion"), NumberIn(action, "minWriterVersion"),
          StringsIn(action, "writerFeatures")};
}

Metadata MetadataOf(Json action) {
  Metadata metadata{StringOf(MemberOf(action, "id")), StringOf(MemberOf(action, "schemaString")),
                    StringsIn(action, "partitionColumns")};
  if (metadata.schema.empty()) throw Lacks("schemaString");
  const Json configuration = MemberOf(action, "configuration");
  if (configuration.kind() != JsonKind::kObject) return metadata;
  for (JsonCursor cursor(configuration); cursor.Next();)
    metadata.configuration[StringOf(cursor.key())] = StringOf(cursor.value());
  return metadata;
}

bool IsPresent(Json action) { return action.kind() == JsonKind::kObject; }

void TakeDefinition(Json actions, TableState& state) {
  if (const Json action = MemberOf(actions, "protocol"); !state.protocol && IsPresent(action))
    state.protocol = ProtocolOf(action);
  if (const Json action = MemberOf(actions, "metaData"); !state.metadata && IsPresent(action))
    state.metadata = MetadataOf(action);
}

std::vector<std::string> TextsOf(const LeafValues& values) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const LeafValue& value : values) texts.push_back(value.text);
  return texts;
}

const LeafValue* ValueAt(const LeafValues& values, int64_t place) {
  const auto found = std::ranges::lower_bound(values, place, {}, &LeafValue::place);
  return found != values.end() && found->place == place ? &*found : nullptr;
}

LeafValue ValueInRow(const parquet::LeafReader& checkpoint, std::string_view path, int64_t row) {
  const LeafValues values = checkpoint.Read(path);
  const LeafValue* value = ValueAt(values, row);
  if (value == nullptr) throw Lacks(path);
  return *value;
}

// A checkpoint has one protocol and one metaData, so all the values below those are theirs.
std::optional<Protocol> ProtocolOf(const parquet::LeafReader& checkpoint) {
  const LeafValues reader = checkpoint.Read("protocol.minReaderVersion");
  if (reader.empty()) return std::nullopt;
  return Protocol{reader[0].number,
                  ValueInRow(checkpoint, "protocol.minWriterVersion", reader[0].place).number,
                  TextsOf(checkpoint.Read("protocol.writerFeatures"))};
}

std::optional<Metadata> MetadataOf(const parquet::LeafReader& checkpoint) {
  const LeafValues id = checkpoint.Read("metaData.id");
  if (id.empty()) return std::nullopt;
  Metadata metadata{id[0].text, ValueInRow(checkpoint, "metaData.schemaString", id[0].place).text,
                    TextsOf(checkpoint.Read("metaData.partitionColumns"))};
  const LeafValues values = checkpoint.Read("metaData.configuration", 1);
  for (const LeafValue& key : checkpoint.Read("metaData.configuration", 0)) {
    const LeafValue* value = ValueAt(values, key.place);
    metadata.configuration[key.text] = value != nullptr ? value->text : "";
  }
  return metadata;
}

}  // namespace

void TableState::ReadJson(std::string_view actions) {
  Json recap;
  bool has_action = false;
  while (!actions.empty()) {
    const Json line{actions.substr(0, actions.find('\n'))};
    actions.remove_prefix(std::min(line.bytes.size() + 1, actions.size()));
    if (line.bytes.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    CheckJson(line.bytes);
    has_action = true;
    TakeDefinition(line, *this);
    if (const Json info = MemberOf(line, "commitInfo"); IsPresent(info))
      recap = MemberOf(info, kRecapMember);
    const Json txn = MemberOf(line, "txn");
    if (!position && IsPresent(txn) && StringOf(MemberOf(txn, "appId")) == application)
      position = NumberIn(txn, "version");
  }
  if (!has_action) throw SqlError(SqlState::kDataCorrupted, "it is empty");
  TakeDefinition(recap, *this);
}

void TableState::ReadParquet(const parquet::LeafReader& checkpoint) {
  if (!protocol) protocol = ProtocolOf(checkpoint);
  if (!metadata) metadata = MetadataOf(checkpoint);
  if (position) return;
  for (const LeafValue& id : checkpoint.Read("txn.appId")) {
    if (id.text == application) position = ValueInRow(checkpoint, "txn.version", id.place).number;
  }
}

}  // namespace freshet::delta
