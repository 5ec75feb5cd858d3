"""All that the page's scripts need to show one plan, as JSON values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict
from itertools import pairwise

from htnggp.analysis.link_tables import Support
from htnggp.budget import Budget
from htnggp.errors import LimitError
from htnggp.htn.verification import stretch
from htnggp.logic.terms import format_term, signature
from htnggp.model.answers import ONLY_ASKED_FOR, UNNEEDED, WITHOUT_LINKS
from htnggp.model.library import StoredMethod
from htnggp.model.plan import Plan
from htnggp.model.tasks import Between, Constraint, Precedence, nodes_of
from htnggp.model.tree import Node, Tree
from htnggp.refiners.plan_links import supports_of
from htnggp.views.analogy_text import headline
from htnggp.views.difference import Side, move_counts
from htnggp.views.film import Film, film_of
from htnggp.views.html import Data, method_data
from htnggp.views.scenes.composing import scene_of
from htnggp.views.scenes.scene import natural
from htnggp.views.text import change_lines, summary

_SECONDS_FOR_LINKS = 10
_FEW_FACTS = 4
_TOO_LONG = "This plan's causal links take too long to trace. `htnggp why --time` can take longer."
_WITHOUT_DOMAIN = "This plan does not say what its moves do. To see its states, give its --domain."
_WITHOUT_RULES = "This plan holds neither its game's rules nor a problem, so it has no states."


def plan_data(
    plan: Plan, domain: object, methods: Sequence[StoredMethod], side: Side | None = None
) -> Data:
    """`methods` are those of a library, of which the page shows the ones that the plan names."""
    film, tree = film_of(plan, domain), plan.tree or _bare_tree(plan)
    supports, links = _links(plan, film, domain)
    goal = {one.condition for one in supports if one.users[-1] > len(plan.moves)}
    named = {node.method for node in plan.nodes}
    relearned = [f"relearned {one.kind} {one.name}: {one.reason}" for one in plan.relearned or ()]
    changes = change_lines(plan, in_full=True)
    reason = [plan.reason] if plan.tree and plan.reason else []
    return {
        "summary": summary(plan),
        "notes": [*reason, *changes, *relearned, *map(headline, plan.analogies or ())],
        "analogies": [one.model_dump() for one in plan.analogies or ()],
        "relearned": [one.model_dump() for one in plan.relearned or ()],
        "methods": [method_data(one) for one in methods if one.name in named],
        "moves": plan.moves,
        "isBare": plan.tree is None,
        "trueTasks": bool(plan.true_tasks),
        "nodes": _nodes(tree, side, film.costs if film else None),
        "film": _film(film, goal) if film else None,
        "withoutStates": _WITHOUT_DOMAIN if plan.problem or plan.python else _WITHOUT_RULES,
        "unneeded": ONLY_ASKED_FOR if plan.problem and plan.problem.tasks else UNNEEDED,
        **links,
    }


def _bare_tree(plan: Plan) -> Tree:
    """The moves, under one task."""
    size = len(plan.moves)
    moves = [Node._trusted(id=n, task=move, step=n) for n, move in enumerate(plan.moves)]
    order = tuple(Precedence._trusted(before=a, after=b) for a, b in pairwise(range(size)))
    root = Node._trusted(
        id=size, task="moves", children=tuple(range(size)), constraints=order, at=0
    )
    return Tree._trusted(root=size, nodes=(root, *moves))


def _links(plan: Plan, film: Film | None, domain: object) -> tuple[list[Support], Data]:
    """The causal links, and the same for the page; or none, and the reason for that."""
    check = Budget(_SECONDS_FOR_LINKS).check_clock
    try:
        supports = supports_of(plan, film.engine if film else None, domain, check)
    except LimitError:
        return [], {"withoutLinks": _TOO_LONG}
    if supports is None:
        return [], {"withoutLinks": WITHOUT_LINKS}
    numbers = {text: n for n, text in enumerate(dict.fromkeys(one.condition for one in supports))}
    links = [(numbers[one.condition], *one[1:]) for one in supports]
    return supports, {"conditions": list(numbers), "links": links}


def _nodes(tree: Tree, side: Side | None, costs: Sequence[float] | None) -> list[Data]:
    """Parents first, each with its depth. Constraints name nodes by their place in this list."""
    extents, walk = tree.extents(), list(tree.walk())
    places = {node.id: place for place, (node, _) in enumerate(walk)}
    counts, prices = move_counts(tree), move_counts(tree, costs) if costs else {}
    # A tree with no orderings at all was written by hand or by another planner, and says nothing.
    has_orderings = any(node.constraints is not None for node in tree.nodes)

    def span(parent: Node, constraint: Constraint) -> Data:
        first, last = stretch(constraint, extents, extents[parent.id])
        return {
            "kind": constraint.kind,
            "nodes": [places[node] for node in nodes_of(constraint)],
            "literal": None if isinstance(constraint, Precedence) else constraint.literal,
            "first": first,
            "last": last,
        }

    def fields(node: Node, depth: int) -> Data:
        own, children = node.constraints or (), node.children or ()
        ordered = {(one.before, one.after) for one in own if isinstance(one, Precedence)}
        is_chain = len(children) > 1 and ordered == set(pairwise(children))
        shown = [one for one in own if not (is_chain and isinstance(one, Precedence))]
        ordered |= {
            (a, b) for one in own if isinstance(one, Between) for a in one.start for b in one.end
        }
        is_loose = has_orderings and not ordered.issuperset(pairwise(children))
        moving = sorted(extents[child] for child in children if counts[child])
        found = {
            **node.model_dump(include={"id", "task", "method", "origin", "bindings", "states"}),
            "depth": depth,
            "first": extents[node.id][0],
            "last": extents[node.id][1],
            "moves": counts[node.id],
            "cost": prices.get(node.id),
            "isMove": node.step is not None or None,
            "isChain": is_chain or None,
            "order": ("partial" if ordered else "none") if is_loose else None,
            "isInterleaved": any(a[1] > b[0] for a, b in pairwise(moving)) or None,
            "constraints": [span(node, one) for one in shown] or None,
            "change": side.changes[node.id] if side else node.change,
            "reason": side.reasons.get(node.id) if side else node.fault,
            "twin": side.twins.get(node.id) if side else None,
        }
        return {name: value for name, value in found.items() if value is not None}

    return [fields(node, depth) for node, depth in walk]


def _film(film: Film, goal: Collection[str]) -> Data:
    play = film.play
    play.goal = frozenset(fact for fact in play.facts if format_term(fact) in goal)
    facts = sorted(play.facts, key=lambda fact: natural(format_term(fact)))
    numbers = {fact: number for number, fact in enumerate(facts)}
    scene = scene_of(play, film.layout())
    fixed = {kind for kind in play.kinds if not play.changes(kind)}
    is_fixed = [signature(f) in fixed or (f[0] == "=" and f not in play.changing) for f in facts]
    # Beside a drawing, many facts that never change would only be in the way.
    sizes = Counter(signature(fact) for fact, flag in zip(facts, is_fixed, strict=True) if flag)
    is_listed = [
        not scene.shows(fact) and not (flag and scene.kind and sizes[signature(fact)] > _FEW_FACTS)
        for fact, flag in zip(facts, is_fixed, strict=True)
    ]
    drawn = {name: value for name, value in vars(scene).items() if not name.startswith("_")}
    return {
        "facts": list(map(format_term, facts)),
        "start": sorted(numbers[fact] for fact in film.start),
        "changes": [sorted(numbers[fact] for fact in change) for change in film.changes],
        "isListed": list(map(int, is_listed)),
        "isFixed": list(map(int, is_fixed)),
        "scene": {
            **drawn,
            "sites": list(map(vars, scene.sites)),
            "looks": list(map(asdict, scene.looks)),
            "marks": [scene.marks.get(fact, ()) for fact in facts],
        },
    }
