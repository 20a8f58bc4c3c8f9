"""Read a study from a TOML file or a dictionary, and word its mistakes."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from landslip.errors import InputError, suggestion
from landslip.study.schema import STUDY_FILE, Method, Study

StudyLike = Study | Mapping[str, Any] | str | os.PathLike
SectionType = TypeVar("SectionType", bound=BaseModel)


def load_study(
    study: StudyLike,
    *,
    model: Any = None,
    negatives: str | None = None,
    encoding: str | None = None,
    tune: bool | None = None,
    units: str | None = None,
    validation: str | None = None,
    seed: int | None = None,
) -> Study:
    """Read a study file, or a dictionary of the same shape. The keywords overrule what it says."""
    if isinstance(study, Mapping):
        study = parse_section(Study, study, "The study")
    elif not isinstance(study, Study):
        study = _read(Path(study))

    def changed(section: BaseModel, **given: Any) -> dict[str, Any]:
        stated = {key: getattr(section, key) for key in section.model_fields_set}
        return stated | {key: value for key, value in given.items() if value is not None}

    method = changed(study.model)
    if model is not None:
        chosen = parse_section(Method, model, "model")
        if chosen.name != study.model.name:  # what was set for another model does not carry over
            stale = {"options", "label"} | (set() if chosen.family == "two-class" else {"negatives", "tune"})
            stale |= {"encoding"} if chosen.family in ("bivariate", "floor") else set()
            method = {key: value for key, value in method.items() if key not in stale}
        method |= changed(chosen)
    method |= changed(Method(), negatives=negatives, encoding=encoding, tune=tune)
    settings = changed(study, model=method, validation=changed(study.validation, scheme=validation), seed=seed)
    if units is not None:
        settings["units"] = changed(study.units, kind=units)
    result = parse_section(Study, settings, "The options")
    result._file = study.file
    return result


def _read(path: Path) -> Study:
    path = path / STUDY_FILE if path.is_dir() else path
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        nearby = [file.name for file in path.parent.glob("*.toml")]
        advice = suggestion(path.name, nearby) or "`landslip init FOLDER` writes one."
        raise InputError(f"There is no study file {path}. {advice}") from None
    except OSError as error:
        raise InputError(f"Cannot read the study file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"The study file {path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"The study file {path} is not valid TOML: {error}. Text needs straight quotes, "
            "decimals need a point, and paths need forward slashes."
        ) from None
    study = parse_section(Study, content, str(path), path.resolve().parent)
    study._file = path.resolve()
    return study


def parse_section(kind: type[SectionType], content: Any, source: str, folder: Path = Path()) -> SectionType:
    try:
        return kind.model_validate(content, context={"folder": folder})
    except ValidationError as error:
        by_key: dict[str, str] = {}
        for mistake in error.errors():  # a value that fits no form of a union fails once for each
            by_key.setdefault(*_explain(kind, content, mistake))
        lines = [f"{key}: {text}" if key else text for key, text in by_key.items()]
        gap = " " if len(lines) == 1 else "\n  "
        raise InputError(f"{source}:{gap}{gap.join(lines)}") from None


def _sections(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections(argument)


def _explain(section: type[BaseModel], content: Any, mistake: Mapping[str, Any]) -> tuple[str, str]:
    keys = []
    for part in mistake["loc"]:
        if isinstance(content, Mapping) and part in content:
            keys.append(str(part))
            content = content[part]
            if field := section.model_fields.get(part):
                section = next(_sections(field.annotation), section)
        elif isinstance(content, list) and isinstance(part, int):
            content = content[part]
    if mistake["type"] == "extra_forbidden":
        text = f"unknown key. {suggestion(keys[-1], section.model_fields)}"
    elif mistake["type"] == "value_error":
        text = str(mistake["ctx"]["error"])
    elif mistake["type"] == "literal_error":
        choices = mistake["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        text = f"cannot be {mistake['input']!r}. {suggestion(str(mistake['input']), choices)}"
    else:
        text = f"{mistake['msg']}; got {mistake['input']!r:.80}"
    return ".".join(keys), text
