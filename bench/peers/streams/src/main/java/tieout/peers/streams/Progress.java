package tieout.peers.streams;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.streams.processor.TaskId;
import tieout.peers.Peer;

/** Finds the end of the input by counting, so that the job is not charged for waiting to see that it is idle. */
final class Progress {
  final LongAdder eventsJudged = new LongAdder(), sharesSent = new LongAdder(), sharesJudged = new LongAdder();
  /** The payments' tasks that have fired their last timers. */
  final Set<TaskId> tasksAtRest = ConcurrentHashMap.newKeySet();
  private final long events;

  Progress(long events) {
    this.events = events;
  }

  boolean hasCaughtUp() {
    return eventsJudged.sum() >= events;
  }

  void awaitEnd() throws InterruptedException {
    while (tasksAtRest.size() < Peer.PARALLELISM || sharesJudged.sum() < sharesSent.sum()) {
      Thread.sleep(20);
    }
  }
}
