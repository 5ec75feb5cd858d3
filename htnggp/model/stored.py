"""Models that are files. Each file carries its format and version."""

import json
import re
from dataclasses import replace
from typing import Any, Self, get_args

from pydantic import ValidationError

from htnggp.errors import InputError
from htnggp.files import FilePath, Source, read_source, write_text
from htnggp.model.tasks import Frozen, describe_faults

_STRING_OR_SPACE = re.compile(r'("(?:[^"\\]|\\.)*+"?)|[^\S \n]')


class Stored(Frozen):
    """A model with a file. A subclass lists its `format`, and each `version`, as literals."""

    format: str
    version: int

    @classmethod
    def open(cls, path: FilePath) -> Self:
        return cls._from_source(read_source(path))

    @classmethod
    def _from_source(cls, source: Source) -> Self:
        data = read_json(source)
        wanted = cls.model_fields["format"].default
        newest = max(get_args(cls.model_fields["version"].annotation))
        name, found = source.name, data.get("format") if isinstance(data, dict) else None
        if found is None:
            raise InputError(f'{name} is not an {wanted} file: it lacks "format": "{wanted}"')
        if found != wanted:
            raise InputError(f"{name} is an {found} file, where an {wanted} file is needed")
        version = data.get("version")
        if not isinstance(version, int):
            raise InputError(f'{name} lacks a whole number for "version"')
        if version > newest:
            cause = f"{name} has format version {version}, and this htnggp reads up to {newest}"
            raise InputError(cause, "upgrade htnggp")
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise describe_faults(name, error) from None
        except InputError as error:
            faults = [replace(fault, cause=f"{name}: {fault.cause}") for fault in error.diagnostics]
            raise InputError(faults) from None

    def to_json(self) -> str:
        """One line for each field, and one for each model in a list, so that files diff well."""
        lines = []
        for name, value in self.model_dump(mode="json", exclude_none=True).items():
            if isinstance(value, list) and value and isinstance(value[0], dict):
                text = "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"
            else:
                text = json.dumps(value)
            lines.append(f'  "{name}": {text}')
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def save(self, path: FilePath) -> None:
        write_text(path, self.to_json())


def read_json(source: Source) -> Any:
    text = source.text
    if not text.isascii() or "\f" in text:  # as when it has been copied from a page
        text = _STRING_OR_SPACE.sub(lambda found: found[1] or " ", text)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if source.kind and source.opening != "{":
            raise InputError(f"{source.name} is {source.kind}, not JSON") from None
        cure = "give a file that htnggp saved, or mend it here"
        if text.startswith(("//", "/*", "#"), error.pos):
            cure = "remove this comment: JSON has none"
        elif text.startswith(("```", "~~~"), error.pos):
            cure = "remove the Markdown fence"
        raise InputError(f"not JSON: {error.msg}", cure, source.position(error.pos)) from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"{source.name} cannot be read as JSON: {error}") from None
