"""Domains and problems by path or by bundled name, in JSON or in HDDL, told apart by content."""

import os
from pathlib import Path
from typing import Literal

from htnggp.errors import InputError
from htnggp.files import FilePath, Source, bundled_folder, path_name, read_source
from htnggp.formats import hddl_reader
from htnggp.model.domain import Domain, Problem
from htnggp.model.stored import read_json


def bundled_files() -> dict[str, Path]:
    """The bundled files by name, such as `logistics/cold-chain` and `blocks.library`."""
    folder = bundled_folder("domains")
    return {
        path.relative_to(folder).with_suffix("").as_posix().removesuffix("/domain"): path
        for path in sorted([*folder.glob("*/*.json"), *folder.glob("*.library.json")])
    }


def stored_source(name: FilePath, kind: Literal["domain", "problem", "library"]) -> Source:
    """A file, or a bundled one. `kind` picks the bundled names that an error offers."""
    bundled = bundled_files()
    text = path_name(name)
    if text in bundled and not os.path.isfile(text):
        return read_source(bundled[text])
    if text != "-" and not os.path.exists(text):
        fitting = (one for one in bundled if _kind_of(one) == kind)
        raise InputError(
            f"`{text[:200]}` is neither a file nor a bundled {kind}",
            f"the bundled ones are: {', '.join(fitting)}",
        )
    return read_source(text)


def _kind_of(bundled: str) -> str:
    return "library" if bundled.endswith(".library") else "problem" if "/" in bundled else "domain"


def _is_json(source: Source) -> bool:
    return source.opening == "{"


def is_library(source: Source) -> bool:
    data = read_json(source) if _is_json(source) else None
    return isinstance(data, dict) and data.get("format") == "htnggp-library"


def is_domain(name: str) -> bool:
    """Whether a file is a domain, or else whether a bundled one has this name."""
    if os.path.isfile(name):
        return read_source(name).kind in ("an HDDL domain", "a saved domain")
    return name in bundled_files() and _kind_of(name) == "domain"


def load_domain(domain: FilePath) -> Domain:
    """Read a domain in JSON or HDDL, from a path or by a bundled name."""
    return domain_from(stored_source(domain, "domain"))


def domain_from(source: Source) -> Domain:
    return Domain._from_source(source) if _is_json(source) else hddl_reader.read_domain(source)


def load_problem(problem: FilePath, domain: Domain) -> Problem:
    """Read one of the domain's problems in JSON or HDDL, from a path or by a bundled name."""
    source = stored_source(problem, "problem")
    if _is_json(source):
        return Problem._from_source(source)
    return hddl_reader.read_problem(source, domain)
