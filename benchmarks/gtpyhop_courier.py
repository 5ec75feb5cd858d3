"""The robot of `examples/courier.py`, written for GTPyhop. It has no costs, which GTPyhop lacks."""

import gtpyhop
from courier import distance


def drive(state, a, b):
    if state.at == a and state.battery >= distance(a, b):
        state.at = b
        state.battery -= distance(a, b)
        return state
    return False


def charge(state):
    if state.at == "dock":
        state.battery = 60
        return state
    return False


def load(state, item, a):
    if state.at == a and state.place[item] == a:
        state.place[item] = "robot"
        return state
    return False


def unload(state, item, a):
    if state.at == a and state.place[item] == "robot":
        state.place[item] = a
        return state
    return False


def carry(state, item, b):
    return state.place[item] == "robot" and [("go", b), ("unload", item, b)]


def fetch(state, item, b):
    a = state.place[item]
    return [("go", a), ("load", item, a), ("go", b), ("unload", item, b)]


def stay(state, b):
    return state.at == b and []


def direct(state, b):
    is_safe = state.battery >= distance(state.at, b) + distance(b, "dock")
    return is_safe and [("drive", state.at, b)]


def recharge(state, b):
    return [("drive", state.at, "dock"), ("charge",), ("drive", "dock", b)]


robot = gtpyhop.Domain("courier")
gtpyhop.declare_actions(drive, charge, load, unload)
gtpyhop.declare_task_methods("deliver", carry, fetch)
gtpyhop.declare_task_methods("go", stay, direct, recharge)
