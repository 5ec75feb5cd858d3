"""Small random HTN problems with all four constraints, and their solutions by brute force.

The brute force shares nothing with the engine or the verifier: it tries every decomposition in
every order, and applies the textbook's definitions.
"""

from itertools import combinations, permutations, product

from hypothesis import strategies as st

from htnggp.htn import After, Before, Between, Domain, Method, Operator, Precedence, Problem

FACTS = ["p", "q", "r"]
LITERALS = [*FACTS, *(f"(not {fact})" for fact in FACTS)]
# For each action: what it needs, adds and deletes.
ACTIONS = {
    "set-p": (None, "p", None),
    "swap": ("p", "q", "p"),
    "set-r": ("(not r)", "r", "q"),
    "reset": (None, None, "r"),
}
MAX_LEAVES = 6


def random_network(chance, tasks, sizes):
    subtasks = [chance.choice(tasks) for _ in range(chance.choice(sizes))]
    order = chance.sample(range(len(subtasks)), len(subtasks))
    constraints = [
        Precedence(before=before, after=after)
        for before, after in combinations(order, 2)
        if chance.random() < 0.35
    ]
    for _ in range(chance.choice([0, 0, 1, 1, 2])):
        literal, cut = chance.choice(LITERALS), chance.randint(0, len(order))
        early, late = (
            [node for node in side if chance.random() < 0.7] for side in (order[:cut], order[cut:])
        )
        constraints.append(
            chance.choice(
                [
                    Before(nodes=late, literal=literal),
                    After(nodes=early, literal=literal),
                    Between(start=early, end=late, literal=literal),
                    Between(start=early[:1], end=late[-1:], literal=literal),
                ]
            )
        )
    return {"subtasks": subtasks, "constraints": constraints, "ordered": False}


def random_problem(chance):
    methods = [
        Method(
            name=f"{task}-{number}",
            task=task,
            precondition=chance.choice([None] * 12 + LITERALS),
            **random_network(chance, tasks, sizes),
        )
        for task, tasks, sizes in (
            ("low", [*ACTIONS], [0, 1, 2, 2]),
            ("high", [*ACTIONS, "low", "low"], [1, 2, 2]),
        )
        for number in range(2)
    ]
    operators = [
        Operator(
            name=name,
            precondition=needs,
            effect=[*filter(None, [adds, deletes and f"(not {deletes})"])],
        )
        for name, (needs, adds, deletes) in ACTIONS.items()
    ]
    network = random_network(chance, ["low", "high", "high", "set-p"], [2])
    return Domain(operators=operators, methods=methods), Problem(
        state=[fact for fact in FACTS if chance.random() < 0.5],
        tasks=network.pop("subtasks"),
        goal=chance.choice([None] * 12 + LITERALS),
        **network,
    )


problems = st.randoms(use_true_random=True).map(random_problem)


def holds(state, literal):
    return literal is None or (literal in state if literal in FACTS else literal[5] not in state)


def states_along(start, actions):
    states = [set(start)]
    for needs, adds, deletes in map(ACTIONS.get, actions):
        if not holds(states[-1], needs):
            return None
        states.append(states[-1] - {deletes} | {adds} - {None})
    return states


def is_kept(constraint, extents, whole, states):
    """`extents` gives each node's first and last state, and `whole` those of the network."""
    if constraint.kind == "precedence":
        return extents[constraint.before][1] <= extents[constraint.after][0]
    if constraint.kind == "before":
        first = last = min([extents[node][0] for node in constraint.nodes] or [whole[0]])
    elif constraint.kind == "after":
        first = last = max([extents[node][1] for node in constraint.nodes] or [whole[1]])
    else:
        first = max([extents[node][1] for node in constraint.start] or [whole[0]])
        last = min([extents[node][0] for node in constraint.end] or [whole[1]])
    return first <= last and all(
        holds(state, constraint.literal) for state in states[first : last + 1]
    )


def is_action(node):
    return isinstance(node, str)


def _trees(domain, method, path):
    """Each full decomposition, as a map from paths to methods, or to the names of actions."""
    options = [
        [{(*path, index): task}]
        if task in ACTIONS
        else [
            tree
            for own in domain.methods
            if own.task == task
            for tree in _trees(domain, own, (*path, index))
        ]
        for index, task in enumerate(method.subtasks)
    ]
    for parts in product(*options):
        yield {path: method} | {key: value for part in parts for key, value in part.items()}


def brute_force(domain, problem):
    """Every sequence of actions that solves the problem; None if there are too many to try."""
    root = Method(name="root", task="root", subtasks=problem.tasks, constraints=problem.constraints)
    solutions = set()
    for tree in _trees(domain, root, ()):
        leaves = [path for path, node in tree.items() if is_action(node) or not node.subtasks]
        if len(leaves) > MAX_LEAVES:
            return None
        for order in permutations(leaves):
            actions = tuple(tree[path] for path in order if is_action(tree[path]))
            states = actions not in solutions and states_along(problem.state, actions)
            if states and holds(states[-1], problem.goal) and _fits(tree, order, states):
                solutions.add(actions)
    return solutions


def _fits(tree, order, states):
    extents, done = {}, 0
    for leaf in order:
        first, done = done, done + is_action(tree[leaf])
        for depth in range(len(leaf) + 1):
            extents[leaf[:depth]] = extents.get(leaf[:depth], (first,))[0], done
    for path, method in tree.items():
        if not is_action(method):
            own = [extents[(*path, index)] for index in range(len(method.subtasks))]
            if not holds(states[extents[path][0]], method.precondition):
                return False
            if not all(is_kept(one, own, extents[path], states) for one in method.constraints):
                return False
    return True
