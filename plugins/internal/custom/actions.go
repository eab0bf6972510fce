package custom

import (
	"fmt"
	"maps"
	"slices"
)

// Prepare checks the actions of the settings in the order of their names, so that the error is always the same one.
// An action that is written as null becomes an empty one.
func Prepare[Action any](actions map[string]*Action, prepare func(*Action) error) (map[string]*Action, error) {
	for _, name := range slices.Sorted(maps.Keys(actions)) {
		if actions[name] == nil {
			actions[name] = new(Action)
		}
		if err := prepare(actions[name]); err != nil {
			return nil, fmt.Errorf("settings: action %s: %w", name, err)
		}
	}
	return actions, nil
}
