package tieout.peers;

import java.util.ArrayList;
import java.util.List;

/** The payments that share an order id and a currency, and the rule on them. */
public final class Order {
  /** What a payment is to its order. An ABSENT one timed out and never arrived. */
  enum Role {
    NONE, PAID, REFUND, ABSENT;

    static final Role[] ALL = values();
  }

  /** The payment's key is kept only if it has ever been ABSENT. */
  private record Share(Role role, long id, long amount, long orderAmount, long original, String payment) {
    static Share read(Unpacker in) {
      return new Share(Role.ALL[in.small()], in.fixed(), in.number(), in.number(), in.number(), in.text());
    }

    Packer write(Packer out) {
      return out.number(role.ordinal()).fixed(id).number(amount).number(orderAmount).number(original).text(payment);
    }
  }

  private Order() {}

  static String key(String orderId, String currency) {
    return currency + orderId;
  }

  static byte[] share(Role role, long id, long amount, long orderAmount, long original, String payment) {
    return new Share(role, id, amount, orderAmount, original, role == Role.ABSENT ? payment : "").write(new Packer()).bytes();
  }

  /** Adds a payment's share to an order's state, which is null if it has none, and returns the new state. */
  public static byte[] judge(String key, byte[] packed, byte[] packedShare, Sink sink) {
    List<Share> shares = new ArrayList<>(2);
    Share added = Share.read(new Unpacker(packedShare));
    boolean everOpen = false;
    if (packed != null) {
      Unpacker in = new Unpacker(packed);
      everOpen = in.number() != 0;
      while (in.hasMore()) {
        Share known = Share.read(in);
        if (known.id != added.id) {
          shares.add(known);
        } else if (added.payment.isEmpty()) {
          added = new Share(added.role, added.id, added.amount, added.orderAmount, added.original, known.payment);
        }
      }
    }
    shares.add(added);

    int payments = 0;
    long paid = 0, refunded = 0, largest = 0, total = 0;
    for (Share s : shares) {
      if (s.role == Role.PAID) {
        payments++;
        paid += s.amount;
        largest = Math.max(largest, s.amount);
        total = Math.max(total, s.orderAmount);
      } else if (s.role == Role.REFUND && shares.stream().anyMatch(p -> p.id == s.original)) {
        refunded += s.amount;
      }
    }
    long excess = paid - refunded - (total > 0 ? total : largest);
    boolean open = payments > 1 && excess > 0;
    everOpen |= open;

    String currency = key.substring(0, 3), orderId = key.substring(3);
    if (everOpen) {
      sink.finding("duplicate_order", "\t\t\t", orderId, open, open ? excess : 0, currency);
    }
    Packer out = new Packer().number(everOpen ? 1 : 0);
    for (Share s : shares) {
      s.write(out);
      if (!s.payment.isEmpty()) {
        // Nothing is at risk once the order has been paid another way.
        sink.finding("orphaned_timeout", s.payment, orderId, s.role == Role.ABSENT, payments > 0 && excess + s.amount > 0 ? 0 : s.amount, currency);
      }
    }
    return out.bytes();
  }
}
