"""A courier robot with a battery: numbers, costs, a Python function, and a plan that is mended."""

from htnggp import htn
from htnggp.htn import Method, Operator

PLACES = {"dock": (0, 0), "lab": (4, 9), "mail": (7, 2), "office": (12, 6), "store": (2, 14)}


def distance(start, end):
    (x, y), (to_x, to_y) = PLACES[start], PLACES[end]
    return abs(x - to_x) + abs(y - to_y)


# fmt: off
robot = htn.Domain(
    callbacks=[distance],
    operators=[
        Operator(name="drive", parameters="?a ?b", cost="(distance ?a ?b)",
                 precondition="(at ?a) (>= battery (distance ?a ?b))",
                 effect="(not (at ?a)) (at ?b) (decrease battery (distance ?a ?b))"),
        Operator(name="charge", precondition="(at dock)", effect="(assign battery 60)", cost=5),
        Operator(name="load", parameters="?item ?a", precondition="(at ?a) (in ?item ?a)",
                 effect="(not (in ?item ?a)) (in ?item robot)"),
        Operator(name="unload", parameters="?item ?a", precondition="(at ?a) (in ?item robot)",
                 effect="(not (in ?item robot)) (in ?item ?a)"),
    ],
    methods=[
        Method(name="carry", task="(deliver ?item ?b)", precondition="(in ?item robot)",
               subtasks="(go ?b) (unload ?item ?b)"),
        Method(name="fetch", task="(deliver ?item ?b)", precondition="(in ?item ?a)",
               subtasks="(go ?a) (load ?item ?a) (go ?b) (unload ?item ?b)"),
        Method(name="stay", task="(go ?b)", precondition="(at ?b)"),
        Method(name="direct", task="(go ?b)", subtasks="(drive ?a ?b)",
               precondition="(at ?a) (>= battery (+ (distance ?a ?b) (distance ?b dock)))"),
        Method(name="recharge", task="(go ?b)", precondition="(at ?a)",
               subtasks="(drive ?a dock) charge (drive dock ?b)"),
    ],
)
# fmt: on

if __name__ == "__main__":
    problem = htn.Problem(
        state="(at dock) (= battery 60) (in letter mail) (in sample lab)",
        tasks="(deliver letter office) (deliver sample store)",
    )
    plan = htn.plan(robot, problem, optimal=True)
    print(plan.tree, f"cost {plan.cost}", sep="\n")
    assert (plan.cost, plan.optimal) == (36, True)

    # The wheels slip on the first drive, so the battery ends up lower than planned.
    actor, state, done = htn.Actor(robot, problem), frozenset(problem.state), list[str]()
    while action := actor.step(state):
        state = htn.next_state(robot, problem, state, action)  # your robot goes here
        if not done:
            state = state - {"(= battery 51)"} | {"(= battery 30)"}
        done.append(action)
    print(*done, sep="\n")
    assert {"(in letter office)", "(in sample store)"} <= state
    assert "charge" in done
