"""How what a course has learned goes into a library's entry, beside what is there."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from htnggp.learning.chains.agendas import extended, profiles, renamed
from htnggp.learning.chains.writing import form_of, in_order_of_use
from htnggp.logic.terms import unused_name
from htnggp.model.library import Agenda, Entry, StoredMethod, Utility


def learned_chains(entry: Entry | None) -> list[StoredMethod]:
    """The entry's methods that a course taught. They have evidence, and no rank."""
    return [one for one in entry.unranked if one.evidence] if entry and entry.agenda else []


def with_chains(
    entry: Entry, methods: Iterable[StoredMethod], agenda: Agenda, outdated: Collection[str]
) -> Entry:
    """The entry with these methods too, and without the `outdated` ones. Evidence adds up."""
    chains = {form_of(one): one for one in learned_chains(entry) if one.name not in outdated}
    others = [one for one in entry.methods if one not in learned_chains(entry)]
    taken = {one.name for one in (*others, *entry.dropped, *chains.values())}
    names = {}
    for method in methods:
        if known := chains.get(form := form_of(method)):
            evidence = (known.evidence or Utility()) + (method.evidence or Utility())
            chains[form] = known.model_copy(update={"evidence": evidence})
        else:
            chains[form] = method.model_copy(update={"name": unused_name(method.name, taken)})
        names[method.name] = chains[form].name
        taken.add(chains[form].name)
    own, listed = [one for one in others if not one.evidence], in_order_of_use(chains.values())
    update = {
        "methods": (*own, *listed, *(one for one in others if one.evidence)),
        "agenda": extended(renamed(agenda, names), profiles(listed)),
    }
    return entry.model_copy(update=update)
