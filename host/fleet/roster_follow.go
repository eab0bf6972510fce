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
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/riposte-irs/riposte/host/alerts"
	"github.com/riposte-irs/riposte/host/fleet/cluster"
	"github.com/riposte-irs/riposte/host/internal/insist"
	"github.com/riposte-irs/riposte/host/internal/wait"
)

func followRoster(ctx context.Context, conn *nats.Conn, bucket jetstream.KeyValue, log *slog.Logger) (*roster, error) {
	r := &roster{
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

func (r *roster) load(entry jetstream.KeyValueEntry) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if name := cluster.AgentOf(entry.Key()); entry.Operation() != jetstream.KeyValuePut {
		r.replace(name, nil)
		r.revoked[name], r.unheard[name] = entry.Created(), false
	} else if r.members[name] == nil {
		r.complain(name, r.enrol(name, entry.Value()))
	}
}

func (r *roster) hear(m *nats.Msg) {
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

func (r *roster) enrol(name string, written json.RawMessage) error {
	m := &member{written: written, due: time.Now().Add(silence)}
	if len(written) > profileBytes {
		return fmt.Errorf("its addresses and plugins take more than %d KiB", profileBytes>>10)
	} else if err := json.Unmarshal(written, &m.profile); err != nil {
		return err
	}
	for n, address := range m.Addresses {
		m.Addresses[n] = alerts.Canonical(address)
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

// replace with nil removes an agent.
func (r *roster) replace(name string, m *member) {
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

func (r *roster) sweep() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	now := time.Now()
	for name, m := range r.members {
		if now.After(m.due) {
			r.lose(name)
		}
	}
}

// lose needs the mutex.
func (r *roster) lose(name string) {
	if m := r.members[name]; m != nil && !m.away {
		m.away = true
		r.log.Warn("an agent is away", "agent", name)
		wait.Signal(r.changed)
	}
}

func (r *roster) save(ctx context.Context, bucket jetstream.KeyValue) {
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
