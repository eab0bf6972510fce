// Package work carries the shards of a [host.Job] to workers and their results back, over NATS JetStream.
//
// A submitter holds a lease on its job, and queues again any shard that is neither queued nor answered.
// Computing a shard twice does no harm, so any other party may drop or repeat work when in doubt.
package work

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/riposte-irs/riposte/host/internal/insist"
)

// The names carry the version of the layout.
const (
	shardStream  = "riposte-work-1-shards"
	jobStream    = "riposte-work-1-jobs"
	parcelBucket = "riposte-work-1-parcels"

	shardsOf  = "riposte.work.1.shards." // BUILD.JOB.NUMBER
	recordsOf = "riposte.work.1.jobs."   // JOB.lease, JOB.input and JOB.NUMBER, the result of a shard
	notesOf   = "riposte.work.1.notes."  // JOB, which are not stored
	// Workers of every layout answer here, under their build and under anyBuild.
	workersOf = "riposte.work.workers."
	anyBuild  = "any"
)

// The times are multiples of a beat, at which a worker reports and a submitter looks after its job.
const (
	usualBeat    = time.Second
	silenceBeats = 8  // after which a worker's shard goes to another
	leaseBeats   = 20 // after which a silent submitter's job is dropped
	// keptFor bounds the life of whatever nobody has cleared away.
	keptFor = 7 * 24 * time.Hour
)

// Queue is both ends of the work queue, and is a [host.Runner]. It is safe for concurrent use.
type Queue struct {
	conn     *nats.Conn
	js       jetstream.JetStream
	replicas int
	log      *slog.Logger
	build    build
	beat     time.Duration

	// The records are a plain stream, whose reads go to the leader. A bucket's can lag, and miss a new lease.
	shards, records jetstream.Stream
	parcels         jetstream.ObjectStore
	complaints      rate.Sometimes
}

// Open waits for JetStream, and creates the streams if they are missing, with that many replicas.
func Open(ctx context.Context, conn *nats.Conn, replicas int, log *slog.Logger) (*Queue, error) {
	q := &Queue{conn: conn, replicas: replicas, log: log, beat: usualBeat, complaints: rate.Sometimes{Interval: time.Minute}}
	var err error
	if q.build, err = thisBuild(); err != nil {
		return nil, err
	}
	if q.js, err = jetstream.New(conn); err != nil {
		return nil, err
	}
	ctx, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)
	err = q.insist(ctx, func(ctx context.Context) (err error) {
		// A request that is not allowed only goes unanswered.
		if q.shards, q.records, q.parcels, err = q.declare(ctx); err != nil && errors.Is(conn.LastError(), nats.ErrPermissionViolation) {
			refuse(errNotAllowed)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return q, nil
}

var errNotAllowed = errors.New("the credential may not use the work queue; take the one in the fleet's folder worker")

func (q *Queue) declare(ctx context.Context) (shards, records jetstream.Stream, parcels jetstream.ObjectStore, err error) {
	stream := func(config jetstream.StreamConfig) (jetstream.Stream, error) {
		config.Replicas, config.MaxAge = q.replicas, keptFor
		return insist.FindOrCreate(ctx, q.js, config)
	}
	shards, err = stream(jetstream.StreamConfig{Name: shardStream, Subjects: []string{shardsOf + ">"}, Retention: jetstream.WorkQueuePolicy})
	if err == nil {
		records, err = stream(jetstream.StreamConfig{Name: jobStream, Subjects: []string{recordsOf + ">"}, MaxMsgsPerSubject: 1, AllowMsgTTL: true})
	}
	if err == nil {
		parcels, err = q.js.ObjectStore(ctx, parcelBucket)
	}
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		parcels, err = q.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: parcelBucket, Replicas: q.replicas, TTL: keptFor})
	}
	return shards, records, parcels, err
}

// insist repeats a request until the servers answer it or the connection is closed for good.
func (q *Queue) insist(ctx context.Context, request func(context.Context) error) error {
	began := time.Now()
	err := insist.Do(ctx, func(attempt context.Context) error {
		switch err := request(attempt); {
		case err == nil:
			return nil
		case q.conn.IsClosed():
			return nats.ErrConnectionClosed
		default:
			if time.Since(began) > 10*time.Second {
				q.complaints.Do(func() { q.log.Warn("waiting for JetStream", "error", err) })
			}
			if errors.As(err, new(*jetstream.APIError)) || errors.Is(err, nats.ErrMaxPayload) {
				return err
			}
			return fmt.Errorf("%w: %w", err, nats.ErrTimeout) // a transfer can break in many ways
		}
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return fmt.Errorf("the work queue: %w", err)
	}
	return nil
}

// lastWords lets a few requests outlive a context.
func lastWords(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
}

func (q *Queue) publish(ctx context.Context, message *nats.Msg, options ...jetstream.PublishOpt) error {
	options = append(options, jetstream.WithMsgID(rand.Text())) // so that it is stored once, however often it is sent
	return q.insist(ctx, func(ctx context.Context) error {
		_, err := q.js.PublishMsg(ctx, message, options...)
		return err
	})
}

// latest returns nil if there is no message on the subject.
func (q *Queue) latest(ctx context.Context, stream jetstream.Stream, subject string) (message *jetstream.RawStreamMsg, err error) {
	err = q.insist(ctx, func(ctx context.Context) error {
		if message, err = stream.GetLastMsgForSubject(ctx, subject); errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		return err
	})
	return message, err
}

func (q *Queue) purge(ctx context.Context, stream jetstream.Stream, subjects string) error {
	return q.insist(ctx, func(ctx context.Context) error { return stream.Purge(ctx, jetstream.WithPurgeSubject(subjects)) })
}

// jobID names one submission.
type jobID string

func (j jobID) lease() string            { return recordsOf + string(j) + ".lease" }
func (j jobID) input() string            { return recordsOf + string(j) + ".input" }
func (j jobID) result(number int) string { return fmt.Sprint(recordsOf, j, ".", number) }
func (j jobID) notes() string            { return notesOf + string(j) }

// note tells a submitter what share of a shard is done. At 1, its result is stored.
type note struct {
	Shard int     `json:"shard"`
	Share float64 `json:"share"`
}

// failureHeader holds, in the place of a result, why the queue has given up on a shard.
const failureHeader = "Riposte-Failure"
