// Types those of Flink's functions of strings that are made of others.

#include <fmt/core.h>

#include <utility>

#include "sql/expr/build.h"
#include "sql/flink/casts.h"
#include "sql/flink/function_call.h"
#include "sql/flink/literals.h"
#include "sql/functions/flink_types.h"
#include "sql/types/byte_strings.h"

namespace freshet {
namespace {

std::vector<Expr> TakeTexts(FlinkCall& call) {
  std::vector<Expr> texts;
  texts.reserve(call.size());
  for (size_t i = 0; i < call.size(); ++i) texts.push_back(call.TakeText(i));
  return texts;
}

// Of a string or of bytes.
Expr TakeBytes(FlinkCall& call, size_t index) {
  if (call.TypeOf(index).id == TypeId::kBytea) return call.Take(index).expr;
  return FlinkConvert(call.TakeText(index), TypeId::kBytea);
}

// A balanced tree, so that a long list is not a deep one.
Expr Joined(std::span<Expr> parts) {
  if (parts.size() == 1) return std::move(parts[0]);
  const size_t half = parts.size() / 2;
  return MakeCall("||", Joined(parts.first(half)), Joined(parts.subspan(half)));
}

Expr Concat(FlinkCall& call) {
  std::vector<Expr> parts = TakeTexts(call);
  return Joined(parts);
}

Expr ConcatWithSeparator(FlinkCall& call) { return MakeCall("concat_ws", TakeTexts(call)); }

Expr Instr(FlinkCall& call) { return MakeCall("position", TakeTexts(call)); }

Expr StartsWith(FlinkCall& call) {
  if (call.TypeOf(0).id != TypeId::kBytea) return call.Apply("starts_with");
  return MakeCall("=", call.Apply("position"), IntLiteral(1));
}

// NULL if there is no length or nothing to pad with.
Expr Pad(FlinkCall& call) {
  Expr length = call.Take(1, TypeId::kInt32);
  Expr filler = MakeForm(Form::kNullIf, ExprList(call.TakeText(2), TextLiteral("")));
  Expr is_sound = MakeCall(">=", call.context().expansion.Copy(length), IntLiteral(0));
  length = MakeForm(Form::kCase,
                    ExprList(std::move(is_sound), std::move(length), MakeNull(TypeId::kInt32)));
  return MakeCall(call.name(), ExprList(call.TakeText(0), std::move(length), std::move(filler)));
}

Expr Translate(FlinkCall& call) {
  std::vector<Expr> args = TakeTexts(call);
  for (Expr& characters : std::span(args).subspan(1))
    characters = MakeForm(Form::kCoalesce, ExprList(std::move(characters), TextLiteral("")));
  return MakeCall("translate", std::move(args));
}

// The separator may be a character's code.
Expr SplitIndex(FlinkCall& call) {
  Expr separator = IntegerBits(call.TypeOf(1)) != 0
                       ? MakeCall("flink.chr", call.Take(1, TypeId::kInt64))
                       : call.TakeText(1);
  return MakeCall("flink.split_index",
                  ExprList(call.TakeText(0), std::move(separator), call.Take(2, TypeId::kInt64)));
}

Expr Elt(FlinkCall& call) {
  std::vector<Expr> choices = CoerceToCommonType(call.TakeFrom(1), "ELT", call.context());
  const Type type = choices[0].type;
  return MakeSubscript(MakeCallAs(ArrayType(type), "array", std::move(choices)),
                       ExprList(call.Take(0, TypeId::kInt32)));
}

Expr Printf(FlinkCall& call) {
  std::vector<Expr> args = ExprList(call.TakeText(0));
  for (Located& arg : call.TakeFrom(1))
    args.push_back(CoerceUnknownToText(std::move(arg), call.context().parameters));
  return MakeCall("flink_printf", std::move(args));
}

Expr HexDigest(FlinkCall& call) {
  std::string name = call.name() == "sha1" ? "flink_sha1" : std::string(call.name());
  if (name == "sha2") {
    const auto bits = call.TakeConstant(1, TypeId::kInt32).Get<int32_t>();
    if (bits != 224 && bits != 256 && bits != 384 && bits != 512) {
      throw SqlError(SqlState::kInvalidParameterValue, "SHA2 takes 224, 256, 384 or 512 bits")
          .At(call.position());
    }
    name = fmt::format("sha{}", bits);
  }
  return MakeCall("encode", MakeCall(name, TakeBytes(call, 0)), TextLiteral("hex"));
}

Expr ToBase64(FlinkCall& call) { return MakeCall("flink_to_base64", TakeBytes(call, 0)); }

Expr BytesLiteral(FlinkCall& call) {
  Arena arena;
  const Value digits = call.TakeConstant(0, TypeId::kText);
  return MakeConstant(
      Value::Text(DecodeHex(digits.Get<std::string_view>(), arena).bytes, TypeId::kBytea));
}

// SIMILAR TO has no escape character unless it names one.
Expr SimilarPattern(FlinkCall& call) {
  std::vector<Expr> args = TakeTexts(call);
  if (args.size() == 1) args.push_back(TextLiteral(""));
  return MakeCall("similar_to_escape", std::move(args));
}

Expr RandomUuid(FlinkCall& /*call*/) {
  return MakeCast(MakeCall("flink_random_uuid", std::vector<Expr>()), TypeId::kText);
}

constexpr FlinkFunction kStringFunctions[] = {
    {"bytes_literal", 1, 1, BytesLiteral},
    {"concat", 1, kAnyNumber, Concat},
    {"concat_ws", 2, kAnyNumber, ConcatWithSeparator},
    {"elt", 2, kAnyNumber, Elt},
    {"instr", 2, 2, Instr},
    {"lpad", 3, 3, Pad},
    {"printf", 1, kAnyNumber, Printf},
    {"rpad", 3, 3, Pad},
    {"sha1", 1, 1, HexDigest},
    {"sha2", 2, 2, HexDigest},
    {"sha224", 1, 1, HexDigest},
    {"sha256", 1, 1, HexDigest},
    {"sha384", 1, 1, HexDigest},
    {"sha512", 1, 1, HexDigest},
    {"similar_to_escape", 1, 2, SimilarPattern},
    {"split_index", 3, 3, SplitIndex},
    {"startswith", 2, 2, StartsWith},
    {"to_base64", 1, 1, ToBase64},
    {"translate", 3, 3, Translate},
    {"uuid", 0, 0, RandomUuid},
};

}  // namespace

std::span<const FlinkFunction> FlinkStringFunctions() { return kStringFunctions; }

}  // namespace freshet
