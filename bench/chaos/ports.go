package main

import (
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
)

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// freePorts stays below the ports of outgoing connections, one of which could take a dead server's.
func freePorts(count int) (ports []int) {
	for len(ports) < count {
		port := 20_000 + rand.IntN(12_000)
		if listener, err := net.Listen("tcp", loopback(port)); err == nil && listener.Close() == nil && !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}
