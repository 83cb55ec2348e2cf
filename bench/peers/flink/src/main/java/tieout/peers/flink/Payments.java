package tieout.peers.flink;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.InternalTimerService;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.Triggerable;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import tieout.peers.Payment;

/** Judges payments in mini-batches, as Flink SQL can: a payment's events between two watermarks cost one read and one write. */
final class Payments extends AbstractStreamOperator<Tuple2<String, byte[]>>
    implements OneInputStreamOperator<Tuple2<String, byte[]>, Tuple2<String, byte[]>>, Triggerable<String, VoidNamespace> {
  private static final int MOST_KEYS = 5_000;
  /** A checkpoint holds no state whose output could be lost, so no owner needs to repeat another's. */
  private static final long OWNER = 0;

  private transient Map<String, List<byte[]>> batch;
  private transient ValueState<byte[]> state;
  private transient InternalTimerService<VoidNamespace> timers;

  @Override
  public void open() throws Exception {
    super.open();
    batch = new HashMap<>();
    state = getRuntimeContext().getState(new ValueStateDescriptor<>("payments", Main.BYTES));
    timers = getInternalTimerService("deadlines", VoidNamespaceSerializer.INSTANCE, this);
  }

  /** The key is set when the batch is judged, and need not be for each event. */
  @Override
  public void setKeyContextElement1(StreamRecord record) {}

  @Override
  public void processElement(StreamRecord<Tuple2<String, byte[]>> event) throws IOException {
    batch.computeIfAbsent(event.getValue().f0, key -> new ArrayList<>(4)).add(event.getValue().f1);
    if (batch.size() >= MOST_KEYS) {
      judgeBatch();
    }
  }

  @Override
  public void processWatermark(Watermark mark) throws Exception {
    judgeBatch();
    super.processWatermark(mark);
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpoint) throws IOException {
    judgeBatch();
    Main.sink.flush();
  }

  @Override
  public void onEventTime(InternalTimer<String, VoidNamespace> timer) throws IOException {
    judge(timer.getKey(), List.of());
  }

  @Override
  public void onProcessingTime(InternalTimer<String, VoidNamespace> timer) {
    throw new IllegalStateException("only event-time timers are set");
  }

  private void judgeBatch() throws IOException {
    for (Map.Entry<String, List<byte[]>> entry : batch.entrySet()) {
      setCurrentKey(entry.getKey());
      judge(entry.getKey(), entry.getValue());
    }
    batch.clear();
  }

  private void judge(String key, List<byte[]> events) throws IOException {
    Payment payment = new Payment(key, state.value(), OWNER);
    long before = payment.deadline();
    events.forEach(payment::add);
    payment.judge(timers.currentWatermark(), Main.sink, (order, share) -> output.collect(new StreamRecord<>(Tuple2.of(order, share))));
    state.update(payment.pack());
    if (payment.deadline() != before) {
      if (before != Payment.NEVER) {
        timers.deleteEventTimeTimer(VoidNamespace.INSTANCE, before);
      }
      if (payment.deadline() != Payment.NEVER) {
        timers.registerEventTimeTimer(VoidNamespace.INSTANCE, payment.deadline());
      }
    }
  }
}
