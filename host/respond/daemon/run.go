package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/riposte-irs/riposte/host/respond"
	"github.com/riposte-irs/riposte/host/server"
	"github.com/riposte-irs/riposte/host/store"
)

// Options says how to run.
type Options struct {
	Live  bool
	Stdin io.Reader
	// Reload has the configuration read again.
	Reload <-chan os.Signal
}

// Run responds until the context ends, which is no error, or until it cannot go on safely. After a reload,
// the setup is the new one.
func (s *Setup) Run(ctx context.Context, options Options) error {
	fixed := s.File.Fixed
	embedded, err := store.Embed(fixed.Dir)
	if err != nil {
		return err
	}
	defer embedded.Close()
	// A dry run must not leave the live responder believing that anyone is blocked.
	fixed.Retention.Name = map[bool]string{false: "dry", true: "live"}[options.Live]
	journal, err := embedded.Open(ctx, fixed.Retention)
	if err != nil {
		return err
	}
	responder, err := respond.New(ctx, s.Config, respond.Options{Live: options.Live, Store: journal, Log: s.log})
	if err != nil {
		return err
	}
	api, err := server.Listen(server.Options{
		Responder: responder, Journal: journal, Log: s.log, Dir: fixed.Dir, Address: fixed.Listen, Cert: fixed.Cert, Key: fixed.Key,
		Home: fixed.Home, TakeAlerts: slices.Contains(fixed.Sources, httpSource),
	})
	if err != nil {
		return err
	}
	s.log.Info("responding", "live", options.Live, "page", api.URL(), "store", fixed.Dir)

	// The loop outlives what feeds it, so that all that they have taken in reaches it.
	looping, endLoop := context.WithCancel(context.WithoutCancel(ctx))
	ctx, endFeeds := context.WithCancel(ctx)
	defer endFeeds()
	loopEnded := make(chan error, 1)
	go func() {
		loopEnded <- responder.Run(looping)
		endFeeds()
	}()
	feeds, feeding := errgroup.WithContext(ctx)
	feeds.Go(func() error { return api.Serve(feeding) })
	for _, name := range fixed.Sources {
		from := &source{name: name, home: fixed.Home, responder: responder, log: s.log, complaints: rate.Sometimes{First: 100, Interval: time.Second}}
		feeds.Go(func() error { return from.run(feeding, options.Stdin) })
	}
	_, _ = daemon.SdNotify(true, daemon.SdNotifyReady) // it does nothing outside systemd
	s.reloadUntil(feeding, responder, options.Reload)
	err = feeds.Wait()
	if endLoop(); errors.Is(err, context.Canceled) {
		err = nil
	}
	if failure := <-loopEnded; failure != nil {
		return failure
	}
	return err
}

func (s *source) run(ctx context.Context, stdin io.Reader) error {
	switch err := s.responder.Submit(ctx, respond.Batch{Source: s.name}); {
	case err != nil, s.name == httpSource:
		return err
	case s.name == stdinSource:
		return s.read(ctx, stdin)
	default:
		return s.follow(ctx)
	}
}

func (s *Setup) reloadUntil(ctx context.Context, responder *respond.Responder, signals <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
			if err := s.reload(ctx, responder); err != nil {
				s.log.Error("the new configuration is refused, and the old one stays", "error", err)
			}
		}
	}
}

func (s *Setup) reload(ctx context.Context, responder *respond.Responder) error {
	next, err := s.reopen(ctx)
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(next.File.Fixed, s.File.Fixed) {
		err = fmt.Errorf("%s: a change to home, sources, store, listen or tls needs a restart", s.File.path)
	} else {
		err = responder.Reload(ctx, next.Config)
	}
	if err != nil {
		next.closeBut(s)
		return err
	}
	s.closeBut(next)
	s.File, s.Config, s.plugins = next.File, next.Config, next.plugins
	return nil
}
