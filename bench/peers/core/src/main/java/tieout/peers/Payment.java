package tieout.peers;

import com.alibaba.fastjson2.util.Fnv;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import tieout.peers.Event.Word;
import tieout.peers.Order.Role;

/** A payment's events, folded so that their order and repetition do not matter, and the rule on them. */
public final class Payment {
  /** The deadline of a payment that waits for nothing. */
  public static final long NEVER = 0;
  /** How far the clock stays behind the events' times, which are not quite in order. */
  public static final long DISORDER_MS = 90 * 60_000;

  private static final long MINUTE = 60_000, DAY = 24 * 60 * MINUTE, GRACE = 2 * MINUTE;
  private static final int SETTLES_IN_BUSINESS_DAYS = 3;
  private static final long CLEAR = -1;

  private enum State { NEW, UNKNOWN, PENDING, FAILED, REVERSED, COLLECTED, SETTLED }

  private enum Kind { DUPLICATE_CHARGE, ORPHANED_TIMEOUT, MISSING_SETTLEMENT, DUPLICATE_SETTLEMENT, SETTLEMENT_MISMATCH }

  private static final State[] STATES = State.values();

  /** A transaction at its highest status, or a settlement line. */
  private record Entry(Word word, long providerId, long lineId, long amount, String currency) {}

  private final String key;
  private final List<Entry> entries = new ArrayList<>(2);
  /** The attempt that decides our books, or NOT_FOUND if there is none. */
  private Word books = Word.NOT_FOUND;
  private long bookedAt, expected, orderAmount, original, notFoundAt, succeededAt;
  private String currency = "", orderId = "";

  // What was last reported.
  private State state = State.NEW;
  private Role role = Role.NONE;
  private int kindsEverOpen;
  private long judgedAt, deadline;

  private final long owner;
  /** Whether what was last reported may have been lost, and whether it is out of date. */
  private boolean inherited, stale;

  /**
   * Reads a payment's state, which is null if it has none. The owner names the run of a task whose
   * state can survive a crash that its output did not: a new owner reports everything again.
   */
  public Payment(String key, byte[] packed, long owner) {
    this.key = key;
    this.owner = owner;
    if (packed == null) {
      return;
    }
    Unpacker in = new Unpacker(packed);
    inherited = in.number() != owner;
    books = Word.ALL[in.small()];
    bookedAt = in.number();
    expected = in.number();
    orderAmount = in.number();
    original = in.number();
    notFoundAt = in.number();
    succeededAt = in.number();
    currency = in.text();
    orderId = in.text();
    state = STATES[in.small()];
    role = Role.ALL[in.small()];
    kindsEverOpen = in.small();
    judgedAt = in.number();
    deadline = in.number();
    while (in.hasMore()) {
      Word word = Word.ALL[in.small()];
      entries.add(new Entry(word, in.fixed(), word == Word.LINE ? in.fixed() : 0, in.number(), in.text()));
    }
  }

  public byte[] pack() {
    Packer out = new Packer().number(owner).number(books.ordinal()).number(bookedAt).number(expected).number(orderAmount)
        .number(original).number(notFoundAt).number(succeededAt).text(currency).text(orderId)
        .number(state.ordinal()).number(role.ordinal()).number(kindsEverOpen).number(judgedAt).number(deadline);
    for (Entry e : entries) {
      out.number(e.word.ordinal()).fixed(e.providerId);
      if (e.word == Word.LINE) {
        out.fixed(e.lineId);
      }
      out.number(e.amount).text(e.currency);
    }
    return out.bytes();
  }

  /** Returns when the payment must be judged again, or NEVER. */
  public long deadline() {
    return deadline;
  }

  /** Tells whether a timer may have reported something of it. */
  public boolean hasHadFindings() {
    return kindsEverOpen != 0 || role == Role.ABSENT;
  }

  public void add(byte[] event) {
    Unpacker in = new Unpacker(event);
    long at = in.number();
    Word word = Word.ALL[in.small()];
    long amount = in.number();
    String code = in.text();
    switch (word) {
      case NOT_FOUND -> notFoundAt = Math.max(notFoundAt, at);
      case PENDING, FAILED, SUCCEEDED, REVERSED -> add(new Entry(word, in.fixed(), 0, amount, code));
      case LINE -> add(new Entry(word, in.fixed(), in.fixed(), amount, code));
      default -> {
        if (decides(word, at)) {
          stale |= books == Word.NOT_FOUND || amount != expected;
          books = word;
          bookedAt = at;
          expected = amount;
          currency = code;
          orderId = in.text();
          orderAmount = in.number();
          original = in.number();
        }
      }
    }
    if (word == Word.SUCCEEDED && (succeededAt == 0 || at < succeededAt)) {
      succeededAt = at;
    }
  }

  private void add(Entry entry) {
    for (int i = 0; i < entries.size(); i++) {
      Entry known = entries.get(i);
      if (known.providerId == entry.providerId && known.lineId == entry.lineId) {
        entries.set(i, entry.word.compareTo(known.word) > 0 ? entry : known);
        return;
      }
    }
    entries.add(entry);
  }

  /** The first success decides, else the last attempt that was not turned away. */
  private boolean decides(Word attempt, long at) {
    if (weight(attempt) != weight(books)) {
      return weight(attempt) > weight(books);
    }
    return attempt == Word.BOOKED ? at < bookedAt : at > bookedAt;
  }

