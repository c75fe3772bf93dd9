// The one exception for whatever a client, a record or the machine can cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace freshet {

// Packs a five-character condition code into an integer.
constexpr uint64_t PackSqlState(std::string_view code) {
  uint64_t packed = 0;
  for (const char character : code) packed = packed << 8 | static_cast<uint8_t>(character);
  return packed;
}

// PostgreSQL's condition codes, in their order.
enum class SqlState : uint64_t {
  kSuccess = PackSqlState("00000"),
  kWarning = PackSqlState("01000"),
  kPrivilegeNotRevoked = PackSqlState("01006"),
  kPrivilegeNotGranted = PackSqlState("01007"),
  kConnectionFailure = PackSqlState("08006"),
  kProtocolViolation = PackSqlState("08P01"),
  kFeatureNotSupported = PackSqlState("0A000"),
  kInvalidGrantOperation = PackSqlState("0LP01"),
  kCardinalityViolation = PackSqlState("21000"),
  kDataException = PackSqlState("22000"),
  kStringDataRightTruncation = PackSqlState("22001"),
  kNumericValueOutOfRange = PackSqlState("22003"),
  kNullValueNotAllowed = PackSqlState("22004"),
  kInvalidDatetimeFormat = PackSqlState("22007"),
  kDatetimeFieldOverflow = PackSqlState("22008"),
  kInvalidTimeZoneDisplacement = PackSqlState("22009"),
  kInvalidUseOfEscapeCharacter = PackSqlState("2200C"),
  kSequenceGeneratorLimitExceeded = PackSqlState("2200H"),
  kSubstringError = PackSqlState("22011"),
  kDivisionByZero = PackSqlState("22012"),
  kInvalidPrecedingOrFollowingSize = PackSqlState("22013"),
  kInvalidArgumentForNtile = PackSqlState("22014"),
  kIntervalFieldOverflow = PackSqlState("22015"),
  kInvalidArgumentForNthValue = PackSqlState("22016"),
  kInvalidEscapeCharacter = PackSqlState("22019"),
  kInvalidRegularExpression = PackSqlState("2201B"),
  kInvalidArgumentForLogarithm = PackSqlState("2201E"),
  kInvalidArgumentForPower = PackSqlState("2201F"),
  kInvalidArgumentForWidthBucket = PackSqlState("2201G"),
  kInvalidRowCountInLimit = PackSqlState("2201W"),
  kInvalidRowCountInOffset = PackSqlState("2201X"),
  kCharacterNotInRepertoire = PackSqlState("22021"),
  kInvalidParameterValue = PackSqlState("22023"),
  kInvalidEscapeSequence = PackSqlState("22025"),
  kArraySubscriptError = PackSqlState("2202E"),
  kInvalidJsonText = PackSqlState("22032"),
  kInvalidSqlJsonSubscript = PackSqlState("22033"),
  kNonNumericSqlJsonItem = PackSqlState("22036"),
  kSingletonSqlJsonItemRequired = PackSqlState("22038"),
  kSqlJsonArrayNotFound = PackSqlState("22039"),
  kSqlJsonMemberNotFound = PackSqlState("2203A"),
  kSqlJsonNumberNotFound = PackSqlState("2203B"),
  kSqlJsonObjectNotFound = PackSqlState("2203C"),
  kInvalidTextRepresentation = PackSqlState("22P02"),
  kInvalidBinaryRepresentation = PackSqlState("22P03"),
  kBadCopyFileFormat = PackSqlState("22P04"),
  kUntranslatableCharacter = PackSqlState("22P05"),
  kRestrictViolation = PackSqlState("23001"),
  kNotNullViolation = PackSqlState("23502"),
  kForeignKeyViolation = PackSqlState("23503"),
  kUniqueViolation = PackSqlState("23505"),
  kCheckViolation = PackSqlState("23514"),
  kInvalidCursorState = PackSqlState("24000"),
  kActiveSqlTransaction = PackSqlState("25001"),
  kReadOnlySqlTransaction = PackSqlState("25006"),
  kNoActiveSqlTransaction = PackSqlState("25P01"),
  kInFailedSqlTransaction = PackSqlState("25P02"),
  kIdleInTransactionSessionTimeout = PackSqlState("25P03"),
  kInvalidSqlStatementName = PackSqlState("26000"),
  kInvalidAuthorization = PackSqlState("28000"),
  kInvalidPassword = PackSqlState("28P01"),
  kDependentObjectsStillExist = PackSqlState("2BP01"),
  kInvalidCursorName = PackSqlState("34000"),
  kInvalidSavepointSpecification = PackSqlState("3B001"),
  kInvalidCatalogName = PackSqlState("3D000"),
  kInvalidSchemaName = PackSqlState("3F000"),
  kSerializationFailure = PackSqlState("40001"),
  kDeadlockDetected = PackSqlState("40P01"),
  kInsufficientPrivilege = PackSqlState("42501"),
  kSyntaxError = PackSqlState("42601"),
  kInvalidName = PackSqlState("42602"),
  kNameTooLong = PackSqlState("42622"),
  kDuplicateColumn = PackSqlState("42701"),
  kAmbiguousColumn = PackSqlState("42702"),
  kUndefinedColumn = PackSqlState("42703"),
  kUndefinedObject = PackSqlState("42704"),
  kDuplicateObject = PackSqlState("42710"),
  kDuplicateAlias = PackSqlState("42712"),
  kAmbiguousFunction = PackSqlState("42725"),
  kGroupingError = PackSqlState("42803"),
  kDatatypeMismatch = PackSqlState("42804"),
  kWrongObjectType = PackSqlState("42809"),
  kInvalidForeignKey = PackSqlState("42830"),
  kCannotCoerce = PackSqlState("42846"),
  kUndefinedFunction = PackSqlState("42883"),
  kGeneratedAlways = PackSqlState("428C9"),
  kReservedName = PackSqlState("42939"),
  kUndefinedTable = PackSqlState("42P01"),
  kUndefinedParameter = PackSqlState("42P02"),
  kDuplicateCursor = PackSqlState("42P03"),
  kDuplicateDatabase = PackSqlState("42P04"),
  kDuplicatePreparedStatement = PackSqlState("42P05"),
  kDuplicateSchema = PackSqlState("42P06"),
  kDuplicateTable = PackSqlState("42P07"),
  kAmbiguousParameter = PackSqlState("42P08"),
  kAmbiguousAlias = PackSqlState("42P09"),
  kInvalidColumnReference = PackSqlState("42P10"),
  kInvalidCursorDefinition = PackSqlState("42P11"),
  kInvalidPreparedStatementDefinition = PackSqlState("42P14"),
  kInvalidTableDefinition = PackSqlState("42P16"),
  kInvalidObjectDefinition = PackSqlState("42P17"),
  kIndeterminateDatatype = PackSqlState("42P18"),
  kInvalidRecursion = PackSqlState("42P19"),
  kWindowingError = PackSqlState("42P20"),
  kCollationMismatch = PackSqlState("42P21"),
  kDiskFull = PackSqlState("53100"),
  kOutOfMemory = PackSqlState("53200"),
  kTooManyConnections = PackSqlState("53300"),
  kConfigurationLimitExceeded = PackSqlState("53400"),
  kProgramLimitExceeded = PackSqlState("54000"),
  kStatementTooComplex = PackSqlState("54001"),
  kTooManyColumns = PackSqlState("54011"),
  kTooManyArguments = PackSqlState("54023"),
  kObjectNotInPrerequisiteState = PackSqlState("55000"),
  kObjectInUse = PackSqlState("55006"),
  kCantChangeRuntimeParam = PackSqlState("55P02"),
  kLockNotAvailable = PackSqlState("55P03"),
  kUnsafeNewEnumValueUsage = PackSqlState("55P04"),
  kQueryCanceled = PackSqlState("57014"),
  kAdminShutdown = PackSqlState("57P01"),
  kIdleSessionTimeout = PackSqlState("57P05"),
  kIoError = PackSqlState("58030"),
  kSnapshotTooOld = PackSqlState("72000"),
  kUndefinedFile = PackSqlState("58P01"),
  kConfigFileError = PackSqlState("F0000"),
  kInternalError = PackSqlState("XX000"),
  kDataCorrupted = PackSqlState("XX001"),
};

