package tieout.peers.streams;

import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import tieout.peers.Event;
import tieout.peers.Payment;
import tieout.peers.Sink;

/** Judges payments. Kafka Streams has no keyed timers: these are on the heap, and rebuilt from the store. */
final class Payments extends ContextualProcessor<String, byte[], String, byte[]> {
  static final String STORE = "payments";

  private final Sink sink;
  private final Progress progress;
  private final long owner = ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE);
  private final TreeMap<Long, Set<String>> timers = new TreeMap<>();
  /** By input partition. Stream time would follow the fastest of them, and open findings only to clear them. */
  private final long[] latest;
  private long clock;
  private KeyValueStore<String, byte[]> store;

  Payments(int inputPartitions, Sink sink, Progress progress) {
    this.latest = new long[inputPartitions];
    this.sink = sink;
    this.progress = progress;
  }

  @Override
  public void init(ProcessorContext<String, byte[]> context) {
    super.init(context);
    store = context.getStateStore(STORE);
    try (KeyValueIterator<String, byte[]> all = store.all()) {
      all.forEachRemaining(stored -> {
        Payment payment = new Payment(stored.key, stored.value, owner);
        if (payment.deadline() != Payment.NEVER || payment.hasHadFindings()) {
          setTimer(stored.key, payment.deadline());
        }
      });
    }
    context.schedule(Duration.ofMillis(100), PunctuationType.WALL_CLOCK_TIME, this::fireTimers);
  }

  @Override
  public void process(Record<String, byte[]> record) {
    int partition = Decoder.partitionOf(record.value());
    latest[partition] = Math.max(latest[partition], Event.timeOf(record.value()));
    Payment payment = load(record.key());
    payment.add(record.value());
    judge(record.key(), payment, record.timestamp());
    progress.eventsJudged.increment();
  }

  private void fireTimers(long now) {
    boolean caughtUp = progress.hasCaughtUp();
    clock = caughtUp ? now : Arrays.stream(latest).min().orElseThrow() - Payment.DISORDER_MS;
    while (!timers.isEmpty() && timers.firstKey() <= clock) {
      for (String key : timers.pollFirstEntry().getValue()) {
        judge(key, load(key), now);
      }
    }
    if (caughtUp) {
      progress.tasksAtRest.add(context().taskId());
    }
  }

  private Payment load(String key) {
    return new Payment(key, store.get(key), owner);
  }

  private void judge(String key, Payment payment, long timestamp) {
    long before = payment.deadline();
    payment.judge(clock, sink, (order, share) -> {
      progress.sharesSent.increment();
      context().forward(new Record<>(order, share, timestamp));
    });
    store.put(key, payment.pack());
    if (payment.deadline() != before) {
      if (before != Payment.NEVER) {
        timers.computeIfPresent(before, (time, keys) -> keys.remove(key) && keys.isEmpty() ? null : keys);
      }
      if (payment.deadline() != Payment.NEVER) {
        setTimer(key, payment.deadline());
      }
    }
  }

  private void setTimer(String key, long deadline) {
    timers.computeIfAbsent(deadline, time -> new HashSet<>()).add(key);
  }
}
