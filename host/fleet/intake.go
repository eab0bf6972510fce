package fleet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/riposte-irs/riposte/host/fleet/cluster"
	"github.com/riposte-irs/riposte/host/internal/insist"
	"github.com/riposte-irs/riposte/host/respond"
)

// Source is the name under which the status counts the agents' alerts.
const Source = "agents"

// mostAlerts bounds how long one commit of alerts holds up the answers to calls.
const mostAlerts = 2000

// place is how far the stream of alerts has been read. It is committed with them, so each counts once.
type place struct {
	Created  time.Time `json:"created"`
	Sequence uint64    `json:"sequence"`
}

type intake struct {
	*Link
	responder *respond.Responder
	sensors   []string
	cursors   map[string]json.RawMessage
	created   time.Time
	committed atomic.Uint64
}

// Feed passes the agents' alerts, and their comings and goings, to the responder until the context ends.
// Only sensors are believed about other hosts. Alerts that are not yet stale are kept for any live run.
func (t *Term) Feed(ctx context.Context, responder *respond.Responder, sensors []string, stale time.Duration) (err error) {
	in := &intake{Link: t.link, responder: responder, sensors: sensors}
	if in.cursors, err = responder.Cursors(ctx); err != nil {
		return err
	}
	stream, err := insist.Get(ctx, func(ctx context.Context) (jetstream.Stream, error) { return in.js.Stream(ctx, cluster.AlertStream) })
	if err != nil {
		return fmt.Errorf("the agents' alerts: %w", err)
	}
	var stored place
	if in.created = stream.CachedInfo().Created; json.Unmarshal(in.cursors[Source], &stored) == nil && stored.Created.Equal(in.created) {
		in.committed.Store(stored.Sequence)
	}
	reports := make(chan jetstream.Msg, 1024)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return in.read(ctx, reports) })
	group.Go(func() error { return in.submit(ctx, reports) })
	group.Go(func() error {
		for purged := uint64(0); pause(ctx, time.Second); {
			if upTo := in.committed.Load(); upTo > purged && (t.key == leaseKey(true) || !in.liveSince(ctx, time.Now().Add(-stale))) {
				if insist.Do(ctx, func(ctx context.Context) error { return stream.Purge(ctx, jetstream.WithPurgeSequence(upTo+1)) }) == nil {
					purged = upTo
				}
			}
		}
		return nil
	})
	group.Go(func() error {
		for responder.Recheck(ctx) == nil && pause(ctx, 100*time.Millisecond) {
			select {
			case <-in.changed:
			case <-ctx.Done():
			}
		}
		return nil
	})
	return group.Wait()
}

// read makes a new consumer after any trouble. The client's ordered consumer does the same, but waits 10 s for
// each request that an election swallows.
func (in *intake) read(ctx context.Context, into chan<- jetstream.Msg) error {
	for next := in.committed.Load() + 1; pause(ctx, time.Millisecond); {
		consumer, err := insist.Get(ctx, func(ctx context.Context) (jetstream.Consumer, error) {
			return in.js.CreateConsumer(ctx, cluster.AlertStream, jetstream.ConsumerConfig{
				DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: next, AckPolicy: jetstream.AckNonePolicy,
				MemoryStorage: true, Replicas: 1, InactiveThreshold: 30 * time.Second,
			})
		})
		if err != nil {
			return fmt.Errorf("the agents' alerts: %w", cmp.Or(ctx.Err(), err))
		}
		messages, err := consumer.Messages(jetstream.PullHeartbeat(500*time.Millisecond), jetstream.PullMaxBytes(8*reportBytes), jetstream.WithMessagesErrOnMissingHeartbeat(true))
		for count := uint64(1); err == nil; count++ {
			var m jetstream.Msg
			var meta *jetstream.MsgMetadata
			if m, err = messages.Next(jetstream.NextContext(ctx)); err == nil {
				meta, err = m.Metadata()
			}
			if err != nil || meta.Sequence.Consumer != count {
				messages.Stop()
				break
			}
			select {
			case into <- m:
				next = meta.Sequence.Stream + 1
			case <-ctx.Done():
			}
		}
	}
	return nil
}

// submit lets the reports that arrive during a commit share the next one.
func (in *intake) submit(ctx context.Context, reports <-chan jetstream.Msg) error {
	for batch, last := (respond.Batch{Source: Source}), in.committed.Load(); ; {
		if err := in.responder.Submit(ctx, batch); err != nil {
			return err
		}
		in.committed.Store(last)
		batch = respond.Batch{Source: Source, Cursors: map[string]json.RawMessage{}}
		for more := true; more; more = len(reports) > 0 && len(batch.Alerts) < mostAlerts {
			select {
			case m := <-reports:
				meta, _ := m.Metadata() // read has checked it
				in.add(m, &batch)
				last = meta.Sequence.Stream
			case <-ctx.Done():
				return nil
			}
		}
		batch.Cursors[Source], _ = json.Marshal(place{in.created, last}) // a time that was read from JSON
	}
}

func (in *intake) add(m jetstream.Msg, batch *respond.Batch) {
	var r report
	agent, err := cluster.AgentOf(m.Subject()), decode(m.Headers(), m.Data(), alertsKind, &r)
	if in.complain(agent, err); errors.Is(err, errForeign) {
		return
	} else if err != nil {
		batch.Lines, batch.Unreadable = batch.Lines+1, batch.Unreadable+1
		return
	}
	name := Source + "/" + agent
	id, _ := json.Marshal(clip(r.ID, 40)) // it is text
	if bytes.Equal(in.cursors[name], id) {
		return
	}
	in.cursors[name], batch.Cursors[name] = id, id
	sensor := slices.Contains(in.sensors, agent)
	for _, alert := range r.Alerts {
		for _, address := range []*netip.Addr{&alert.SrcIP, &alert.DestIP, &alert.Attacker, &alert.Target} {
			*address = canonical(*address)
		}
		if alert.Time = alert.Time.UTC(); !sensor || alert.Host == "" {
			alert.Host = agent
		}
		// Whoever has taken one host must not be able to have the others acted on unasked.
		alert.Forgeable = alert.Forgeable || !sensor && (in.anothers(alert.Target, agent) || in.anothers(alert.DestIP, agent))
		batch.Alerts, batch.Lines = append(batch.Alerts, alert), batch.Lines+1
	}
}
