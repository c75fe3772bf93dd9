// Runs the benchmark's queries on Kafka Streams, with the settings that its arguments give.
//
// A request is a line: "join" or "sum", the topics of the customers, the orders and the output, and
// a number of orders. The answer is "running", and then "done" once so many are committed.

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.util.Properties;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;

public class Streams {
  public record Customer(String NAME, String REGION) {}

  public record Order(long ID, String ITEM, long AMOUNT) {}

  public record Joined(long ID, String ITEM, long AMOUNT, String NAME, String REGION) {}

  public record Total(long TOTAL) {}

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final long POLL_MILLIS = 10;

  private static <T> Serde<T> json(Class<T> type) {
    ObjectReader reader = JSON.readerFor(type);
    ObjectWriter writer = JSON.writerFor(type);
    return Serdes.serdeFrom(
        (topic, value) -> {
          try {
            return value == null ? null : writer.writeValueAsBytes(value);
          } catch (IOException error) {
            throw new UncheckedIOException(error);
          }
        },
        (topic, bytes) -> {
          try {
            return bytes == null ? null : reader.<T>readValue(bytes);
          } catch (IOException error) {
            throw new UncheckedIOException(error);
          }
        });
  }

  private static StreamsBuilder build(String[] request, LongAdder read) {
    StreamsBuilder builder = new StreamsBuilder();
    Serde<String> key = Serdes.String();
    KStream<String, Order> orders =
        builder.stream(request[2], Consumed.with(key, json(Order.class)))
            .peek((customer, order) -> read.increment());
    if (request[0].equals("join")) {
      orders
          .join(
              builder.table(request[1], Consumed.with(key, json(Customer.class))),
              (o, c) -> new Joined(o.ID(), o.ITEM(), o.AMOUNT(), c.NAME(), c.REGION()))
          .to(request[3], Produced.with(key, json(Joined.class)));
    } else {
      orders
          .groupByKey()
          .aggregate(
              () -> 0L,
              (customer, order, total) -> total + order.AMOUNT(),
              Materialized.with(key, Serdes.Long()))
          .toStream()
          .mapValues(total -> new Total(total))
          .to(request[3], Produced.with(key, json(Total.class)));
    }
    return builder;
  }

  private static void pause(KafkaStreams streams) throws InterruptedException {
    if (!streams.state().isRunningOrRebalancing()) {
      throw new IllegalStateException("the application is " + streams.state());
    }
    Thread.sleep(POLL_MILLIS);
  }

  // Closing flushes the caches and commits.
  private static void run(String[] request, Properties settings) throws InterruptedException {
    settings.put("application.id", request[3]);
    LongAdder read = new LongAdder();
    try (KafkaStreams streams = new KafkaStreams(build(request, read).build(settings), settings)) {
      streams.start();
      while (streams.state() != KafkaStreams.State.RUNNING && read.sum() == 0) pause(streams);
      System.out.println("running");
      while (read.sum() < Long.parseLong(request[4])) pause(streams);
    }
    System.out.println("done");
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Properties settings = new Properties();
    for (String argument : arguments) {
      String[] parts = argument.split("=", 2);
      settings.put(parts[0], parts[1]);
    }
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      run(line.split(" "), settings);
    }
  }
}
