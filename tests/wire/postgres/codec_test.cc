#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "sql/types/value.h"
#include "wire/postgres/backend_writer.h"
#include "wire/postgres/frontend_messages.h"
#include "wire/postgres/input_buffer.h"

namespace freshet::pg {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

std::string Int16(int value) { return {static_cast<char>(value >> 8), static_cast<char>(value)}; }
std::string Int32(int value) { return Int16(value >> 16) + Int16(value); }
std::string String(const std::string& text) { return text + '\0'; }
std::string Sized(const std::string& bytes) {
  return Int32(static_cast<int>(bytes.size())) + bytes;
}
std::string Framed(char type, const std::string& body) {
  return type + Int32(static_cast<int>(body.size()) + 4) + body;
}

void Feed(InputBuffer& buffer, std::string_view bytes) {
  while (!bytes.empty()) {
    const std::span<char> space = buffer.Space();
    const size_t count = bytes.copy(space.data(), space.size());
    buffer.Received(count);
    bytes.remove_prefix(count);
  }
}

std::string CodeOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const SqlError& error) {
    return SqlStateCode(error.state());
  }
  return "no error";
}

std::string SampleBind() {
  const std::string formats = Int16(2) + Int16(0) + Int16(1);
  const std::string parameters = Int16(2) + Sized("42") + Int32(-1);
  return String("portal") + String("statement") + formats + parameters + Int16(1) + Int16(1);
}

