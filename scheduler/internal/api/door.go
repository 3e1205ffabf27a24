package api

import (
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

// door counts connections. It never leaves one waiting, as a client would take that for a dead scheduler.
type door struct {
	net.Listener
	limits limits

	mu                 sync.Mutex
	open               map[string]int // admitted, by address
	admitted, refusing int
}

// visitor is a connection that has come through the door.
type visitor struct {
	net.Conn
	refusal  *failure // nil if admitted
	patience time.Duration
	leave    func()
}

type visitorKey struct{}

func (d *door) Accept() (net.Conn, error) {
	for {
		conn, err := d.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if v := d.enter(conn); v != nil {
			return v, nil
		}
		_ = conn.Close()
	}
}

// enter returns nil if there is not even room to refuse.
func (d *door) enter(conn net.Conn) *visitor {
	const fix = "close some, or try again later"
	address, _, _ := net.SplitHostPort(conn.RemoteAddr().String())
	v := &visitor{Conn: conn, patience: d.limits.write}

	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.open[address] >= d.limits.perAddress:
		v.refusal = refuse(http.StatusServiceUnavailable, "", fmt.Sprintf("%s has reached the limit of %d connections", address, d.limits.perAddress), fix)
	case d.admitted >= d.limits.connections:
		v.refusal = refuse(http.StatusServiceUnavailable, "", fmt.Sprintf("the API has reached its limit of %d connections", d.limits.connections), fix)
	}
	if v.refusal != nil && d.refusing >= d.limits.refusing {
		return nil
	}
	d.count(v, address, +1)
	v.leave = sync.OnceFunc(func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.count(v, address, -1)
	})
	if v.refusal != nil {
		time.AfterFunc(refusalPatience, func() { _ = v.Close() })
	}
	return v
}

func (d *door) count(v *visitor, address string, by int) {
	if v.refusal != nil {
		d.refusing += by
		return
	}
	d.admitted += by
	if d.open[address] += by; d.open[address] == 0 {
		delete(d.open, address)
	}
}

// Write bounds each part of an answer. A bound on the whole would end streams and large downloads.
func (v *visitor) Write(data []byte) (int, error) {
	_ = v.SetWriteDeadline(time.Now().Add(v.patience)) // if it is closed, Write says so
	return v.Conn.Write(data)
}

// CloseWrite lets net/http get a refusal through to a client that is still sending.
func (v *visitor) CloseWrite() error { return v.Conn.(*net.TCPConn).CloseWrite() }

func (v *visitor) Close() error {
	v.leave()
	return v.Conn.Close()
}
