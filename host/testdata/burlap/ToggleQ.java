import burlap.behavior.singleagent.learning.tdmethods.QLearning;
import burlap.mdp.core.action.Action;
import burlap.mdp.core.action.SimpleAction;
import burlap.mdp.core.action.UniversalActionType;
import burlap.mdp.core.state.State;
import burlap.mdp.singleagent.SADomain;
import burlap.mdp.singleagent.environment.EnvironmentOutcome;
import burlap.mdp.singleagent.environment.SimulatedEnvironment;
import burlap.mdp.singleagent.model.SampleModel;
import burlap.statehashing.HashableState;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.SplittableRandom;

/** Times BURLAP's Q-learning on toggle-N, with states packed by hand. Arguments: N, episodes. */
public class ToggleQ {
    record Bits(long flags, boolean done) implements State, HashableState {
        public List<Object> variableKeys() { return List.of("flags", "done"); }
        public Object get(Object key) { return key.equals("done") ? done : flags; }
        public State copy() { return this; }
        public State s() { return this; }
    }

    static final class Flip extends SimpleAction {
        final int flag;

        Flip(int flag) {
            super("flip" + flag);
            this.flag = flag;
        }

        @Override public Action copy() { return this; }
        @Override public boolean equals(Object other) { return this == other; }
        @Override public int hashCode() { return flag; }
    }

    static double stepsPerSecond(int flags, int episodes) {
        var random = new SplittableRandom(1);
        var domain = new SADomain();
        for (int i = 0; i < flags; i++) {
            domain.addActionType(new UniversalActionType(new Flip(i)));
        }
        domain.setModel(new SampleModel() {
            public EnvironmentOutcome sample(State state, Action action) {
                int flag = ((Flip) action).flag;
                var next = new Bits(((Bits) state).flags ^ 1L << flag, random.nextDouble() < 0.1);
                return new EnvironmentOutcome(state, action, next, -(1 + flag % 2), next.done);
            }

            public boolean terminal(State state) { return ((Bits) state).done; }
        });
        var learner = new QLearning(domain, 1, state -> (Bits) state, 0, 0.1);
        var environment = new SimulatedEnvironment(domain, new Bits(0, false));
        var clock = ManagementFactory.getThreadMXBean(); // leaves out the collector and the compiler
        long steps = 0, start = clock.getCurrentThreadCpuTime();
        for (int i = 0; i < episodes; i++) {
            steps += learner.runLearningEpisode(environment).numActions();
            environment.resetEnvironment();
        }
        return steps * 1e9 / (clock.getCurrentThreadCpuTime() - start);
    }

    public static void main(String[] arguments) {
        double best = 0; // the first rounds warm up the compiler
        for (int round = 0; round < 5; round++) {
            best = Math.max(best, stepsPerSecond(Integer.parseInt(arguments[0]), Integer.parseInt(arguments[1])));
        }
        System.out.println(best);
    }
}
