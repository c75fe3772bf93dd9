// The look-ups behind regclass and its kin, and the functions that take names apart.

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>

#include "sql/functions/casts.h"
#include "sql/functions/catalog_inspector.h"
#include "sql/functions/environment.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

using Text = std::string_view;
using Cells = Scratch<CellListBuilder>;

Text NamedReg(TypeId kind, uint32_t oid, ObjectNames& names, Arena& arena) {
  const std::optional<std::string> name = oid == 0 ? std::nullopt : names.NameOf(kind, oid);
  return MakeRegBytes(oid, name.value_or(""), arena);
}

// `bytes` has an OID or a name, as ParseReg leaves it.
Text Complete(TypeId kind, Text bytes, ObjectNames& names, Arena& arena) {
  const bool has_only_name = OidOfReg(bytes) == 0 && !NameOfReg(bytes).empty();
  const uint32_t oid = has_only_name ? names.OidOf(kind, NameOfReg(bytes)) : OidOfReg(bytes);
  return NamedReg(kind, oid, names, arena);
}

Text CompleteValue(Text bytes, const KernelCall& call, Arena& arena, Cells& cells) {
  ObjectNames& names = EnvironmentOf(call).catalog();
  if (call.result.id != TypeId::kArray) return Complete(call.result.id, bytes, names, arena);
  const Array array{bytes};
  for (size_t i = 0; i < array.size(); ++i) {
    const Cell element = array.elements()[i];
    cells.Add(element ? Complete(ElementType(call.result).id, *element, names, arena) : element);
  }
  return MakeArray(cells, array.dimensions(), arena).bytes;
}

Column CastToReg(const KernelCall& call) {
  const Operand& given = call.args[0];
  const Operand partial{CastColumn(given.column, call.result, /*is_explicit=*/true, call.errors),
                        given.is_constant};
  KernelCall completion = call;
  completion.args = {&partial, 1};
  return kKernelOf<CompleteValue>(completion);
}

bool MeansNoObject(SqlState state) {
  return state == SqlState::kUndefinedTable || state == SqlState::kUndefinedObject ||
         state == SqlState::kUndefinedFunction || state == SqlState::kAmbiguousFunction ||
         state == SqlState::kInvalidSchemaName;
}

// Unlike the cast, this takes digits for a name.
template <TypeId kKind>
std::optional<Reg<kKind>> FindByName(Text name, const KernelCall& call, Arena& arena) {
  ObjectNames& names = EnvironmentOf(call).catalog();
  const bool is_number = !name.empty() && std::ranges::all_of(name, IsDigit);
  if (is_number || name == "-") return std::nullopt;
  try {
    return Reg<kKind>{NamedReg(kKind, names.OidOf(kKind, name), names, arena)};
  } catch (const SqlError& error) {
    if (!MeansNoObject(error.state())) throw;
    return std::nullopt;
  }
}

// Only the catalog knows whether the name of a declared type needs its schema.
RegType TypeOf(std::optional<AnyValue> /*value*/, const KernelCall& call, Arena& arena) {
  const Type type = WithoutModifier(call.args[0].column.type());
  const Type named = type.id == TypeId::kArray && !IsVectorType(type) ? ElementType(type) : type;
  if (DeclarationOf(named).oid == 0) return RegType::Make(TypeOid(type), TypeName(type), arena);
  return {NamedReg(TypeId::kRegType, TypeOid(type), EnvironmentOf(call).catalog(), arena)};
}

// Reads the names of a.b."C" from the front of a text.
class NameReader {
 public:
  explicit NameReader(Text text) : text_(text), rest_(TrimSpaces(text)) {}

  bool at_end() const { return rest_.empty(); }

  std::string ReadName(bool follows_dot) {
    std::string name = rest_.starts_with('"') ? ReadQuoted() : ReadWord(follows_dot);
    rest_ = TrimSpaces(rest_);
    return name;
  }

  bool SkipDot() {
    if (!rest_.starts_with('.')) return false;
    rest_ = TrimSpaces(rest_.substr(1));
    return true;
  }

  SqlError Invalid(std::string detail = {}) const {
    return SqlError(SqlState::kInvalidParameterValue,
                    fmt::format("string is not a valid identifier: \"{}\"", text_))
        .WithDetail(std::move(detail));
  }

 private:
  static bool StartsWord(char character) {
    return IsLetter(character) || character == '_' || static_cast<uint8_t>(character) >= 0x80;
  }

  std::string ReadQuoted() {
    std::string name;
    for (;;) {
      const size_t end = rest_.find('"', 1);
      if (end == Text::npos) throw Invalid("String has unclosed double quotes.");
      name += rest_.substr(1, end - 1);
      rest_.remove_prefix(end + 1);
      if (!rest_.starts_with('"')) break;
      name += '"';
    }
    if (name.empty()) throw Invalid("Quoted identifier must not be empty.");
    return name;
  }

  std::string ReadWord(bool follows_dot) {
    if (rest_.starts_with('.')) throw Invalid("No valid identifier before \".\".");
    if (at_end() || !StartsWord(rest_[0]))
      throw Invalid(follows_dot ? "No valid identifier after \".\"." : "");
    std::string name;
    while (!at_end() && (StartsWord(rest_[0]) || IsDigit(rest_[0]) || rest_[0] == '$')) {
      name += ToLower(rest_[0]);
      rest_.remove_prefix(1);
    }
    return name;
  }

  Text text_;
  Text rest_;
};

ArrayOf<Text> ParseIdentifier(Text text, bool is_strict, Arena& arena, Cells& names) {
  NameReader reader(text);
  do {
    names.AddValue(reader.ReadName(/*follows_dot=*/names.size() > 0));
  } while (reader.SkipDot());
  if (is_strict && !reader.at_end()) throw reader.Invalid();
  return MakeArray(names, arena);
}

}  // namespace

void RegisterObjectNames(FunctionRegistry& registry) {
  using enum TypeId;
  constexpr Volatility kStable = Volatility::kStable;
  // Each call has the reg type that it casts to.
  registry.AddKernel("as_reg", {kAny}, kRegClass, CastToReg).WithVolatility(kStable).Internal();
  registry.Add<FindByName<kRegClass>>("to_regclass", kStable);
  registry.Add<FindByName<kRegType>>("to_regtype", kStable);
  registry.Add<FindByName<kRegProc>>("to_regproc", kStable);
  registry.Add<FindByName<kRegProcedure>>("to_regprocedure", kStable);
  registry.Add<FindByName<kRegNamespace>>("to_regnamespace", kStable);
  registry.Add<FindByName<kRegRole>>("to_regrole", kStable);
  registry.Add<TypeOf>("pg_typeof", kStable);
  registry.Add<ParseIdentifier>("parse_ident").Names({"str", "strict"}).Defaults({"true"});
}

}  // namespace freshet
