package tieout.peers.flink;

import java.io.IOException;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import tieout.peers.Order;

/** Judges orders. */
final class Orders extends KeyedProcessFunction<String, Tuple2<String, byte[]>, Void> implements CheckpointedFunction {
  private transient ValueState<byte[]> state;

  @Override
  public void initializeState(FunctionInitializationContext context) {
    state = context.getKeyedStateStore().getState(new ValueStateDescriptor<>("orders", Main.BYTES));
  }

  @Override
  public void processElement(Tuple2<String, byte[]> share, Context context, Collector<Void> none) throws IOException {
    state.update(Order.judge(share.f0, state.value(), share.f1, Main.sink));
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) {
    Main.sink.flush();
  }
}
