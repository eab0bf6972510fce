package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/riposte-irs/riposte/host/alerts"
	"github.com/riposte-irs/riposte/host/respond"
	"github.com/riposte-irs/riposte/host/respond/follow"
)

// cursorPause spares the disk a sync for each line of a busy log that is no alert. Reading such lines again
// after a crash does no harm.
const cursorPause = 5 * time.Second

// source feeds the responder from one log.
type source struct {
	name      string
	home      alerts.Home
	responder *respond.Responder
	log       *slog.Logger
	// complaints keeps a log in the wrong format from flooding ours. The metrics count every line.
	complaints rate.Sometimes
}

func (s *source) unreadable(err *alerts.LineError) {
	s.complaints.Do(func() { s.log.Warn("a line cannot be read", "error", err) })
}

func (s *source) follow(ctx context.Context) error {
	parser, batch := alerts.NewParser(alerts.Options{Home: s.home}), respond.Batch{Source: s.name}
	var stored time.Time
	f := &follow.Follower{Path: s.name, MaxLine: alerts.MaxEventBytes + 1, Log: s.log}
	f.Line = func(file string, number int, line []byte) {
		batch.Lines++
		if alert, isAlert, err := parser.Parse(line); err != nil {
			batch.Unreadable++
			s.unreadable(&alerts.LineError{Name: file, Line: number, Err: err})
		} else if isAlert {
			batch.Alerts = append(batch.Alerts, alert)
		}
	}
	f.Reached = func(cursor follow.Cursor) (err error) {
		if len(batch.Alerts) > 0 || time.Since(stored) > cursorPause {
			stored = time.Now()
			if batch.Cursor, err = json.Marshal(cursor); err != nil {
				return err
			}
		}
		err = s.responder.Submit(ctx, batch)
		batch = respond.Batch{Source: s.name}
		return err
	}
	cursor, err := s.responder.Cursor(ctx, s.name)
	if cursor != nil {
		err = json.Unmarshal(cursor, &f.Cursor)
	}
	if err != nil {
		return fmt.Errorf("the place in %s: %w", s.name, err)
	}
	return f.Run(ctx)
}

// read takes in a stream until it ends. Alerts that arrive during a commit share the next one.
func (s *source) read(ctx context.Context, stream io.Reader) error {
	events := make(chan respond.Batch, 1024)
	pass := func(b respond.Batch) bool {
		select {
		case events <- b:
			return true
		case <-ctx.Done():
			return false
		}
	}
	reader := alerts.NewReader(stream, alerts.Options{Name: s.name, Home: s.home, OnSkip: func(err *alerts.LineError) {
		s.unreadable(err)
		pass(respond.Batch{Unreadable: 1})
	}})
	go func() { // a read does not see the context, so nobody waits for this
		defer close(events)
		reader.All()(func(alert alerts.Alert) bool { return pass(respond.Batch{Alerts: []alerts.Alert{alert}}) })
	}()
	for ended := false; ; {
		batch := respond.Batch{Source: s.name}
		add := func(b respond.Batch) {
			batch.Alerts, batch.Unreadable, batch.Lines = append(batch.Alerts, b.Alerts...), batch.Unreadable+b.Unreadable, batch.Lines+1
		}
		select {
		case b, open := <-events:
			if !open {
				s.log.Info("a source has ended", "source", s.name, "error", reader.Err())
				return nil
			}
			add(b)
		case <-ctx.Done():
			ended = true
		}
		for range len(events) {
			add(<-events)
		}
		if err := s.responder.Submit(context.WithoutCancel(ctx), batch); err != nil || ended {
			return err
		}
	}
}
