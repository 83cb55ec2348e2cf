package tieout.peers;

import com.alibaba.fastjson2.JSONFactory;
import com.alibaba.fastjson2.JSONReader;
import com.alibaba.fastjson2.util.Fnv;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.Currency;

/** An event on its way to its payment: the payment's key, the event's time, and the rest packed. */
public record Event(String key, long at, byte[] packed) {
  /** What an event says. The statuses are in rising rank. */
  enum Word {
    UNKNOWN, ACCEPTED, TURNED_AWAY, DECLINED, BOOKED,
    NOT_FOUND, PENDING, FAILED, SUCCEEDED, REVERSED,
    LINE;

    static final Word[] ALL = values();
  }

  private static final JSONReader.Context JSON = JSONFactory.createReadContext();

  /** Reads one of Tieout's own JSON events. */
  public static Event parse(byte[] json) {
    String provider = "", account = "", operation = "payment", reference = "", original = "", orderId = "", currency = "";
    BigDecimal amount = BigDecimal.ZERO, orderAmount = BigDecimal.ZERO;
    long at = 0, providerId = 0, batch = 0, line = 0;
    Word word = Word.LINE;
    try (JSONReader in = JSONReader.of(json, 0, json.length, StandardCharsets.UTF_8, JSON)) {
      in.nextIfObjectStart();
      while (!in.nextIfObjectEnd()) {
        switch (in.readFieldName()) {
          case "provider" -> provider = in.readString();
          case "account" -> account = in.readString();
          case "operation" -> operation = in.readString();
          case "reference" -> reference = in.readString();
          case "original_reference" -> original = in.readString();
          case "order_id" -> orderId = in.readString();
          case "currency" -> currency = in.readString();
          case "amount" -> amount = in.readBigDecimal();
          case "order_amount" -> orderAmount = in.readBigDecimal();
          case "at" -> at = in.readOffsetDateTime().toInstant().toEpochMilli();
          case "provider_id" -> providerId = in.readValueHashCode();
          case "batch" -> batch = in.readValueHashCode();
          case "line" -> line = in.readValueHashCode();
          case "outcome" -> word = outcome(in.readString());
          case "status" -> word = status(in.readString());
          default -> in.skipValue();
        }
      }
    }

    int decimals = currency.isEmpty() ? 0 : Currency.getInstance(currency).getDefaultFractionDigits();
    Packer out = new Packer().number(at).number(word.ordinal()).number(minor(amount, decimals)).text(currency);
    switch (word) {
      case NOT_FOUND -> {}
      case PENDING, FAILED, SUCCEEDED, REVERSED -> out.fixed(providerId);
      case LINE -> out.fixed(providerId).fixed(batch * Fnv.MAGIC_PRIME ^ line);
      default -> out.text(orderId).number(minor(orderAmount, decimals))
          .number(original.isEmpty() ? 0 : Fnv.hashCode64(key(provider, account, "payment", original)));
    }
    return new Event(key(provider, account, operation, reference), at, out.bytes());
  }

  /** Returns the time of a packed event. */
  public static long timeOf(byte[] packed) {
    return new Unpacker(packed).number();
  }

  private static String key(String provider, String account, String operation, String reference) {
    return provider + '\t' + account + '\t' + operation + '\t' + reference;
  }

  private static long minor(BigDecimal major, int decimals) {
    return major.movePointRight(decimals).longValueExact();
  }

  private static Word outcome(String text) {
    return switch (text) {
      case "sent", "timeout", "duplicate_rejected" -> Word.UNKNOWN;
      case "pending" -> Word.ACCEPTED;
      case "not_processed", "reference_conflict" -> Word.TURNED_AWAY;
      case "failed" -> Word.DECLINED;
      case "succeeded", "already_recorded" -> Word.BOOKED;
      default -> throw new IllegalArgumentException("unknown outcome " + text);
    };
  }

  private static Word status(String text) {
    return switch (text) {
      case "not_found" -> Word.NOT_FOUND;
      case "pending" -> Word.PENDING;
      case "failed" -> Word.FAILED;
      case "succeeded" -> Word.SUCCEEDED;
      case "reversed" -> Word.REVERSED;
      default -> throw new IllegalArgumentException("unknown status " + text);
    };
  }
}
