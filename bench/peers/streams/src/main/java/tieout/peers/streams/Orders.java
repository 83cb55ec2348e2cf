package tieout.peers.streams;

import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import tieout.peers.Order;
import tieout.peers.Sink;

/** Judges orders. */
final class Orders implements Processor<String, byte[], Void, Void> {
  static final String STORE = "orders";

  private final Sink sink;
  private final Progress progress;
  private KeyValueStore<String, byte[]> store;

  Orders(Sink sink, Progress progress) {
    this.sink = sink;
    this.progress = progress;
  }

  @Override
  public void init(ProcessorContext<Void, Void> context) {
    store = context.getStateStore(STORE);
  }

  @Override
  public void process(Record<String, byte[]> record) {
    store.put(record.key(), Order.judge(record.key(), store.get(record.key()), record.value(), sink));
    progress.sharesJudged.increment();
  }
}
