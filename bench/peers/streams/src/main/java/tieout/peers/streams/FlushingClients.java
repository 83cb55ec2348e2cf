package tieout.peers.streams;

import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.streams.processor.internals.DefaultKafkaClientSupplier;
import tieout.peers.Sink;

/** Flushes the sink before offsets are committed. Kafka Streams has no hook for that, and an output topic would cost more. */
final class FlushingClients extends DefaultKafkaClientSupplier {
  private final Sink sink;

  FlushingClients(Sink sink) {
    this.sink = sink;
  }

  @Override
  public Consumer<byte[], byte[]> getConsumer(Map<String, Object> config) {
    return new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer()) {
      @Override
      public void commitSync(Map<TopicPartition, OffsetAndMetadata> offsets) {
        sink.flush();
        super.commitSync(offsets);
      }
    };
  }
}
