package testbed

// HasExited reports whether the process has ended, without waiting for it.
func (p *Process) HasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}
