package scheduler

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/platform/zookeeper"
	"github.com/bobbin-project/bobbin/scheduler/internal/api"
	"github.com/bobbin-project/bobbin/scheduler/internal/election"
)

var (
	errStarting = errors.New("the scheduler is opening its store")
	errNoLeader = &apiv1.Error{Message: "no scheduler leads", Fix: "if that lasts beyond zkTimeout, see whether they reach zkServers or, on Kubernetes, the API server"}
)

// election names the contest for this store, or is empty if there is none. Schedulers of
// different releases must agree on it.
func (p *process) election() string {
	if !p.config.HAEnabled {
		return ""
	}
	store := p.config.Store()
	switch {
	case p.config.OnKubernetes(): // The Lease goes with the name, whatever the store is.
		store = conf.Place{Scheme: "kubernetes", Path: p.config.Kubernetes.Namespace + "/" + p.config.FrameworkName}
	case store.Scheme == "zk":
		store.Servers = nil // An ensemble's members change.
	case len(store.Servers) == 0: // Hadoop clusters may share a ZooKeeper.
		server := strings.TrimPrefix(strings.TrimSpace(p.hadoop.Get("fs.defaultFS")), "hdfs://")
		store.Servers = []string{strings.TrimSuffix(server, "/")}
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(store.String())))
}

func (p *process) newCandidate() (_ *election.Candidate, err error) {
	o := election.Options{Name: p.election(), URL: p.endpoint.url, Timeout: p.config.ZKTimeout, Log: p.log}
	if p.config.ElectsInZooKeeper() {
		o.Ensemble, err = zookeeper.ForElection(p.config)
	} else {
		o.Records, err = electionRecords(p.config)
	}
	if err != nil {
		return nil, err
	}
	return election.New(o), nil
}

// campaign leads whenever it is elected. Each term starts afresh from the store.
func (p *process) campaign(ctx context.Context) error {
	for {
		switch err := p.candidate.Lead(ctx, p.takeOver); {
		case errors.Is(err, election.ErrDeposed):
			p.log.Warn(err)
		case errors.Is(err, election.ErrDissolved):
			p.log.Info(err)
			return cluster.ErrTornDown
		default:
			return err
		}
	}
}

// takeOver reads the config's file first, since a reload through the API reaches only the leader.
func (p *process) takeOver(ctx context.Context) error {
	if info, err := os.Stat(p.config.File); err == nil && info.ModTime().After(p.current.Load().At) {
		_ = p.Reload() // Reload has logged its error.
	}
	return p.lead(ctx)
}

// role tells the API who is to answer.
func (p *process) role() api.Role {
	switch s := p.leading.Load(); {
	case s != nil:
		select {
		case <-s.opened:
			return api.Role{API: s.api}
		default:
			return api.Role{Waiting: cmp.Or(s.store.Away(), errStarting)}
		}
	case p.candidate == nil:
		return api.Role{Waiting: errStarting}
	}
	if leader := p.candidate.Leader(); leader != "" {
		return api.Role{Leader: leader}
	}
	return api.Role{Waiting: errNoLeader}
}
