package tieout.peers.streams;

import java.util.Map;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;

/** RocksDB's settings for one store's partition. Kafka Streams adds a Bloom filter to each file by itself. */
public final class Rocks implements RocksDBConfigSetter {
  private final Cache cache = new LRUCache(128 << 20);

  @Override
  public void setConfig(String store, Options options, Map<String, Object> config) {
    options.setTableFormatConfig(((BlockBasedTableConfig) options.tableFormatConfig()).setBlockCache(cache));
    options.setWriteBufferSize(64 << 20);
    options.setMemtablePrefixBloomSizeRatio(0.02);
    options.setMemtableWholeKeyFiltering(true);
  }

  @Override
  public void close(String store, Options options) {
    cache.close();
  }
}
