"""Domains and problems in HDDL that several tests share."""

import random

from random_networks import brute_force, random_problem

from htnggp.files import Source
from htnggp.formats.hddl_reader import read_domain, read_problem
from htnggp.htn import Domain, Method, Precedence

DOMAIN = """(define (domain Post)
  (:types Letter Box - Thing)
  (:predicates (In ?l - letter ?b - box) (stamped ?l - LETTER))
  (:task Send :parameters (?l - letter))
  (:method by-mail :parameters (?l - letter ?b - box)
    :task (send ?L)
    :subtasks (and (second (drop ?l ?b)) (first (stamp ?l)))
    :ordering (< first second))
  (:action Stamp :parameters (?l - letter) :precondition () :effect (stamped ?l))
  (:action drop :parameters (?l - letter ?b - box)
    :precondition (stamped ?l) :effect (in ?l ?b)))"""


PROBLEM = """(define (problem one) (:domain post)
  (:objects Card - letter red - box)
  (:htn :parameters (?which - letter) :subtasks (SEND ?which))
  (:init)
  (:goal (IN card RED)))"""


def read(domain_text, problem_text):
    domain = read_domain(Source.of("domain.hddl", domain_text))
    return domain, read_problem(Source.of("problem.hddl", problem_text), domain)


GAP = """(define (domain d) (:predicates (p) (q)) (:task t :parameters ())
  (:method m :parameters () :task (t) :precondition (p) :ordered-subtasks (and (a)))
  (:action a :parameters () :precondition (q) :effect ())
  (:action b :parameters () :precondition () :effect (and (not (p)) (q))))"""


GAP_PROBLEM = "(define (problem p) (:htn :subtasks (and (t1 (t)) (t2 (b)))) (:init (p)))"


GARDEN = """(define (domain garden) (:types bot gnome bed)
  (:predicates (by ?r - bot ?b - bed) (wet ?b - bed))
  (:task tend :parameters (?b - bed))
  (:method soak :parameters (?r - bot ?b - bed) :task (tend ?b)
    :ordered-subtasks (water ?r ?b))
  (:action water :parameters (?r - bot ?b - bed)
    :precondition (by ?r ?b) :effect (wet ?b)))"""


MORNING = """(define (problem morning) (:domain garden)
  (:objects tin - bot roses - bed)
  (:htn :ordered-subtasks (tend roses))
  (:init (by tin roses)))"""


def garden(old="", new=""):
    assert old in GARDEN + MORNING
    return read(GARDEN.replace(old, new), MORNING.replace(old, new))


def with_checks_as_tasks(domain):
    """HDDL's own definition: a precondition is a step that precedes the method's subtasks."""
    methods = []
    for method in domain.methods:
        if method.precondition and (size := len(method.subtasks)):
            name = f"check-{method.name}"
            methods.append(Method(name=name, task=name, precondition=method.precondition))
            first = [Precedence(before=size, after=index) for index in range(size)]
            changes = {
                "precondition": None,
                "subtasks": (*method.subtasks, name),
                "constraints": (*method.constraints, *first),
            }
            methods.append(method.model_copy(update=changes))
        else:
            methods.append(method)
    return Domain(operators=domain.operators, methods=methods)


def random_hddl_cases(count):
    """Each with all its solutions."""
    for seed in range(count):
        domain, problem = random_problem(random.Random(seed))
        domain = Domain(**{**dict(domain), "semantics": "hddl"})
        if (solutions := brute_force(with_checks_as_tasks(domain), problem)) is not None:
            yield domain, problem, solutions
