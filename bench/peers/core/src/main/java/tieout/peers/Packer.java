package tieout.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** Writes records and state compactly. Its texts and fixed numbers are also ClickHouse's RowBinary. */
final class Packer {
  private byte[] bytes = new byte[128];
  private int size;

  /** Takes one byte for each seven bits. */
  Packer number(long value) {
    reserve(10);
    for (; (value & ~0x7fL) != 0; value >>>= 7) {
      bytes[size++] = (byte) (value | 0x80);
    }
    bytes[size++] = (byte) value;
    return this;
  }

  Packer fixed(long value) {
    reserve(Long.BYTES);
    for (int shift = 0; shift < Long.SIZE; shift += Byte.SIZE) {
      bytes[size++] = (byte) (value >>> shift);
    }
    return this;
  }

  Packer text(String value) {
    byte[] utf8 = value.getBytes(UTF_8);
    number(utf8.length).reserve(utf8.length);
    System.arraycopy(utf8, 0, bytes, size, utf8.length);
    size += utf8.length;
    return this;
  }

  byte[] bytes() {
    return Arrays.copyOf(bytes, size);
  }

  private void reserve(int more) {
    if (size + more > bytes.length) {
      bytes = Arrays.copyOf(bytes, 2 * (size + more));
    }
  }
}
