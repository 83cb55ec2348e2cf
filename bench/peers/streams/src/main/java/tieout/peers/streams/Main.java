package tieout.peers.streams;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.state.Stores;
import tieout.peers.Peer;
import tieout.peers.Sink;

/** The Kafka Streams job: decode, repartition by payment, judge, repartition by order, judge. */
public final class Main implements Peer {
  public static void main(String[] args) {
    Peer.serve(new Main());
  }

  @Override
  public AutoCloseable run(Job job, Sink sink) throws InterruptedException {
    Progress progress = new Progress(job.events());
    StreamsBuilder builder = new StreamsBuilder();
    for (String store : List.of(Payments.STORE, Orders.STORE)) {
      // The record cache is left off: with so few events to a key, it costs more than it saves.
      builder.addStateStore(Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(store), Serdes.String(), Serdes.ByteArray()));
    }
    builder.stream(job.inputs(), Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
        .process(Decoder::new)
        .repartition(repartitioned("by-payment"))
        .process(() -> new Payments(job.partitions(), sink, progress), Payments.STORE)
        .repartition(repartitioned("by-order"))
        .process(() -> new Orders(sink, progress), Orders.STORE);

    KafkaStreams streams = new KafkaStreams(builder.build(), settings(job), new FlushingClients(sink));
    streams.setUncaughtExceptionHandler(cause -> {
      Peer.fail(cause);
      return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
    });
    streams.start();
    progress.awaitEnd();
    return () -> streams.close(Duration.ofMinutes(1));
  }

  private static Repartitioned<String, byte[]> repartitioned(String name) {
    return Repartitioned.with(Serdes.String(), Serdes.ByteArray()).withName(name).withNumberOfPartitions(PARALLELISM);
  }

  private static Properties settings(Job job) {
    Properties settings = new Properties();
    settings.putAll(Map.of(
        "bootstrap.servers", job.brokers(),
        "application.id", job.name(),
        "state.dir", job.dir().toString(),
        "num.stream.threads", PARALLELISM,
        "processing.guarantee", "at_least_once",
        "commit.interval.ms", COMMIT_MS,
        "rocksdb.config.setter", Rocks.class,
        "enable.metrics.push", false));
    settings.putAll(Map.of(
        "consumer.receive.buffer.bytes", 1 << 20,
        "consumer.fetch.max.wait.ms", 50,
        "producer.batch.size", 256 << 10,
        "producer.linger.ms", 50));
    return settings;
  }
}
