import burlap.behavior.singleagent.planning.stochastic.montecarlo.uct.UCT;
import burlap.mdp.core.action.Action;
import burlap.mdp.core.action.SimpleAction;
import burlap.mdp.core.action.UniversalActionType;
import burlap.mdp.core.state.State;
import burlap.mdp.singleagent.SADomain;
import burlap.mdp.singleagent.environment.EnvironmentOutcome;
import burlap.mdp.singleagent.model.SampleModel;
import burlap.statehashing.HashableState;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;

/** Times BURLAP's UCT on toggle-N, with 30 rollouts of depth 10 and states packed by hand. Argument: N. */
public class ToggleUCT {
    record Flags(BitSet bits, boolean done) implements State, HashableState {
        public List<Object> variableKeys() { return List.of("bits", "done"); }
        public Object get(Object key) { return key.equals("done") ? done : bits; }
        public State copy() { return this; }
        public State s() { return this; }
    }

    static final class Toggle extends SimpleAction {
        final int flag;

        Toggle(int flag) {
            super("flip" + flag);
            this.flag = flag;
        }

        @Override public Action copy() { return this; }
        @Override public boolean equals(Object other) { return this == other; }
        @Override public int hashCode() { return flag; }
    }

    static final class Counted implements SampleModel {
        final SplittableRandom random = new SplittableRandom(1);
        long steps;

        public EnvironmentOutcome sample(State state, Action action) {
            int flag = ((Toggle) action).flag;
            var bits = (BitSet) ((Flags) state).bits.clone();
            bits.flip(flag);
            steps++;
            var next = new Flags(bits, random.nextDouble() < 0.1);
            return new EnvironmentOutcome(state, action, next, -(1 + flag % 2), next.done);
        }

        public boolean terminal(State state) { return ((Flags) state).done; }
    }

    public static void main(String[] arguments) {
        var domain = new SADomain();
        for (int i = 0; i < Integer.parseInt(arguments[0]); i++) {
            domain.addActionType(new UniversalActionType(new Toggle(i)));
        }
        var model = new Counted();
        domain.setModel(model);
        var planner = new UCT(domain, 1, state -> (Flags) state, 10, 30, 2);
        planner.toggleDebugPrinting(false);
        double best = 0; // the first rounds warm up the compiler
        for (int round = 0; round < 4; round++) {
            long start = System.nanoTime();
            for (model.steps = 0; System.nanoTime() - start < 1e9; planner.resetSolver()) {
                planner.planFromState(new Flags(new BitSet(), false));
            }
            best = Math.max(best, model.steps * 1e9 / (System.nanoTime() - start));
        }
        System.out.println(best);
    }
}
