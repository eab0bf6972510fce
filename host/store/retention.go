package store

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/riposte-irs/riposte/host/respond"
)

// compact writes all records as a snapshot, and then drops what that has made needless. The stream's own
// limits are not used, since they would drop the last snapshot of a responder that has been off for long.
func (s *Store) compact(ctx context.Context) error {
	snapshot := s.last + 1
	size, err := s.append(ctx, snapshotKind, respond.Change{Records: s.records})
	if err != nil {
		return err
	}
	s.snapshotBytes, s.bytesSince, s.commitsSince, s.snapshotAt = size, 0, 0, time.Now()
	for _, kind := range []string{plainKind, snapshotKind} {
		if err := s.purge(ctx, kind, snapshot); err != nil {
			return err
		}
	}
	oldest := time.Now().Add(-s.options.Keep)
	keepFrom, err := s.search(ctx, func(m *jetstream.RawStreamMsg) bool { return m.Time.After(oldest) })
	for err == nil {
		keepFrom = min(keepFrom, snapshot)
		if err = s.purge(ctx, journalKind, keepFrom); err != nil || keepFrom == snapshot {
			break
		}
		var info *jetstream.StreamInfo
		if info, err = s.info(ctx); err != nil || int64(info.State.Bytes) <= s.options.MaxBytes {
			break
		}
		keepFrom = max(keepFrom, info.State.FirstSeq)
		keepFrom += 1 + (snapshot-keepFrom)/20
	}
	return err
}

// info asks through a handle of its own, since a handle caches the answer without a lock.
func (s *Store) info(ctx context.Context) (*jetstream.StreamInfo, error) {
	stream, err := ask(ctx, func(ctx context.Context) (jetstream.Stream, error) { return s.js.Stream(ctx, s.options.stream()) })
	if err != nil {
		return nil, err
	}
	return stream.CachedInfo(), nil
}

func (s *Store) purge(ctx context.Context, kind string, before uint64) error {
	if before <= 1 {
		return nil // the server takes that for no bound at all
	}
	_, err := ask(ctx, func(ctx context.Context) (any, error) {
		return nil, s.stream.Purge(ctx, jetstream.WithPurgeSubject(s.subject(kind)), jetstream.WithPurgeSequence(before))
	})
	return err
}

// search returns the lowest sequence from which on the messages of the journal are recent.
func (s *Store) search(ctx context.Context, recent func(*jetstream.RawStreamMsg) bool) (uint64, error) {
	info, err := s.info(ctx)
	if err != nil {
		return 0, err
	}
	low, high := max(info.State.FirstSeq, 1), info.State.LastSeq+1
	for low < high {
		middle := low + (high-low)/2
		switch m, err := s.next(ctx, journalKind, middle); {
		case err != nil:
			return 0, err
		case m == nil || recent(m):
			high = middle
		default:
			low = m.Sequence + 1
		}
	}
	return low, nil
}
