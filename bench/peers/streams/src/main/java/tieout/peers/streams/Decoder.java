package tieout.peers.streams;

import java.util.Arrays;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import tieout.peers.Event;

/** Keys each event by its payment, and ends it with one byte that names the input partition. */
final class Decoder extends ContextualProcessor<byte[], byte[], String, byte[]> {
  @Override
  public void process(Record<byte[], byte[]> record) {
    Event event = Event.parse(record.value());
    byte[] value = Arrays.copyOf(event.packed(), event.packed().length + 1);
    value[value.length - 1] = (byte) context().taskId().partition();
    context().forward(new Record<>(event.key(), value, record.timestamp()));
  }

  static int partitionOf(byte[] value) {
    return Byte.toUnsignedInt(value[value.length - 1]);
  }
}
