// Usage: GetColumns URL TABLE-PATTERN ROUNDS. Prints the milliseconds of each round.
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;

public class GetColumns {
  public static void main(String[] arguments) throws SQLException {
    try (Connection connection = DriverManager.getConnection(arguments[0])) {
      for (int round = 0; round < Integer.parseInt(arguments[2]); ++round) {
        long started = System.nanoTime();
        if (!connection.getMetaData().getColumns(null, "public", arguments[1], "%").next()) {
          throw new SQLException("no columns were found");
        }
        System.out.println((System.nanoTime() - started) / 1e6);
      }
    }
  }
}
