package main

import (
	"context"
	"slices"
	"time"

	"github.com/tieout/tieout/internal/health"
)

// watchMemory samples a replica's resident memory in MiB until ctx ends.
func (r *replica) watchMemory(ctx context.Context) (samples []float64) {
	for health.Sleep(ctx, 100*time.Millisecond) {
		if resident := r.metric(ctx, "process_resident_memory_bytes"); resident > 0 {
			samples = append(samples, resident/(1<<20))
		}
	}
	return samples
}

// medians returns the median of each of so many equal stretches, or zeros if there are too few samples.
func medians(samples []float64, stretches int) []float64 {
	middles := make([]float64, stretches)
	for i := range middles {
		if stretch := samples[i*len(samples)/stretches : (i+1)*len(samples)/stretches]; len(stretch) > 0 {
			middles[i] = slices.Sorted(slices.Values(stretch))[len(stretch)/2]
		}
	}
	return middles
}

// isFlat allows for the garbage collector's swings.
func isFlat(earlier, later float64) bool { return earlier > 0 && later > 0 && later <= 1.2*earlier }
