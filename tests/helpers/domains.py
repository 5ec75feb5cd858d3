"""Hand-written HTN domains and problems that several tests share."""

import random
from itertools import pairwise

from htnggp import htn
from htnggp.htn import Domain, Method, Operator

ERRANDS = Domain(
    operators=[
        Operator(name="walk", parameters="?to", precondition="(open ?to)", effect="(been ?to)"),
        Operator(name="ride", parameters="?to", precondition="(bus ?to)", effect="(been ?to)"),
        Operator(
            name="buy",
            parameters="?item ?shop",
            precondition="(been ?shop) (sells ?shop ?item)",
            effect="(have ?item)",
        ),
    ],
    methods=[
        Method(
            name="shop",
            task="(get ?item)",
            precondition="(sells ?shop ?item)",
            subtasks="(visit ?shop) (buy ?item ?shop)",
        ),
        Method(name="on-foot", task="(visit ?shop)", subtasks="(walk ?shop)"),
        Method(name="by-bus", task="(visit ?shop)", subtasks="(ride ?shop)"),
        Method(name="cook", task="dinner", subtasks="(get bread) (get milk) (get eggs)"),
    ],
)


TOWN = {
    *("(sells bakery bread)", "(sells dairy milk)", "(sells farm eggs)", "(sells market milk)"),
    *("(open bakery)", "(open dairy)", "(open farm)", "(open market)", "(bus dairy)"),
}


Towers = list[list[str]]  # each from the bottom up


def random_blocks(count: int, seed: int) -> tuple[htn.Problem, Towers, Towers]:
    """A problem for the bundled blocks domain, with its towers at the start and at the end."""
    chance = random.Random(seed)

    def towers() -> Towers:
        stacks: Towers = []
        for block in chance.sample([f"b{number}" for number in range(count)], count):
            if stacks and chance.random() < 0.9:
                chance.choice(stacks).append(block)
            else:
                stacks.append([block])
        return stacks

    def pairs(name: str, stacks: Towers) -> list[str]:
        return [f"({name} {top} {below})" for own in stacks for below, top in pairwise(own)]

    start, goal = towers(), towers()
    ends = [fact for own in start for fact in (f"(on-table {own[0]})", f"(clear {own[-1]})")]
    problem = htn.Problem(
        state=["hand-empty", *ends, *pairs("on", start), *pairs("wanted", goal)],
        tasks=[f"(build {own[0]})" for own in goal],
        goal=pairs("on", goal),
    )
    return problem, start, goal


def counting(steps: int) -> tuple[htn.Domain, htn.Problem]:
    """A recursion as deep as the plan is long, over a state that grows with every step."""
    tick = htn.Operator(
        name="tick",
        parameters="?n ?m",
        precondition="(at ?n)",
        effect="(not (at ?n)) (at ?m) (seen ?n)",
    )
    methods = [
        htn.Method(
            name="more",
            task="count",
            precondition="(at ?n) (succ ?n ?m)",
            subtasks="(tick ?n ?m) count",
        ),
        htn.Method(name="done", task="count", precondition="(at ?n) (last ?n)"),
    ]
    facts = ["(at 0)", f"(last {steps})", *(f"(succ {n} {n + 1})" for n in range(steps))]
    return htn.Domain(operators=[tick], methods=methods), htn.Problem(state=facts, tasks="count")
