"""Typed statements about a game, and the hierarchy of their types, which analogy climbs."""

from htnggp.model.tasks import Frozen

# Each type of statement, and the type above it.
HIERARCHY = {
    **dict.fromkeys(["functional", "numeric", "transitive", "cyclic", "successor"], "relation"),
    **dict.fromkeys(["threat", "hazard"], "danger"),
    **dict.fromkeys(["danger", "obstacle"], "hindrance"),
    **dict.fromkeys(["resource", "exit"], "attraction"),
    **dict.fromkeys(["hindrance", "attraction", "avatar"], "entity"),
    **dict.fromkeys(["counter", "quantity"], "measure"),
    **dict.fromkeys(["coordinates", "places"], "space"),
    **dict.fromkeys(["measure", "space", "latch"], "fluent"),
    **dict.fromkeys(["deadline", "losing-value", "winning-value"], "threshold"),
    **dict.fromkeys(["raises", "lowers"], "influences"),
    **dict.fromkeys(["influences", "moves"], "effect"),
    # What a survey says of a level's actions and objects, for analogy.
    **dict.fromkeys(["deadly", "blocking", "harmful"], "hindrance"),
    **dict.fromkeys(["walks-onto", "takes"], "collects"),
    **dict.fromkeys(["acquires", "stocks-up"], "gains"),
    **dict.fromkeys(["wields", "consumes"], "requires"),
    **dict.fromkeys(["removes", "disarms", "weakens"], "overcomes"),
    **dict.fromkeys(["collects", "gains", "requires", "overcomes"], "effect"),
    **dict.fromkeys(["restores", "drains", "gives-up", "ranks", "vital", "wanted"], "statement"),
    **dict.fromkeys(
        ["relation", "entity", "fluent", "threshold", "effect", "affords", "equivalent", "subgoal"],
        "statement",
    ),
}


class Statement(Frozen):
    type: str
    about: tuple[str, ...]
