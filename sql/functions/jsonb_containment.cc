// The operators that ask what a jsonb value holds.

#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/jsonb.h"

namespace freshet {
namespace {

using Text = std::string_view;

bool IsString(Jsonb value, Text text) {
  return value.kind() == JsonKind::kString && value.string() == text;
}

bool HasKey(Jsonb doc, Text key) noexcept {
  if (doc.kind() == JsonKind::kObject) return doc.Find(key).has_value();
  for (size_t i = 0; i < doc.size(); ++i) {
    if (IsString(doc.element(i), key)) return true;
  }
  return IsString(doc, key);
}

// Whether HasKey gives `answer` for some key. NULL keys do not count.
bool SomeKeyGives(Jsonb doc, ArrayOf<Text> keys, bool answer) {
  for (size_t i = 0; i < keys.size(); ++i) {
    const std::optional<Text> key = keys[i];
    if (key && HasKey(doc, *key) == answer) return true;
  }
  return false;
}

bool HasAnyKey(Jsonb doc, ArrayOf<Text> keys) noexcept { return SomeKeyGives(doc, keys, true); }
bool HasAllKeys(Jsonb doc, ArrayOf<Text> keys) noexcept { return !SomeKeyGives(doc, keys, false); }

bool Covers(Jsonb whole, Jsonb part);

bool SomeElementCovers(Jsonb array, Jsonb part) {
  for (size_t i = 0; i < array.size(); ++i) {
    if (Covers(array.element(i), part)) return true;
  }
  return false;
}

bool Covers(Jsonb whole, Jsonb part) {
  if (whole.kind() != part.kind()) return false;
  if (part.is_scalar()) return Compare(whole, part) == 0;
  for (size_t i = 0; i < part.size(); ++i) {
    if (part.kind() == JsonKind::kArray) {
      if (!SomeElementCovers(whole, part.element(i))) return false;
    } else {
      const std::optional<Jsonb> value = whole.Find(part.key(i));
      if (!value || !Covers(*value, part.value(i))) return false;
    }
  }
  return true;
}

// Only at the top does an array contain a bare scalar.
bool Contains(Jsonb whole, Jsonb part) noexcept {
  if (whole.kind() == JsonKind::kArray && part.is_scalar()) return SomeElementCovers(whole, part);
  return Covers(whole, part);
}

bool IsContainedBy(Jsonb part, Jsonb whole) noexcept { return Contains(whole, part); }

}  // namespace

void RegisterJsonbContainment(FunctionRegistry& registry) {
  registry.Add<HasKey>("?");
  registry.Add<HasAnyKey>("?|");
  registry.Add<HasAllKeys>("?&");
  registry.Add<Contains>("@>");
  registry.Add<IsContainedBy>("<@");
  // For drivers that take ? for a parameter.
  registry.Add<HasKey>("jsonb_exists");
  registry.Add<HasAnyKey>("jsonb_exists_any");
  registry.Add<HasAllKeys>("jsonb_exists_all");
}

}  // namespace freshet
