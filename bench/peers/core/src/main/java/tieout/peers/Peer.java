package tieout.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.List;

/** A stream processor that runs jobs one after another, so that the first can warm the JVM up for the second. */
public interface Peer {
  /** The threads, or subtasks, of each step. */
  int PARALLELISM = Runtime.getRuntime().availableProcessors();
  /** The time between commits, or checkpoints. */
  long COMMIT_MS = 30_000;

  /** The name prefixes the job's own topics and groups. The inputs hold so many events, in so many partitions each. */
  record Job(String brokers, List<String> inputs, int partitions, long events, String name) {
    public Path dir() {
      return Path.of(System.getProperty("java.io.tmpdir"), name).toAbsolutePath();
    }
  }

  /** Returns once the sink has been given every row. Closing the result ends the job. */
  AutoCloseable run(Job job, Sink sink) throws Exception;

  /**
   * Runs the job on each line of standard input. It answers with two lines: the time of the last
   * insert as soon as that is known, and another once the job has ended.
   */
  static void serve(Peer peer) {
    try {
      BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      for (String line; (line = input.readLine()) != null; ) {
        String[] fields = line.split(" ");
        Job job = new Job(fields[0], List.of(fields[1], fields[2]), Integer.parseInt(fields[3]), Long.parseLong(fields[4]), fields[5]);
        try (Sink sink = new Sink(fields[6]); AutoCloseable running = peer.run(job, sink)) {
          sink.flush();
          System.out.println(sink.lastInsert());
        }
        System.out.println("ended");
      }
    } catch (Exception e) {
      fail(e);
    }
    System.exit(0);
  }

  static void fail(Throwable cause) {
    cause.printStackTrace();
    Runtime.getRuntime().halt(1);
  }
}
