package tieout.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Keeps the latest row of each payment and finding, and inserts them once a second from a thread of its own. */
public final class Sink implements AutoCloseable {
  private static final String KEY = "provider LowCardinality(String), account LowCardinality(String), operation LowCardinality(String), reference String";
  private static final String FSYNC = " SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1";
  /** With more rows waiting than this, the job waits for ClickHouse. */
  private static final int MOST_ROWS = 500_000;

  private record PaymentRow(String orderId, String state, long amount, String currency) {}

  /** An order is one id in one currency, whereas a payment may change its currency. */
  private record FindingKey(String kind, String payment, String orderId, String orderCurrency) {}

  private record FindingRow(boolean open, long atRisk, String currency) {}

  private final String url;
  private final ScheduledExecutorService flusher = Executors.newSingleThreadScheduledExecutor();
  private final Object inserting = new Object();
  private Map<String, PaymentRow> payments = new HashMap<>();
  private Map<FindingKey, FindingRow> findings = new HashMap<>();
  private long version;
  private volatile long lastInsert;

  /** The URL is of ClickHouse's HTTP interface, with the credentials and the database in its query. */
  Sink(String url) {
    this.url = url + "&async_insert=0&optimize_on_insert=0&query=";
    post("CREATE TABLE IF NOT EXISTS payments (" + KEY + ", order_id String, state LowCardinality(String), amount Int64,"
        + " currency LowCardinality(String), version UInt64) ENGINE = ReplacingMergeTree(version)"
        + " ORDER BY (provider, account, operation, reference)" + FSYNC, new byte[0]);
    post("CREATE TABLE IF NOT EXISTS findings (" + KEY + ", order_id String, kind LowCardinality(String), open Bool, amount_at_risk Int64,"
        + " currency LowCardinality(String), version UInt64) ENGINE = ReplacingMergeTree(version)"
        + " ORDER BY (kind, provider, account, operation, reference, order_id, if(order_id = '', '', currency))" + FSYNC, new byte[0]);
    flusher.scheduleAtFixedRate(this::flush, 1, 1, TimeUnit.SECONDS);
  }

  void payment(String key, String orderId, String state, long amount, String currency) {
    boolean full;
    synchronized (this) {
      payments.put(key, new PaymentRow(orderId, state, amount, currency));
      full = payments.size() > MOST_ROWS;
    }
    if (full) {
      flush();
    }
  }

  synchronized void finding(String kind, String payment, String orderId, boolean open, long atRisk, String currency) {
    findings.put(new FindingKey(kind, payment, orderId, orderId.isEmpty() ? "" : currency), new FindingRow(open, atRisk, currency));
  }

  /** Returns once ClickHouse has every row given so far. A failure ends the process, so nothing is committed past a lost row. */
  public void flush() {
    synchronized (inserting) {
      try {
        insertWaiting();
      } catch (RuntimeException e) {
        Peer.fail(e);
      }
    }
  }

  private void insertWaiting() {
    Map<String, PaymentRow> paymentRows;
    Map<FindingKey, FindingRow> findingRows;
    synchronized (this) {
      paymentRows = payments;
      findingRows = findings;
      payments = new HashMap<>(2 * paymentRows.size());
      findings = new HashMap<>();
    }
    version = Math.max(version + 1, System.currentTimeMillis());

    if (!paymentRows.isEmpty()) {
      Packer out = new Packer();
      paymentRows.forEach((key, row) -> key(out, key).text(row.orderId).text(row.state).fixed(row.amount).text(row.currency).fixed(version));
      insert("payments", out);
    }
    if (!findingRows.isEmpty()) {
      Packer out = new Packer();
      findingRows.forEach((key, row) -> key(out, key.payment).text(key.orderId).text(key.kind)
          .number(row.open ? 1 : 0).fixed(row.atRisk).text(row.currency).fixed(version));
      insert("findings", out);
    }
  }

  private static Packer key(Packer out, String key) {
    for (String field : key.split("\t", 4)) {
      out.text(field);
    }
    return out;
  }

  private void insert(String table, Packer rows) {
    post("INSERT INTO " + table + " FORMAT RowBinary", rows.bytes());
    lastInsert = System.currentTimeMillis();
  }

  private void post(String query, byte[] body) {
    try {
      HttpURLConnection http = (HttpURLConnection) URI.create(url + URLEncoder.encode(query, UTF_8)).toURL().openConnection();
      http.setDoOutput(true);
      http.setRequestProperty("Content-Type", "application/octet-stream");
      http.setFixedLengthStreamingMode(body.length);
      try (OutputStream out = http.getOutputStream()) {
        out.write(body);
      }
      if (http.getResponseCode() != HttpURLConnection.HTTP_OK) {
        throw new IOException("ClickHouse answered: " + new String(http.getErrorStream().readAllBytes(), UTF_8));
      }
      http.getInputStream().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns when ClickHouse last acknowledged an insert, in milliseconds since 1970. */
  long lastInsert() {
    return lastInsert;
  }

  @Override
  public void close() {
    flusher.shutdown();
  }
}
