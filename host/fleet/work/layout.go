package work

import "fmt"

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
