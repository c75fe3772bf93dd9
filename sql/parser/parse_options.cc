#include "sql/parser/parse_options.h"

#include <fmt/core.h>

#include <string>

#include "sql/parser/errors.h"
#include "sql/parser/materialize.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/spelling.h"

namespace freshet {
namespace {

SqlError MalformedOptions(const TokenStream& in) {
  return SqlError(SqlState::kSyntaxError, "syntax error in the list of options")
      .WithHint(
          "Write each as name = 'value', name = SECRET secret_name or connection = "
          "connection_name, with commas between them.")
      .At(in.position());
}

SqlError MalformedSecret(const TokenStream& in) {
  return SqlError(SqlState::kSyntaxError, "syntax error in the definition of a secret")
      .WithHint("The secret's name is followed by AS 'value'.")
      .At(in.position());
}

ast::Name ParseOptionName(TokenStream& in) {
  if (!in.At(TokenKind::kString)) return ParseDottedName(in);
  if (!in.AtAny({"=", ",", ")"}, 1)) throw MalformedOptions(in);
  const Token& name = in.Take();
  return {FoldToLower(name.text), name.position};
}

// Without a name after it, the word is a value like any other.
bool AcceptReferenceWord(TokenStream& in, std::string_view word) {
  return !in.AtAny({",", ")", "."}, 1) && in.Accept(word);
}

// AS FILE asks for the path of a file with the secret in it. Kafka's client takes the same contents
// under another name, so no secret need be written out.
void PassAsContents(ast::Name& option, size_t position) {
  for (const std::string_view part : {"ca", "certificate", "key"}) {
    if (option.text != fmt::format("properties.ssl.{}.location", part)) continue;
    option.text = fmt::format("properties.ssl.{}.pem", part);
    return;
  }
  throw NotSupported(fmt::format("AS FILE for option \"{}\"", option.text), position);
}

ast::ConnectorOption ParseConnectorOption(TokenStream& in) {
  ast::ConnectorOption option{ParseOptionName(in)};
  if (!in.Accept("=")) throw MalformedOptions(in);
  const bool names_connection = option.name.text == "connection";
  if (AcceptReferenceWord(in, names_connection ? "connection" : "secret") || names_connection) {
    if (!AtName(in)) throw MalformedOptions(in);
    option.reference = ParseQualifiedName(in);
    const size_t position = in.position();
    if (in.Accept("as file")) PassAsContents(option.name, position);
  } else {
    if (!AtPlainValue(in)) throw MalformedOptions(in);
    option.value = ParsePlainValue(in);
  }
  if (!in.AtAny({",", ")"})) throw MalformedOptions(in);
  return option;
}

}  // namespace

std::vector<ast::ConnectorOption> ParseConnectorOptions(TokenStream& in) {
  if (!in.Accept("(")) throw MalformedOptions(in);
  std::vector<ast::ConnectorOption> options;
  // As in RisingWave, a comma may follow the last.
  do options.push_back(ParseConnectorOption(in));
  while (in.Accept(",") && !in.At(")"));
  in.Expect(")");
  return options;
}

ast::CreateSecret ParseCreateSecret(TokenStream& in) {
  ast::CreateSecret secret{.if_not_exists = in.Accept("if not exists")};
  if (!AtName(in)) throw MalformedSecret(in);
  secret.name = ParseQualifiedName(in);
  secret.contents = ParseSecretChange(in);
  return secret;
}

ast::CreateConnection ParseCreateConnection(TokenStream& in) {
  ast::CreateConnection connection{.if_not_exists = in.Accept("if not exists")};
  connection.name = ParseQualifiedName(in);
  if (in.Accept("to")) {
    connection.options = materialize::ParseConnection(in);
  } else {
    if (!in.Accept("with")) throw MalformedOptions(in);
    connection.options = ParseConnectorOptions(in);
  }
  return connection;
}

ast::AlterSecret ParseSecretChange(TokenStream& in) {
  ast::AlterSecret change;
  if (in.Accept("with")) change.options = ParseConnectorOptions(in);
  if (!in.Accept("as") || !in.At(TokenKind::kString)) throw MalformedSecret(in);
  change.value = in.Take().text;
  if (!in.At(";") && !in.At(TokenKind::kEnd)) throw MalformedSecret(in);
  return change;
}

ast::AlterConnection ParseConnectionChange(TokenStream& in) {
  if (in.Accept("reset")) return {.reset = ParseParenthesizedList(in, ParseOptionName)};
  if (in.AcceptAny({"connector with", "set"})) return {.set = ParseConnectorOptions(in)};
  throw SqlError(SqlState::kSyntaxError, "syntax error in the change of a connection")
      .WithHint("The name is followed by CONNECTOR WITH (...), SET (...) or RESET (...).")
      .At(in.position());
}

}  // namespace freshet
