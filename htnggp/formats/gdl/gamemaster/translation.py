"""The stages of the translation: statements, views read left to right, safe rules, and tables."""

from htnggp.files import Source
from htnggp.formats.gdl.gamemaster.modes import safe_rules
from htnggp.formats.gdl.gamemaster.operations import as_views
from htnggp.formats.gdl.gamemaster.syntax import read_statements
from htnggp.formats.gdl.gamemaster.tables import tables_for
from htnggp.formats.gdl.keywords import LEGAL
from htnggp.formats.gdl.sheet import Sheet
from htnggp.logic.terms import signature


def read_gamemaster(source: Source) -> Sheet | None:
    """The sheet as GDL. None if `legal` always takes a role: classic infix with a stray `::`."""
    sheet = read_statements(source)
    heads = [rule.head for rule in (*sheet.views, *(one.rule for one in sheet.operations))]
    if {kind for kind in map(signature, heads) if kind[0] == LEGAL[0]} == {LEGAL}:
        return None
    untabled = safe_rules(sheet, as_views(sheet))
    rules = dict.fromkeys(sorted(untabled.rules, key=lambda rule: rule.start))
    return Sheet(
        source,
        (*rules, *tables_for(sheet, untabled)),
        sheet.names.spelling,
        tuple(sheet.warnings),
        sheet.names.origins,
    )
