package reconcile

// Position is an offset in a partition.
type Position struct {
	Topic     string
	Partition int32
	Offset    int64
}

// Progress is how far a partition has been read, by the store's own record.
type Progress struct {
	Position
	// Earlier is how far it had been read at least an hour before. A backup is not of one instant.
	Earlier int64
}

// Seek asks for a partition to be read from an offset.
type Seek struct {
	Position
	Reason string
	// At tells requests apart.
	At Time
}

// Receipt names one case that a step stored. A store that lacks it has gone back in time.
type Receipt struct{ Hash, Version uint64 }
