package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/riposte-irs/riposte/host/fleet/cluster"
	"github.com/riposte-irs/riposte/host/internal/insist"
	"github.com/riposte-irs/riposte/host/internal/wait"
	"github.com/riposte-irs/riposte/host/respond"
	"github.com/riposte-irs/riposte/sdk"
)

const (
	heartbeat = 5 * time.Second
	// silence is how long an agent goes unheard before it counts as away.
	silence      = 3 * heartbeat
	profileBytes = 128 << 10
)

// Roster knows the agents. Heartbeats are not stored, but the bucket keeps each agent's profile, so that one
// which is away is still known. It is safe for concurrent use.
type Roster struct {
	mutex     sync.RWMutex
	members   map[string]*member
	byAddress map[netip.Addr][]string
	// unheard holds those that have been waited for in vain.
	unsaved, unheard map[string]bool
	revoked          map[string]time.Time
	began            time.Time
	// changed is signalled when an agent comes, goes or changes.
	changed chan struct{}

	log        *slog.Logger
	complaints rate.Sometimes
}

type member struct {
	profile
	written json.RawMessage
	counts  respond.SourceCounts
	// seen is zero until this controller hears it, and due is when it has been silent for too long.
	seen, due time.Time
	away      bool
	// twin is when another machine last used its credential.
	twin time.Time
}

func followRoster(ctx context.Context, conn *nats.Conn, bucket jetstream.KeyValue, log *slog.Logger) (*Roster, error) {
	r := &Roster{
		members: map[string]*member{}, byAddress: map[netip.Addr][]string{}, changed: make(chan struct{}, 1),
		unsaved: map[string]bool{}, revoked: map[string]time.Time{}, unheard: map[string]bool{}, began: time.Now(),
		log: log, complaints: rate.Sometimes{First: 10, Interval: time.Minute},
	}
	watcher, err := insist.Get(ctx, func(context.Context) (jetstream.KeyWatcher, error) {
		return bucket.Watch(ctx, cluster.RosterKey(cluster.Any))
	})
	if err != nil {
		return nil, err
	}
	for entry := range watcher.Updates() {
		if entry == nil {
			break
		}
		r.load(entry)
	}
	hellos, err := conn.Subscribe(cluster.Up(cluster.Any, helloKind), r.hear)
	if err != nil {
		return nil, err
	}
	go func() {
		for entry := range watcher.Updates() {
			r.load(entry)
		}
	}()
	go func() {
		for wait.Pause(ctx, time.Second) {
			r.sweep()
		}
		_ = hellos.Unsubscribe() // the connection may be closed
	}()
	go func() {
		for wait.Pause(ctx, 100*time.Millisecond) {
			r.save(ctx, bucket)
		}
	}()
	return r, context.Cause(ctx)
}

func (r *Roster) load(entry jetstream.KeyValueEntry) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if name := cluster.AgentOf(entry.Key()); entry.Operation() != jetstream.KeyValuePut {
		r.replace(name, nil)
		r.revoked[name], r.unheard[name] = entry.Created(), false
	} else if r.members[name] == nil {
		r.complain(name, r.enrol(name, entry.Value()))
	}
}

func (r *Roster) hear(m *nats.Msg) {
	var h hello
	name, err := cluster.AgentOf(m.Subject), decode(m.Header, m.Data, helloKind, &h)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if known := r.members[name]; err == nil && (known == nil || !bytes.Equal(known.written, h.Profile)) {
		if err = r.enrol(name, h.Profile); err == nil {
			r.unsaved[name] = true
		}
	}
	if r.complain(name, err); err != nil {
		return
	}
	agent := r.members[name]
	if agent.away {
		r.log.Info("an agent is back", "agent", name)
		wait.Signal(r.changed)
	}
	if h.Counts.LastLine = h.Counts.LastLine.UTC(); h.Counts.LastLine.After(time.Now()) || h.Counts.LastLine.Unix() < 0 {
		h.Counts.LastLine = time.Time{}
	}
	agent.counts, agent.seen, agent.due, agent.away = h.Counts, time.Now(), time.Now().Add(silence), false
}

func (r *Roster) complain(name string, err error) {
	if err != nil && !errors.Is(err, errForeign) {
		r.complaints.Do(func() { r.log.Warn("an agent's message is passed over", "agent", name, "error", err) })
	}
}

