package tieout.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Reads what a {@link Packer} wrote. */
final class Unpacker {
  private final byte[] bytes;
  private int next;

  Unpacker(byte[] bytes) {
    this.bytes = bytes;
  }

  long number() {
    long value = 0;
    for (int shift = 0; ; shift += 7) {
      byte b = bytes[next++];
      value |= (b & 0x7fL) << shift;
      if (b >= 0) {
        return value;
      }
    }
  }

  int small() {
    return (int) number();
  }

  long fixed() {
    long value = 0;
    for (int shift = 0; shift < Long.SIZE; shift += Byte.SIZE) {
      value |= (bytes[next++] & 0xffL) << shift;
    }
    return value;
  }

  String text() {
    int length = small();
    next += length;
    return length == 0 ? "" : new String(bytes, next - length, length, UTF_8);
  }

  boolean hasMore() {
    return next < bytes.length;
  }
}
