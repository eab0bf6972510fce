package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/netip"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/riposte-irs/riposte/host/fleet"
	"github.com/riposte-irs/riposte/host/fleet/cluster"
	"github.com/riposte-irs/riposte/host/respond"
	"github.com/riposte-irs/riposte/host/server"
	"github.com/riposte-irs/riposte/host/store"
)

// seat is a controller's place in a fleet.
type seat struct {
	conn     *nats.Conn
	link     *fleet.Link
	replicas int
	machine  string
	discover func() ([]respond.Protected, error)
	// term is the present or last time as the owner.
	term *fleet.Term
}

// runInCluster takes turns with the other controllers.
func (s *Setup) runInCluster(ctx context.Context, options Options) error {
	f := s.File
	unlock, err := store.Lock(f.Dir)
	defer unlock()
	if err != nil {
		return fmt.Errorf("store %s: %w", f.Dir, err)
	} else if store.Holds(f.Dir, liveStore) {
		return fmt.Errorf("%s holds a live store, whose actions would be forgotten; bring it along with riposte fleet move", f.Dir)
	}
	ready()
	config, at := f.Cluster, new(seat)
	if at.conn, err = config.Connect(ctx, s.log); err != nil {
		return ending(ctx, err)
	}
	defer at.conn.Close()
	ctx, cancel := context.WithCancel(cluster.Watch(ctx, at.conn))
	defer cancel()
	at.replicas, at.discover = config.Replicas, discoverWith(ctx, config, at.conn)
	at.machine = machineName()
	for {
		if at.link == nil {
			at.link, err = fleet.Join(ctx, at.conn, at.replicas, s.log)
		}
		if at.link != nil {
			if err = s.standBy(ctx, options, at); err == nil {
				err = s.own(ctx, options, at)
			}
		}
		passing := errors.Is(err, fleet.ErrDeposed) || errors.Is(err, store.ErrDeposed) || errors.Is(err, context.DeadlineExceeded)
		if !passing || ctx.Err() != nil {
			return ending(ctx, err)
		}
		s.log.Warn("this controller is not the owner", "cause", err)
	}
}

func machineName() string {
	name, _ := os.Hostname()
	return cmp.Or(name, "unnamed")
}

// standBy returns with a term, unless it fails.
func (s *Setup) standBy(ctx context.Context, options Options, at *seat) error {
	var owner atomic.Pointer[string]
	owner.Store(new(""))
	serving := s.serverOptions()
	serving.Owner, serving.Agents = func() string { return *owner.Load() }, at.link.Agents
	api, err := server.Listen(serving)
	if err != nil {
		return err
	}
	waiting, stop := context.WithCancel(ctx)
	var group errgroup.Group
	group.Go(func() error { return api.Serve(waiting) })
	group.Go(func() error { s.reloadUntil(waiting, nil, options.Reload); return nil })
	at.term, err = at.link.Await(ctx, fmt.Sprintf("%s (process %d)", at.machine, os.Getpid()), options.Live, func(name string) {
		if *owner.Swap(&name) != name {
			s.log.Info("standing by", "live", options.Live, "owner", name, "page", api.URL())
		}
	})
	stop()
	_ = group.Wait() // a port that is lost shows when the owner opens it again
	return err
}

func (s *Setup) own(ctx context.Context, options Options, at *seat) error {
	defer at.term.Resign()
	settings := s.File.storeOptions(options.Live)
	settings.Replicas = at.replicas
	journal, err := store.Open(ctx, at.conn, settings)
	if err == nil {
		err = journal.Claim(ctx)
	}
	if err == nil {
		s.Config.Fleet, err = at.term.Fleet(ctx)
	}
	if err != nil {
		return err
	}
	if err = s.respond(ctx, options, journal, at); at.term.Err() != nil {
		return context.Cause(at.term)
	}
	return err
}

// ending makes a wanted stop no error, and gives the cause of any other.
func ending(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); errors.Is(cause, cluster.ErrClosed) {
		return cause
	} else if cause != nil && (errors.Is(err, context.Canceled) || errors.Is(err, cause)) {
		return nil
	}
	return err
}

// discoverWith protects the cluster's servers too: a block of one could not be lifted through it.
func discoverWith(ctx context.Context, config cluster.Config, conn *nats.Conn) func() ([]respond.Protected, error) {
	servers := config.Addresses(ctx)
	return func() ([]respond.Protected, error) {
		found, err := respond.DiscoverProtected()
		connected, _ := netip.ParseAddrPort(conn.ConnectedAddr())
		for _, address := range append(slices.Clip(servers), connected.Addr()) {
			if address = address.Unmap().WithZone(""); address.IsValid() {
				found = append(found, respond.Protected{Network: netip.PrefixFrom(address, address.BitLen()), Why: "cluster"})
			}
		}
		return found, err
	}
}

const reachTime = 15 * time.Second

// reach is for a command that ends, and so does not wait long.
func (f *File) reach(ctx context.Context, log *slog.Logger) (*nats.Conn, int, error) {
	ctx, cancel := context.WithTimeout(ctx, reachTime)
	defer cancel()
	config := f.Cluster
	conn, err := config.Connect(ctx, log)
	return conn, config.Replicas, err
}

// LearnAgents asks the cluster what a replay needs to know of its agents, if any action is for one.
func (s *Setup) LearnAgents(ctx context.Context) error {
	if !slices.ContainsFunc(slices.Collect(maps.Values(s.File.bindings)), func(b respond.Binding) bool { return b.Agent != "" }) {
		return nil
	}
	conn, replicas, err := s.File.reach(ctx, s.log)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	link, err := fleet.Join(ctx, conn, replicas, s.log)
	if err == nil {
		s.Config.Fleet = link.DryFleet()
	}
	return err
}

// Move copies a configuration's embedded store to its cluster, and returns where the original is kept.
func Move(ctx context.Context, path string, log *slog.Logger) (kept string, err error) {
	f, err := Read(path)
	if err != nil {
		return "", err
	} else if _, err := cluster.ReadFile(path); err != nil {
		return "", err
	} else if !store.Holds(f.Dir, liveStore) && !store.Holds(f.Dir, dryStore) {
		return "", &os.PathError{Op: "move", Path: f.Dir, Err: errors.New("it holds no store, or that has been moved already")}
	}
	conn, replicas, err := f.reach(ctx, log)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	return store.Move(ctx, f.Dir, conn, store.Options{Name: liveStore, Replicas: replicas}, dryStore, log)
}