inline std::string SqlStateCode(SqlState state) {
  std::string code;
  for (int shift = 32; shift >= 0; shift -= 8)
    code += static_cast<char>(static_cast<uint64_t>(state) >> shift);
  return code;
}

// What an error is about, for clients that act on it. A part that does not apply is empty.
struct ErrorSubject {
  std::string schema;
  std::string table;
  std::string column;
  std::string constraint;
};

class SqlError : public std::exception {
 public:
  SqlError(SqlState state, std::string message) : state_(state), message_(std::move(message)) {}

  SqlError WithDetail(std::string detail) && {
    detail_ = std::move(detail);
    return std::move(*this);
  }
  SqlError WithHint(std::string hint) && {
    hint_ = std::move(hint);
    return std::move(*this);
  }
  // What was going on, such as the line of a COPY.
  SqlError WithContext(std::string context) && {
    context_ = std::move(context);
    return std::move(*this);
  }
  SqlError About(ErrorSubject subject) && {
    subject_ = std::make_shared<const ErrorSubject>(std::move(subject));
    return std::move(*this);
  }
  // `position` counts bytes from the start of the SQL text, from 0.
  SqlError At(size_t position) && {
    position_ = position;
    return std::move(*this);
  }

  const char* what() const noexcept override { return message_.c_str(); }
  SqlState state() const { return state_; }
  const std::string& message() const { return message_; }
  const std::string& detail() const { return detail_; }
  const std::string& hint() const { return hint_; }
  const std::string& context() const { return context_; }
  const ErrorSubject* subject() const { return subject_.get(); }  // Or null.
  std::optional<size_t> position() const { return position_; }

 private:
  SqlState state_;
  std::string message_;
  std::string detail_;
  std::string hint_;
  std::string context_;
  std::shared_ptr<const ErrorSubject> subject_;
  std::optional<size_t> position_;
};

}  // namespace freshet
