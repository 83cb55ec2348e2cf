package tieout.peers.flink;

import java.time.Duration;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import tieout.peers.Event;
import tieout.peers.Payment;
import tieout.peers.Peer;
import tieout.peers.Sink;

/** The Flink job: decode, key by payment, judge, key by order, judge. The cluster is up before the job starts. */
public final class Main implements Peer {
  static final TypeInformation<byte[]> BYTES = PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;
  private static final TypeInformation<Tuple2<String, byte[]>> KEYED = Types.TUPLE(Types.STRING, BYTES);

  /** The subtasks of this JVM share one sink, which makes the inserts fewer and larger. */
  static volatile Sink sink;

  private final MiniCluster cluster;

  private Main() throws Exception {
    Configuration settings = Configuration.fromMap(Map.of(
        "rest.address", "127.0.0.1",
        "rest.bind-address", "127.0.0.1",
        "rest.bind-port", "0",
        "jobmanager.bind-host", "127.0.0.1",
        "taskmanager.bind-host", "127.0.0.1"));
    cluster = new MiniCluster(new MiniClusterConfiguration.Builder().setConfiguration(settings).setNumSlotsPerTaskManager(PARALLELISM).build());
    cluster.start();
  }

  public static void main(String[] args) throws Exception {
    Peer.serve(new Main());
  }

  @Override
  public AutoCloseable run(Job job, Sink sink) throws Exception {
    Main.sink = sink;
    // At the end of a bounded source Flink fires every timer, so the job is not charged for waiting to see that it is idle.
    KafkaSource<Tuple2<String, byte[]>> source = KafkaSource.<Tuple2<String, byte[]>>builder()
        .setBootstrapServers(job.brokers())
        .setTopics(job.inputs())
        .setGroupId(job.name())
        .setBounded(OffsetsInitializer.latest())
        .setDeserializer(new Decoder())
        .setProperty("receive.buffer.bytes", Integer.toString(1 << 20))
        .setProperty("fetch.max.wait.ms", "50")
        .setProperty("enable.metrics.push", "false")
        .build();
    WatermarkStrategy<Tuple2<String, byte[]>> watermarks = WatermarkStrategy
        .<Tuple2<String, byte[]>>forBoundedOutOfOrderness(Duration.ofMillis(Payment.DISORDER_MS))
        .withTimestampAssigner((event, published) -> Event.timeOf(event.f1));

    StreamExecutionEnvironment env = new StreamExecutionEnvironment(settings(job));
    env.setParallelism(PARALLELISM);
    env.fromSource(source, watermarks, "events")
        .keyBy(event -> event.f0, Types.STRING)
        .transform("payments", KEYED, new Payments())
        .keyBy(share -> share.f0, Types.STRING)
        .process(new Orders());
    cluster.executeJobBlocking(env.getStreamGraph().getJobGraph());
    return () -> {};
  }

  private static Configuration settings(Job job) {
    Configuration settings = Configuration.fromMap(Map.of(
        "state.backend.type", "rocksdb",
        "state.backend.rocksdb.localdir", job.dir().resolve("state").toString(),
        "state.backend.rocksdb.timer-service.factory", "HEAP",
        "state.backend.rocksdb.memory.managed", "false",
        "state.backend.rocksdb.block.cache-size", "128mb",
        "state.backend.rocksdb.writebuffer.size", "64mb",
        "state.backend.rocksdb.use-bloom-filter", "true",
        "state.backend.rocksdb.compression.per.level", "NO_COMPRESSION",
        "state.backend.rocksdb.options-factory", Rocks.class.getName()));
    settings.addAll(Configuration.fromMap(Map.of(
        "execution.checkpointing.mode", "AT_LEAST_ONCE",
        "execution.checkpointing.interval", COMMIT_MS + "ms",
        "execution.checkpointing.incremental", "true",
        "execution.checkpointing.dir", job.dir().resolve("checkpoints").toUri().toString(),
        "restart-strategy.type", "none",
        "pipeline.auto-watermark-interval", "200ms",
        "pipeline.object-reuse", "true",
        "pipeline.generic-types", "false")));
    return settings;
  }

  private static final class Decoder implements KafkaRecordDeserializationSchema<Tuple2<String, byte[]>> {
    @Override
    public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<Tuple2<String, byte[]>> out) {
      Event event = Event.parse(record.value());
      out.collect(Tuple2.of(event.key(), event.packed()));
    }

    @Override
    public TypeInformation<Tuple2<String, byte[]>> getProducedType() {
      return KEYED;
    }
  }
}
