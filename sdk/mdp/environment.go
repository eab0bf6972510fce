package mdp

// Environment is a system that a learner can only try: it shows no probabilities, and one episode at a
// time runs in it. One goroutine calls it. The states that it returns need be valid only until its next call.
type Environment interface {
	// Actions lists every action. What has been learned is kept by their names.
	Actions() []Action
	// Reset begins an episode and returns its first state, at least one word long.
	Reset() (State, error)
	// Secure reports whether the current state is a goal. The answer must depend on the state alone.
	Secure() (bool, error)
	// Step takes an action. If the action cannot run in the current state, nothing happens and next is nil.
	Step(action int) (next State, reward float64, err error)
}
