package election

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/platform/zookeeper"
)

// A medium keeps the seat.
type medium interface {
	// swap reads the seat, and writes what next returns on the condition that nobody has written
	// since. Otherwise its error wraps cluster.ErrChanged. It wraps cluster.ErrRefused if the seat is
	// closed to the candidate. With taking, the candidate is about to begin a term.
	swap(ctx context.Context, taking bool, next decision) error
	close()
}

// A decision gets the seat's content and a version that changes with it, or neither if there is
// no seat yet. It returns the new content, or nil for no write.
type decision func(data []byte, version string) ([]byte, error)

const root = "/bobbin-elections"

// znode is a medium in ZooKeeper.
type znode struct {
	zk   *zookeeper.Client
	path string
}

func newZNode(ensemble zookeeper.Ensemble, name string, timeout time.Duration) znode {
	return znode{zookeeper.New(ensemble, timeout), path.Join(root, name)}
}

func (z znode) swap(ctx context.Context, taking bool, next decision) error {
	err := z.zk.Do(ctx, func(conn *zk.Conn) error {
		data, stat, err := conn.Get(z.path)
		if errors.Is(err, zk.ErrNoNode) {
			if data, err = next(nil, ""); data == nil {
				return err
			}
			return cmp.Or(z.zk.MakePath(conn, z.path), cluster.ErrChanged) // The next swap finds it empty.
		} else if err != nil {
			return err
		}
		if data, err = next(data, fmt.Sprint(stat.Mzxid)); data == nil {
			return err
		}
		if taking {
			if err := cmp.Or(zookeeper.Tighten(conn, root, z.zk.Shared()), zookeeper.Tighten(conn, z.path, z.zk.Private())); err != nil {
				return err
			}
		}
		if _, err = conn.Set(z.path, data, stat.Version); errors.Is(err, zk.ErrBadVersion) {
			return cluster.ErrChanged
		}
		return err
	})
	if errors.Is(err, zk.ErrNoAuth) {
		return refusal{err}
	}
	return err
}

func (z znode) close() { z.zk.Close() }

// refusal is an error that also counts as cluster.ErrRefused.
type refusal struct{ error }

func (r refusal) Unwrap() []error { return []error{r.error, cluster.ErrRefused} }

const recordName = "leader"

// record is a medium that the cluster's master keeps.
type record struct {
	records cluster.Records
	timeout time.Duration
}

func (r record) swap(ctx context.Context, _ bool, next decision) error {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	held, err := r.records.Get(ctx, recordName)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	data, err := next(held.Data, held.Version)
	if data != nil {
		_, err = r.records.Put(ctx, cluster.Record{Name: recordName, Data: data, Version: held.Version})
	}
	return err
}

func (record) close() {}