func (r *Roster) enrol(name string, written json.RawMessage) error {
	m := &member{written: written, due: time.Now().Add(silence)}
	if len(written) > profileBytes {
		return fmt.Errorf("its addresses and plugins take more than %d KiB", profileBytes>>10)
	} else if err := json.Unmarshal(written, &m.profile); err != nil {
		return err
	}
	for n, address := range m.Addresses {
		m.Addresses[n] = canonical(address)
	}
	slices.SortFunc(m.Addresses, netip.Addr.Compare)
	m.Addresses = slices.Compact(m.Addresses)
	if old := r.members[name]; old != nil && old.Origin != m.Origin && !old.away && time.Since(old.seen) < heartbeat*3/2 {
		old.twin = time.Now()
		return errors.New("another machine, or another store, is alive under this credential, and keeps the name")
	}
	r.replace(name, m)
	return nil
}

func canonical(address netip.Addr) netip.Addr { return address.Unmap().WithZone("") }

// replace with nil removes an agent.
func (r *Roster) replace(name string, m *member) {
	if old := r.members[name]; old != nil {
		for _, address := range old.Addresses {
			if r.byAddress[address] = slices.DeleteFunc(r.byAddress[address], func(other string) bool { return other == name }); len(r.byAddress[address]) == 0 {
				delete(r.byAddress, address)
			}
		}
		delete(r.members, name)
	}
	if wait.Signal(r.changed); m != nil {
		r.members[name] = m
		for _, address := range m.Addresses {
			r.byAddress[address] = append(r.byAddress[address], name)
		}
	}
}

func (r *Roster) sweep() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	now := time.Now()
	for name, m := range r.members {
		if now.After(m.due) {
			r.lose(name)
		}
	}
}

func (r *Roster) lose(name string) {
	if m := r.members[name]; m != nil && !m.away {
		m.away = true
		r.log.Warn("an agent is away", "agent", name)
		wait.Signal(r.changed)
	}
}

func (r *Roster) save(ctx context.Context, bucket jetstream.KeyValue) {
	r.mutex.Lock()
	names := slices.Collect(maps.Keys(r.unsaved))
	clear(r.unsaved)
	r.mutex.Unlock()
	for _, name := range names {
		_ = insist.Do(ctx, func(ctx context.Context) (err error) { // its next change is saved in any case
			if m, known := r.member(name); known {
				_, err = bucket.Put(ctx, cluster.RosterKey(name), m.written)
			}
			return err
		})
	}
}

// member returns a copy, whose profile nobody changes.
func (r *Roster) member(name string) (member, bool) {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	if m := r.members[name]; m != nil {
		return *m, true
	}
	return member{}, false
}

// Knows implements [respond.Fleet].
func (r *Roster) Knows(agent string) bool {
	_, known := r.member(agent)
	return known
}

// Holders implements [respond.Fleet].
func (r *Roster) Holders(address netip.Addr) []string {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	return slices.Clone(r.byAddress[address])
}

// admits waits for the heartbeat of an agent whose report has outrun it. It is false if the agent has been revoked since.
func (r *Roster) admits(ctx context.Context, agent string, sent time.Time) bool {
	for until := time.Now().Add(time.Second); ; {
		r.mutex.Lock()
		revoked := sent.Before(r.revoked[agent])
		settled := revoked || r.members[agent] != nil || r.unheard[agent]
		if now := time.Now(); !settled && now.After(until) && now.Sub(r.began) > heartbeat+time.Second {
			r.unheard[agent] = true
		}
		r.mutex.Unlock()
		if settled || !wait.Pause(ctx, 10*time.Millisecond) {
			return settled && !revoked
		}
	}
}

// Plugins implements [respond.Fleet].
func (r *Roster) Plugins(agent string) map[string]sdk.Info {
	m, _ := r.member(agent)
	return m.Plugins
}

// Away implements [respond.Fleet].
func (r *Roster) Away(agent string) bool {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	m := r.members[agent]
	return m == nil || m.away
}

// Agents lists them all: those that are away first, and then by name.
func (r *Roster) Agents() []respond.Agent {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	var away, alive []respond.Agent
	for _, name := range slices.Sorted(maps.Keys(r.members)) {
		m := r.members[name]
		s := respond.Agent{
			Name: name, Alive: !m.away && !m.seen.IsZero(), Duplicate: time.Since(m.twin) < 2*heartbeat, LastSeen: m.seen.UTC(), Version: clip(m.Version, 100),
			Addresses: m.Addresses, Plugins: map[string][]string{}, SourceCounts: m.counts,
		}
		for plugin, info := range m.Plugins {
			calls := []string{}
			for _, action := range info.Actions {
				calls = append(calls, clip(action.Name, 200))
			}
			s.Plugins[clip(plugin, 200)] = calls
		}
		if s.Alive {
			alive = append(alive, s)
		} else {
			away = append(away, s)
		}
	}
	return append(away, alive...)
}
