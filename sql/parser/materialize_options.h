// Materialize's lists of options, as in (TOPIC 'a', START OFFSET (0, 7)), and the clauses that its
// statements share. A value may be a password, so no error here quotes one.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/ast/feed.h"
#include "sql/parser/token_stream.h"

namespace freshet::materialize {

using ConnectorOptions = std::vector<ast::ConnectorOption>;

// One of its options, and ours that means the same.
struct Equivalent {
  std::string_view phrase;
  std::string_view option;
};

// Calls `accept` at each option of a list. It takes that option, or else returns false for a 0A000
// that says what `owner` is, as in "a Kafka sink".
void ParseOptionList(TokenStream& in, std::string_view owner, const std::function<bool()>& accept);

// Takes the name of an option and any "=". It must not merely begin a longer name.
bool AcceptOption(TokenStream& in, std::string_view phrase);

std::string ParseOptionText(TokenStream& in);
std::string ParseOptionTexts(TokenStream& in);  // (a, b) or [a, b], as "a,b".

// If one of `equivalents` is next, adds it with its value, which may be SECRET name.
bool AcceptEquivalent(TokenStream& in, std::span<const Equivalent> equivalents,
                      ConnectorOptions& options);

ast::ConnectorOption MakeOption(std::string_view name, std::string value, size_t position);

ast::ConnectorOption ParseConnectionName(TokenStream& in);  // CONNECTION name

void AcceptCluster(TokenStream& in, ast::FeedDefinition& feed);  // [IN CLUSTER name]
bool AcceptSize(TokenStream& in, ast::FeedDefinition& feed);     // The option SIZE.

// For the statements that cannot say that it has no effect.
void RefuseCluster(const TokenStream& in);

}  // namespace freshet::materialize
