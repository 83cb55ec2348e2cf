package main

import (
	"bytes"
	"net"
	"sync"
)

// proxy stands between the replicas and a server, on loopback, and breaks their connections on demand.
type proxy struct {
	listener net.Listener

	mu    sync.Mutex
	links map[*link]bool
	// theft is nil unless an insert is to lose its acknowledgement.
	theft *theft
}

// theft lets some inserts pass, and closes done once it has kept the next one's acknowledgement from its client.
type theft struct {
	spared int
	done   chan struct{}
}

// link is one connection. Its theft and stage are guarded by the proxy's lock.
type link struct {
	client, server *net.TCPConn
	theft          *theft
	stage          insertStage
}

// An insert in ClickHouse's native protocol is a query, the table's columns in reply, the rows, and a reply that ends in endOfStream.
type insertStage int

const (
	notWatched insertStage = iota
	querySent
	columnsReceived
	rowsSent

	endOfStream = 5
)

func startProxy(target string) (*proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &proxy{listener: listener, links: map[*link]bool{}}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", target)
			if err != nil {
				_ = client.Close()
				continue
			}
			go p.serve(&link{client: client.(*net.TCPConn), server: server.(*net.TCPConn)})
		}
	}()
	return p, nil
}

func (p *proxy) addr() string { return p.listener.Addr().String() }

func (p *proxy) serve(l *link) {
	p.mu.Lock()
	p.links[l] = true
	p.mu.Unlock()
	go p.pass(l, l.client, l.server, p.watchRequest)
	p.pass(l, l.server, l.client, p.watchReply)
	p.mu.Lock()
	delete(p.links, l)
	p.mu.Unlock()
}

// pass copies whatever watch lets through, until either side ends.
func (p *proxy) pass(l *link, from, to net.Conn, watch func(*link, []byte) []byte) {
	defer func() { _, _ = from.Close(), to.Close() }()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		p.mu.Lock()
		allowed := watch(l, buffer[:n])
		p.mu.Unlock()
		if _, err := to.Write(allowed); err != nil {
			return
		}
	}
}

func (p *proxy) watchRequest(l *link, sent []byte) []byte {
	switch {
	case l.stage == columnsReceived:
		l.stage = rowsSent
	case l.stage == notWatched && p.theft != nil && bytes.Contains(sent, []byte("INSERT INTO ")):
		if p.theft.spared--; p.theft.spared < 0 {
			l.stage, l.theft, p.theft = querySent, p.theft, nil
		}
	}
	return sent
}

func (p *proxy) watchReply(l *link, reply []byte) []byte {
	switch l.stage {
	case querySent:
		l.stage = columnsReceived
	case rowsSent:
		if bytes.HasSuffix(reply, []byte{endOfStream}) {
			l.reset()
			close(l.theft.done)
			l.stage = notWatched
		}
		return nil
	}
	return reply
}

func (l *link) reset() {
	_ = l.client.SetLinger(0)
	_, _ = l.client.Close(), l.server.Close()
}

// stealAcknowledgement lets some inserts pass. The next is applied by the server, and its client sees only a reset.
func (p *proxy) stealAcknowledgement(spared int) (done <-chan struct{}, giveUp func()) {
	t := &theft{spared, make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.theft = t
	return t.done, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.theft = nil
		// One that the server refused would leave its client waiting.
		for l := range p.links {
			if l.theft == t {
				l.reset()
			}
		}
	}
}

// cut resets every connection, and returns how many there were.
func (p *proxy) cut() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.reset()
	}
	return len(p.links)
}

func (p *proxy) close() {
	_ = p.listener.Close()
	p.cut()
}
