"""A guard in a game loop. It plans within a slice of each frame, is told only what changed, drops
its patrol when an intruder shows, and finds another way when a door jams."""

from htnggp import htn
from htnggp.htn import Method, Operator

# fmt: off
guard = htn.Domain(
    operators=[
        Operator(name="walk", parameters="?a ?b", precondition="(at ?a) (door ?a ?b)",
                 effect="(not (at ?a)) (at ?b)", cost=1),
        Operator(name="arrest", parameters="?a", precondition="(at ?a) (intruder ?a)",
                 effect="(not (intruder ?a))"),
    ],
    methods=[  # the most urgent first
        Method(name="chase", task="guard", precondition="(intruder ?a)",
               subtasks="(go ?a) (arrest ?a)"),
        Method(name="patrol", task="guard", subtasks="(go yard) (go tower) (go gate)"),
        Method(name="here", task="(go ?b)", precondition="(at ?b)"),
        Method(name="onward", task="(go ?b)", precondition="(at ?a) (door ?a ?c)",
               subtasks="(walk ?a ?c) (go ?b)"),
    ],
)
# fmt: on
DOORS = [("gate", "yard"), ("yard", "tower"), ("yard", "vault"), ("tower", "vault")]
facts = [("door", *pair) for a, b in DOORS for pair in ((a, b), (b, a))]
problem = htn.Problem(state=[*facts, "(at gate)"], tasks="guard")
actor = htn.Actor(guard, problem, interrupt=True, optimal=True, retries=1, frame=0.002)

done: list[str] = []
news: list[str] = []
while "(arrest vault)" not in done or not actor.finished:
    action, news = actor.step(added=news), []  # None while it thinks: just draw the frame
    if action == "(walk yard vault)":
        actor.failed()  # the door is jammed, which no fact shows
    elif action:
        actor.succeeded()
        done.append(action)
        if len(done) == 1:
            news = ["(intruder vault)"]

print(*done, f"banned: {actor.banned}", sep="\n")
assert done == ["(walk gate yard)", "(walk yard tower)", "(walk tower vault)", "(arrest vault)"]
actor.assign("guard")  # back on patrol
