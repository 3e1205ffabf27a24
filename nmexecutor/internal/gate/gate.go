// Package gate keeps a loopback port for one process.
//
// A password could not: containers read the NM's configuration, and often run as its
// user. But only the NM holds the NM's sockets, since Java hands a child none of them.
package gate

import (
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/sirupsen/logrus"
)

// logInterval keeps a stranger from filling the disk with its refusals.
const logInterval = time.Minute

type gate struct {
	net.Listener
	pid  int
	find finder
	log  logrus.FieldLogger

	refused int
	logged  time.Time
}

// Only returns a listener that accepts the connections of one process, and not of its
// children. It closes any other unread. l must listen on an IPv4 loopback address, and
// Accept is for one goroutine.
func Only(pid int, l net.Listener, log logrus.FieldLogger) net.Listener {
	g := &gate{Listener: l, pid: pid, find: askKernel, log: log}
	if _, err := askKernel(l.Addr().(*net.TCPAddr), &net.TCPAddr{IP: net.IPv4zero}); err != nil {
		g.find = searchTables
	}
	return g
}

func (g *gate) Accept() (net.Conn, error) {
	for {
		conn, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if err = g.check(conn); err == nil {
			return conn, nil
		}
		if g.refused++; time.Since(g.logged) >= logInterval {
			g.logged = time.Now()
			g.log.Warnf("the relay refused a connection from %v (%d so far): %v", conn.RemoteAddr(), g.refused, err)
		}
		conn.Close()
	}
}

func (g *gate) check(conn net.Conn) error {
	inode, err := g.find(conn.RemoteAddr().(*net.TCPAddr), conn.LocalAddr().(*net.TCPAddr))
	if err != nil {
		return fmt.Errorf("cannot find its socket: %w", err)
	}
	dir := fmt.Sprintf("/proc/%d/fd/", g.pid)
	files, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("cannot list the NodeManager's sockets, as when java is setuid or has capabilities: %w", err)
	}
	socket := fmt.Sprintf("socket:[%d]", inode)
	for _, file := range files {
		if target, _ := os.Readlink(dir + file.Name()); target == socket {
			return nil
		}
	}
	return errors.New("it is not from the NodeManager's own process")
}