  private static int weight(Word attempt) {
    return switch (attempt) {
      case NOT_FOUND -> 0;
      case TURNED_AWAY -> 1;
      case BOOKED -> 3;
      default -> 2;
    };
  }

  /** Writes what has changed to the sink, and tells the payment's order, by its key, what it needs to know. */
  public void judge(long clock, Sink sink, BiConsumer<String, byte[]> orders) {
    judgedAt = Math.max(judgedAt, clock);
    deadline = NEVER;

    int charges = 0, lines = 0;
    long charged = 0, reversed = 0, settled = 0;
    boolean pending = false, failed = false, provenByLine = false;
    String paidIn = currency;
    for (Entry e : entries) {
      if (e.word == Word.SUCCEEDED || paidIn.isEmpty()) {
        paidIn = e.currency;
      }
    }
    for (Entry e : entries) {
      switch (e.word) {
        case PENDING -> pending = true;
        case FAILED -> failed = true;
        case REVERSED -> reversed += e.amount;
        case SUCCEEDED -> {
          charges++;
          charged += e.amount;
        }
        default -> {
          lines++;
          settled += e.currency.equals(paidIn) ? e.amount : 0;
          provenByLine |= !wasUndone(e.providerId);
        }
      }
    }
    boolean booked = books == Word.BOOKED, attempted = books != Word.NOT_FOUND;
    boolean collected = charges > 0 || provenByLine, silent = !collected && reversed == 0 && !pending && !failed;
    boolean paid = collected || booked && reversed == 0 && (pending || !failed);
    boolean absent = silent && books == Word.UNKNOWN && notFoundAt > bookedAt;
    long amount = charges > 0 ? charged : attempted ? expected : settled;

    State now = paid ? (lines > 0 ? State.SETTLED : State.COLLECTED)
        : reversed > 0 ? State.REVERSED
        : pending || silent && books == Word.ACCEPTED ? State.PENDING
        : failed || absent || books == Word.DECLINED || books == Word.TURNED_AWAY ? State.FAILED
        : State.UNKNOWN;
    if (inherited || stale || now != state) {
      state = now;
      sink.payment(key, orderId, now.name().toLowerCase(Locale.ROOT), attempted ? expected : amount, attempted ? currency : paidIn);
    }

    boolean orphaned = books == Word.UNKNOWN && hasPassed(bookedAt + GRACE);
    boolean overdue = paid && lines < Math.max(charges, 1) && hasPassed(settlementDue(charges > 0 ? succeededAt : bookedAt));
    boolean settledTwice = paid && lines > 1 && settled > amount + reversed;
    boolean settledShort = settled < amount && (lines >= charges || overdue);
    long owed = attempted || charges == 0 ? expected : charged / charges;
    report(sink, Kind.DUPLICATE_CHARGE, charges > 1 && charged > owed ? charged - owed : CLEAR, paidIn);
    report(sink, Kind.ORPHANED_TIMEOUT, !orphaned || absent ? CLEAR : now == State.FAILED || now == State.REVERSED ? 0 : expected, currency);
    report(sink, Kind.MISSING_SETTLEMENT, overdue && lines == 0 ? amount : CLEAR, paidIn);
    report(sink, Kind.DUPLICATE_SETTLEMENT, settledTwice ? settled - amount - reversed : CLEAR, paidIn);
    report(sink, Kind.SETTLEMENT_MISMATCH,
        paid && lines > 0 && !settledTwice && (settledShort || settled > amount + reversed) ? Math.abs(settled - amount) : CLEAR, paidIn);

    Role part = orphaned && absent ? Role.ABSENT : !paid ? Role.NONE : original != 0 ? Role.REFUND : Role.PAID;
    if (!orderId.isEmpty() && (inherited || part != role || stale && part != Role.NONE)) {
      role = part;
      orders.accept(Order.key(orderId, currency), Order.share(part, Fnv.hashCode64(key), expected, orderAmount, original, key));
    }
  }

  private boolean wasUndone(long providerId) {
    for (Entry e : entries) {
      if (e.providerId == providerId && (e.word == Word.FAILED || e.word == Word.REVERSED)) {
        return true;
      }
    }
    return false;
  }

  /** If the time is still to come, the payment waits for it. Whole minutes let payments share their timers' times. */
  private boolean hasPassed(long time) {
    long minute = (time + MINUTE - 1) / MINUTE * MINUTE;
    if (minute > judgedAt && (deadline == NEVER || minute < deadline)) {
      deadline = minute;
    }
    return minute <= judgedAt;
  }

  private static long settlementDue(long paidAt) {
    LocalDate day = LocalDate.ofEpochDay(paidAt / DAY);
    for (int businessDays = 0; businessDays <= SETTLES_IN_BUSINESS_DAYS; day = day.plusDays(1)) {
      businessDays += day.getDayOfWeek().compareTo(DayOfWeek.SATURDAY) < 0 ? 1 : 0;
    }
    return day.toEpochDay() * DAY;
  }

  private void report(Sink sink, Kind kind, long atRisk, String code) {
    int bit = 1 << kind.ordinal();
    kindsEverOpen |= atRisk == CLEAR ? 0 : bit;
    if ((kindsEverOpen & bit) != 0) {
      sink.finding(kind.name().toLowerCase(Locale.ROOT), key, "", atRisk != CLEAR, Math.max(atRisk, 0), code);
    }
  }
}
