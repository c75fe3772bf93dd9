// Prints what pgJDBC makes of the tables of test_clients.py, one fact a line.
import java.sql.*;
import java.time.OffsetDateTime;

public class UseJdbc {
  public static void main(String[] arguments) throws SQLException {
    try (Connection connection = DriverManager.getConnection(arguments[0])) {
      describe(connection.getMetaData());
      write(connection);
      read(connection);
    }
  }

  static void describe(DatabaseMetaData catalog) throws SQLException {
    String[] kinds = {"TABLE", "MATERIALIZED VIEW"};
    print(catalog.getTables(null, "public", "%", kinds), "TABLE_NAME", "TABLE_TYPE", "REMARKS");
    print(catalog.getColumns(null, "public", "orders", "%"), "COLUMN_NAME", "TYPE_NAME",
        "COLUMN_SIZE", "IS_NULLABLE", "COLUMN_DEF", "IS_AUTOINCREMENT");
    print(catalog.getPrimaryKeys(null, "public", "orders"), "COLUMN_NAME", "PK_NAME");
    print(catalog.getImportedKeys(null, "public", "orders"), "PKTABLE_NAME", "FKCOLUMN_NAME",
        "DELETE_RULE");
    print(catalog.getIndexInfo(null, "public", "orders", false, true), "INDEX_NAME", "COLUMN_NAME",
        "ASC_OR_DESC");
  }

  static void write(Connection connection) throws SQLException {
    connection.setAutoCommit(false);
    String insert = "INSERT INTO orders (shop, amount, placed) VALUES (1, ?, ?)";
    try (PreparedStatement orders = connection.prepareStatement(insert, new String[] {"id"})) {
      for (int amount = 1; amount <= 8; ++amount) {
        orders.setInt(1, amount);
        orders.setObject(2, OffsetDateTime.parse("2024-07-01T23:30:00Z"));
        orders.addBatch();
      }
      orders.executeBatch();
      print(orders.getGeneratedKeys(), "id");
    }
    Savepoint before = connection.setSavepoint();
    try (Statement statement = connection.createStatement()) {
      statement.execute("INSERT INTO orders (shop, amount) VALUES (9, 1)");
    } catch (SQLException refusal) {
      System.out.println(refusal.getSQLState());
      connection.rollback(before);
    }
    connection.commit();
  }

  static void read(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setFetchSize(3);
      print(statement.executeQuery("SELECT amount, placed, placed::date AS day FROM orders"
          + " WHERE shop = 1 ORDER BY id"), "amount", "placed", "day");
    }
  }

  static void print(ResultSet rows, String... columns) throws SQLException {
    while (rows.next()) {
      for (String column : columns) System.out.print(rows.getString(column) + " | ");
      System.out.println();
    }
  }
}
