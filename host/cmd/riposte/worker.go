package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/spf13/cobra"

	"github.com/riposte-irs/riposte/host"
	"github.com/riposte-irs/riposte/host/fleet/cluster"
	"github.com/riposte-irs/riposte/host/fleet/work"
	"github.com/riposte-irs/riposte/host/plugin"
)

const mostSlots = 1024

func newWorker(loader *plugin.Loader) *cobra.Command {
	var path string
	var slots int
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Compute shards of simulations, learning runs and sweeps for a cluster",
		Long: `Worker takes shards from the cluster's work queue, where simulate, learn and mtd sweep put them if
they are given --cluster. Their results are the same as on one machine, whichever workers come and go.

It serves commands of its own build only, and runs only the strategies among its configuration's plugins.`,
		Example: `  riposte worker --config my-fleet/worker/riposte.yaml
  riposte learn examples/web-server.yaml --repeats 20 --cluster my-fleet/worker/riposte.yaml`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("slots") && (slots < 1 || slots > mostSlots) {
				return badInput("--slots must be from 1 to %d", mostSlots)
			}
			config, err := cluster.ReadFile(path)
			if err != nil {
				return err
			}
			plugins, err := readPluginConfigs(cmd, path)
			if err != nil {
				return err
			}
			machine, _ := os.Hostname() // only for messages
			worker := &host.Worker{Name: fmt.Sprintf("%s/%d", machine, os.Getpid()), Strategies: host.Strategies{}}
			for _, config := range plugins {
				config.Log = clusterLog(cmd)
				pool := loader.NewPool(config)
				defer pool.Close()
				worker.Strategies[config.Name] = pool
			}
			slots := cmp.Or(slots, fitToMachine())
			err = atQueue(cmd.Context(), config, clusterLog(cmd), func(ctx context.Context, queue *work.Queue) error {
				return queue.Serve(ctx, worker, slots)
			})
			if cmd.Context().Err() != nil {
				return nil // it was asked to stop
			}
			return err
		},
	}
	configFlag(cmd, &path)
	cmd.Flags().IntVar(&slots, "slots", 0, "compute `N` shards at a time (default one for each core, but with 4GiB for each)")
	return cmd
}

// fitToMachine has the garbage collector keep to the machine's memory, and returns the slots that it has room for.
func fitToMachine() (slots int) {
	memory, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		return 1
	}
	usable := int64(min(memory, 1<<60)) / 10 * 9
	debug.SetMemoryLimit(min(usable, debug.SetMemoryLimit(-1)))
	return max(1, min(runtime.GOMAXPROCS(0), int(usable/host.DefaultMaxMemory())))
}

func clusterLog(cmd *cobra.Command) *slog.Logger {
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
}

func atQueue(ctx context.Context, config cluster.Config, log *slog.Logger, use func(context.Context, *work.Queue) error) error {
	conn, err := config.Connect(ctx, log)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx = cluster.Watch(ctx, conn)
	queue, err := work.Open(ctx, conn, config.Replicas, log)
	if err == nil {
		err = use(ctx, queue)
	}
	return cmp.Or(context.Cause(ctx), err)
}

// clusterFlag is the flag of a command whose work can go to workers, and the runner that takes it there.
type clusterFlag struct {
	path    string
	config  cluster.Config
	log     *slog.Logger
	running sync.Mutex
}

func (f *clusterFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "cluster", "", "hand the work to the workers of the cluster in the configuration `FILE`")
}

// runner returns nil without the flag. It connects only once there is a job, so mistakes in that show first.
func (f *clusterFlag) runner(cmd *cobra.Command) (_ host.Runner, err error) {
	if !cmd.Flags().Changed("cluster") {
		return nil, nil
	} else if f.path == "" || f.path == "-" {
		return nil, badInput("--cluster needs the name of a configuration file")
	}
	f.log = clusterLog(cmd)
	f.config, err = cluster.ReadFile(f.path)
	return f, err
}

// Run implements [host.Runner].
func (f *clusterFlag) Run(ctx context.Context, job host.Job) error {
	f.running.Lock()
	defer f.running.Unlock()
	return atQueue(ctx, f.config, f.log, func(ctx context.Context, queue *work.Queue) error { return queue.Run(ctx, job) })
}

// wait lets a job that has been interrupted withdraw its shards.
func (f *clusterFlag) wait() {
	f.running.Lock()
	defer f.running.Unlock()
}
