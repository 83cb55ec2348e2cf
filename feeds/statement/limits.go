package statement

const (
	maxTextBytes  = 8 << 10  // of Entry.Text, which is cut there
	maxNameBytes  = 512      // of an account, id, reference or name
	maxLineBytes  = 64 << 10 // of an MT940 line
	maxEntryBytes = 1 << 20  // of an MT940 entry; a camt entry is never held whole
	maxValueBytes = 1 << 20  // of an XML tag, comment or text
	maxDepth      = 64       // of XML elements
	maxBalances   = 1000     // booked balances in one camt statement
)