TEST(InputBufferTest, CutsMessagesWhereverTheBytesAreSplit) {
  const std::vector<std::string> bodies = {"first", "", std::string(20'000, 'x'), "last"};
  std::string stream;
  for (const std::string& body : bodies) stream += Framed('Q', body);

  for (const size_t piece : {1, 3, 7, 5000, 30'000}) {
    InputBuffer buffer;
    std::vector<std::string> seen;
    for (size_t at = 0; at < stream.size(); at += piece) {
      Feed(buffer, std::string_view(stream).substr(at, piece));
      while (const std::optional<Frame> frame = buffer.PeekMessage()) {
        seen.emplace_back(frame->body);
        buffer.Consume(*frame);
      }
    }
    EXPECT_EQ(seen, bodies) << "in pieces of " << piece;
  }
}

TEST(InputBufferTest, MemoryFollowsTheBytesThatArrive) {
  constexpr int kLength = 1 << 20;
  InputBuffer buffer;
  Feed(buffer, 'Q' + Int32(kLength));
  EXPECT_FALSE(buffer.PeekMessage());
  EXPECT_LT(buffer.Space().size(), 10'000);

  Feed(buffer, std::string(kLength - 4, 'x'));
  while (const std::optional<Frame> frame = buffer.PeekMessage()) buffer.Consume(*frame);
  EXPECT_LT(buffer.Space().size(), 10'000);
}

TEST(InputBufferTest, RefusesLengthsOutOfRange) {
  for (const int length : {-1, 0, 3, static_cast<int>(kMaxMessageBytes) + 1}) {
    InputBuffer buffer;
    Feed(buffer, 'Q' + Int32(length));
    EXPECT_EQ(CodeOf([&] { buffer.PeekMessage(); }), "08P01") << length;
  }
  for (const int length : {-1, 7, static_cast<int>(kMaxStartupBytes) + 1}) {
    InputBuffer buffer;
    Feed(buffer, Int32(length));
    EXPECT_EQ(CodeOf([&] { buffer.PeekStartupPacket(); }), "08P01") << length;
  }
}

TEST(FrontendMessagesTest, DecodesStartupPackets) {
  const std::string body = Int16(3) + Int16(2) + String("user") + String("ada") +
                           String("_pq_.extra") + String("on") + String("");
  const auto startup = std::get<StartupMessage>(DecodeStartupPacket(body));
  EXPECT_EQ(startup.minor_version, 2);
  EXPECT_THAT(startup.parameters, ElementsAre(Pair("user", "ada")));
  EXPECT_THAT(startup.protocol_options, ElementsAre("_pq_.extra"));

  const StartupPacket cancel = DecodeStartupPacket(Int32(80877102) + Int32(7) + Int32(-9));
  EXPECT_EQ(std::get<CancelRequest>(cancel).key, (BackendKey{7, -9}));
  EXPECT_TRUE(std::holds_alternative<SslRequest>(DecodeStartupPacket(Int32(80877103))));
  EXPECT_TRUE(std::holds_alternative<GssRequest>(DecodeStartupPacket(Int32(80877104))));
  EXPECT_EQ(CodeOf([] { DecodeStartupPacket(Int16(2) + Int16(0)); }), "0A000");
}

TEST(FrontendMessagesTest, DecodesCommandLineOptions) {
  EXPECT_THAT(DecodeCommandLineOptions(R"( -c a=1  -cb=x\ y --c-d=e=f)"),
              ElementsAre(Pair("a", "1"), Pair("b", "x y"), Pair("c_d", "e=f")));
  for (const char* options : {"-c", "-c a", "-B 100", "a=1"}) {
    EXPECT_EQ(CodeOf([&] { DecodeCommandLineOptions(options); }), "42601") << options;
  }
}

TEST(FrontendMessagesTest, DecodesBind) {
  const std::string body = SampleBind();
  Bind bind;
  DecodeBind(body, bind);
  EXPECT_EQ(bind.portal, "portal");
  EXPECT_EQ(bind.statement, "statement");
  EXPECT_THAT(bind.parameter_formats, ElementsAre(Format::kText, Format::kBinary));
  EXPECT_THAT(bind.parameters, ElementsAre("42", std::nullopt));
  EXPECT_EQ(FormatAt(bind.result_formats, 5), Format::kBinary);
}

TEST(FrontendMessagesTest, RefusesABodyOfAnyOtherLength) {
  const std::string body = SampleBind();
  Bind bind;
  for (size_t length = 0; length < body.size(); ++length) {
    EXPECT_EQ(CodeOf([&] { DecodeBind(body.substr(0, length), bind); }), "08P01") << length;
  }
  EXPECT_EQ(CodeOf([&] { DecodeBind(body + 'x', bind); }), "08P01");
}

TEST(FrontendMessagesTest, RefusesBadContent) {
  EXPECT_EQ(CodeOf([] { DecodeQuery(String("SELECT '\xff'")); }), "22021");
  EXPECT_EQ(CodeOf([] { DecodeTarget('X' + String("")); }), "08P01");
  EXPECT_EQ(CodeOf([] { DecodeFrontendType('?'); }), "08P01");
}

TEST(BackendWriterTest, WritesEachValueInItsFormat) {
  const Column number = Value::Of<int32_t>(TypeId::kInt32, 258).column();
  const std::vector<Column> columns = {number, number, Value::Null(TypeId::kText).column()};
  const std::vector<Format> formats = {Format::kText, Format::kBinary, Format::kText};
  BackendWriter writer;
  writer.DataRow(columns, 0, formats);
  EXPECT_EQ(writer.bytes(), Framed('D', Int16(3) + Sized("258") + Sized(Int32(258)) + Int32(-1)));
}

TEST(BackendWriterTest, DescribesColumns) {
  const std::vector<Field> fields = {{"code", VarcharType(8)}};
  BackendWriter writer;
  writer.RowDescription(fields, {});
  const std::string origin = Int32(0) + Int16(0);
  const std::string type = Int32(1043) + Int16(-1) + Int32(12);
  EXPECT_EQ(writer.bytes(), Framed('T', Int16(1) + String("code") + origin + type + Int16(0)));
}

TEST(BackendWriterTest, CountsAnErrorsPositionInCharactersFromOne) {
  const std::string sql = "SELECT 'é€', x";
  BackendWriter writer;
  writer.Report(Severity::kError, SqlError(SqlState::kUndefinedColumn, "no x").At(sql.find('x')),
                sql);
  EXPECT_THAT(std::string(writer.bytes()),
              HasSubstr(String("C42703") + String("Mno x") + String("P14")));
}

}  // namespace
}  // namespace freshet::pg
