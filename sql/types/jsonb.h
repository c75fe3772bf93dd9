// The type jsonb: JSON in a binary form, in which every part is itself a whole value.
//
// JSON's null has no bytes. Any other value starts with its JsonKind, which is followed by
//   string    its text
//   number    the cell of its numeric
//   boolean   one byte
//   array     its depth in two bytes, and a list of cells (cell.h)
//   object    likewise, each key's text followed by its value. Shorter keys come first, and keys of
//             one length go by their bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/cell.h"
#include "sql/types/json.h"

namespace freshet {

// All that it gives points into `bytes`. Each accessor needs a value of its kind.
struct Jsonb {
  JsonKind kind() const {
    return bytes.empty() ? JsonKind::kNull : static_cast<JsonKind>(bytes[0]);
  }
  bool is_scalar() const { return kind() < JsonKind::kArray; }

  bool boolean() const { return bytes[1] != 0; }
  Numeric number() const { return NumericFromCell(bytes.substr(1)); }
  std::string_view string() const { return bytes.substr(1); }

  // The elements of an array or the members of an object; 0 for a scalar.
  size_t size() const {
    if (is_scalar()) return 0;
    return kind() == JsonKind::kArray ? cells().size() : cells().size() / 2;
  }
  Jsonb element(size_t index) const { return {cells()[index].value_or("")}; }
  std::string_view key(size_t index) const { return cells()[2 * index].value_or(""); }
  Jsonb value(size_t index) const { return element(2 * index + 1); }

  // Nothing too if this is no object.
  std::optional<Jsonb> Find(std::string_view wanted) const;

  CellList cells() const { return CellList(bytes.substr(kContainerHeaderBytes)); }

  static constexpr size_t kContainerHeaderBytes = 3;

  std::string_view bytes;
};

// Builds a value from its parts in the order of JSON's text, and copies all that it is given.
// Members may come in any order, and of equal keys the last one wins. Throws past kMaxJsonDepth
// or kMaxValueBytes.
class JsonbBuilder {
 public:
  void AddNull() { Add({}); }
  void AddBool(bool value);
  void AddNumber(const Numeric& value);  // A finite one.
  void AddString(std::string_view text);
  void Add(Jsonb value);

  void BeginArray();
  void EndArray();
  void BeginObject();
  void AddKey(std::string_view key);  // Before each value of an object.
  void EndObject();

  // Needs exactly one whole value, and leaves the builder empty.
  Jsonb Finish(Arena& arena);
  void Clear();

 private:
  void Begin();
  void End(JsonKind kind);
  void StartPart();
  std::string_view Part(size_t index) const;
  void OrderMembers(size_t first);

  std::string bytes_;             // The finished parts of all open containers.
  std::vector<uint32_t> starts_;  // Of those parts.
  std::vector<size_t> open_;      // For each open container, the index of its first part.
  std::vector<uint32_t> order_;   // Scratch for End, as are the rest.
  std::vector<uint32_t> members_;
  std::string container_;
};

// These throw PostgreSQL's errors. The second adds the value to what is being built.
Jsonb ParseJsonb(std::string_view text, Arena& arena);
void ParseJsonb(std::string_view text, JsonbBuilder& out);

void AppendJsonb(Jsonb value, std::string& out);

// -1, 0 or 1, in PostgreSQL's order.
int Compare(Jsonb left, Jsonb right);

// An oddity of that order: as a whole value, an empty array precedes even the scalars.
inline bool SortsFirst(Jsonb value) {
  return value.kind() == JsonKind::kArray && value.size() == 0;
}

}  // namespace freshet
