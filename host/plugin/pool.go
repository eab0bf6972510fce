package plugin

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/riposte-irs/riposte/sdk"
)

// Pool runs a strategy for several goroutines at once. It starts a copy whenever all that it has are busy,
// and none until it is asked. It is safe for concurrent use.
type Pool struct {
	loader *Loader
	config Config

	mutex     sync.Mutex
	all, idle []*Plugin
}

// NewPool returns the pool of a strategy, which the caller must close.
func (l *Loader) NewPool(config Config) *Pool { return &Pool{loader: l, config: config} }

// Schedule is [Plugin.Schedule], with the configured settings for any that are not given.
func (p *Pool) Schedule(ctx context.Context, settings sdk.Settings, runs []sdk.Run) ([][]sdk.Shift, sdk.Traits, error) {
	plugin, err := p.take(ctx)
	if err != nil {
		return nil, sdk.Traits{}, err
	}
	defer func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.idle = append(p.idle, plugin)
	}()
	var merged map[string]json.RawMessage
	if p.config.Settings.Decode(&merged) == nil && merged != nil && settings.Decode(&merged) == nil {
		encoded, _ := json.Marshal(merged)
		settings = sdk.Settings(encoded)
	}
	return plugin.Schedule(ctx, settings, runs)
}

func (p *Pool) take(ctx context.Context) (*Plugin, error) {
	p.mutex.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		defer p.mutex.Unlock()
		plugin := p.idle[last]
		p.idle = p.idle[:last]
		return plugin, nil
	}
	p.mutex.Unlock()
	plugin, err := p.loader.Open(ctx, p.config)
	if err == nil {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.all = append(p.all, plugin)
	}
	return plugin, err
}

// Started reports whether any copy has been started.
func (p *Pool) Started() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return len(p.all) > 0
}

// Close kills every copy. Call it once no call is under way.
func (p *Pool) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, plugin := range p.all {
		plugin.Close()
	}
}
