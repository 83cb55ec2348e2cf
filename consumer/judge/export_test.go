package judge

// Evict empties the cache, as a flood of other cases would.
func (j *Judge) Evict() { clear(j.cache.buckets) }
