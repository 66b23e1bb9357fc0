"""The labelling page, on data in memory."""

from __future__ import annotations

import hashlib
import html
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from . import _native
from ._frames import Column, as_table, coded, column_of, frame_of, read_csv, warn_of
from ._images import image_files
from ._parameters import n_threads, seed_of, whole
from ._sparse import dense

# The server of each project. It runs in a process of its own, so that it answers while Python is busy.
_servers: dict[Path, subprocess.Popen[bytes]] = {}


class Page:
    """A labelling project whose page is being served, from ``label``.

    The page is served until ``close``, the end of a ``with`` block, or the end of this process. Every
    answer is saved as it is given, and can be read at any time.

    Attributes
    ----------
    url : str
        The page's address, on this machine.
    project : Path
        The project's file, which every ``al`` command for projects takes.
    """

    def __init__(self, url: str, project: Path, ids: pd.Index, n_jobs: int | None) -> None:
        self.url, self.project, self._ids, self._n_jobs = url, project, ids, n_jobs

    def labels(self) -> pd.Series:
        """The class of each row that has been labelled, by its id."""
        labels = dict(_native.project_labels(self.project, n_threads(self._n_jobs)))
        return pd.Series(list(labels.values()), self._index(labels), dtype=str, name="label")

    def predictions(self) -> pd.DataFrame:
        """The table of ``al export``: each row's label or predicted class, and its probabilities."""
        content = _native.export_project(self.project, n_threads(self._n_jobs))
        table = read_csv(content, ["id", "prediction"])
        return table.set_index(self._index(table.pop("id")))

    def wait(self) -> None:
        """Serves until Ctrl+C, as a script must, and then closes the page."""
        with self, suppress(KeyboardInterrupt):
            if server := _servers.get(self.project):
                server.wait()

    def close(self) -> None:
        """Stops serving the page."""
        _stop(self.project)

    def __enter__(self) -> Page:  # noqa: PYI034, since `Self` needs Python 3.11
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Page: open {self.url}>"

    def _repr_html_(self) -> str:
        return f'Open <a href="{html.escape(self.url)}" target="_blank">{html.escape(self.url)}</a>'

    def _index(self, texts: Iterable[str]) -> pd.Index:
        positions = {text: position for position, text in enumerate(_as_texts(self._ids))}
        return self._ids[[positions[text] for text in texts]]


def label(
    X: ArrayLike,
    project: str | os.PathLike[str],
    *,
    images: str | Iterable[Any] | None = None,
    text: str | Iterable[str] | None = None,
    labels: Iterable[Any] | None = None,
    port: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Page:
    """Serves the labelling page for the rows of ``X``, and returns at once.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        The features, which are read as ``AutoClassifier`` reads them. A row's id is its entry in a
        column ``id``, or else in the index, or else its position.
    project : path
        The project's file, which is resumed if it exists. A copy of the data goes beside it, into a
        folder whose name ends in ``.data``.
    images : list, column name or None, default=None
        An image to show for each row, as for ``image_features``. Files stay where they are.
    text : list, column name or None, default=None
        A text to show for each row. Neither it nor the images become features.
    labels : list or None, default=None
        The labels that are known, with ``None`` or NaN for the other rows. Without them, a column such as
        ``label`` is taken for them.
    port : int or None, default=None
        The port on 127.0.0.1; 0 is any that is free. It is usually 8765.
    seed : int, default=0
    n_jobs : int or None, default=None
        Threads to use. ``None`` is all cores.
    """
    project, threads = Path(project).absolute(), n_threads(n_jobs)
    options = ["--threads", str(threads)] + (
        [] if port is None else ["--port", str(whole("port", port, 0, 65535))]
    )
    table, folder = as_table(X), project.with_name(f"{project.name}.data")
    settings: dict[str, Any] = {"show": [], "image": None, "use": [], "seed": seed_of(seed, "seed")}
    if not isinstance(table, pd.DataFrame):
        settings["use"] = [f"feature_{position}" for position in range(table.shape[1])]
        table = pd.DataFrame(dense(table), X.index if isinstance(X, pd.DataFrame) else None, settings["use"])
    table = table.copy(deep=False)
    ids = pd.Index(table.pop("id")) if "id" in table else table.index
    added = {"text": _take(table, "text", text), "image": _take(table, "images", images)}
    added["label"] = _take(table, "labels", labels)
    frame = frame_of(table)
    columns: list[tuple[str, Column]] = [("id", coded(pd.Series(_as_texts(ids))))]
    columns += zip(frame.names or [], frame.columns, strict=True)
    folder.mkdir(exist_ok=True)
    if added["image"] is not None:
        files = image_files(added["image"], folder)
        added["image"] = [file.name if file.parent == folder else str(file) for file in files]
    for name, values in added.items():
        if values is not None and name in table:
            raise ValueError(f"X has a column {name!r} already; pass that name, or rename the column")
        if values is not None:
            columns.append(
                (name, column_of(pd.Series(values)) if name == "label" else coded(pd.Series(values)))
            )
    settings |= {
        "show": [] if added["text"] is None else ["text"],
        "image": None if added["image"] is None else "image",
        "ignore": [name for name in ("text", "image") if added[name] is not None],
        "categorical": frame.categorical,
    }
    warn_of(_init(project, folder, len(table), columns, settings, threads))
    return Page(_serve(project, options), project, ids, n_jobs)


def _take(table: pd.DataFrame, parameter: str, given: Any) -> list[Any] | None:
    """The values that are `given` for each row, or that are taken out of the column of that name."""
    if given is None:
        return None
    if isinstance(given, str) and given not in table:
        raise ValueError(f"{parameter} is {given!r}, but X has no such column")
    values = list(table.pop(given) if isinstance(given, str) else given)
    if len(values) != len(table):
        raise ValueError(f"X has {len(table)} rows, but {parameter} has {len(values)}")
    return values


def _as_texts(ids: pd.Index) -> list[str]:
    return [str(value).strip() for value in ids]


def _init(
    project: Path, folder: Path, n_rows: int, columns: list[Any], settings: dict[str, Any], threads: int
) -> list[str]:
    """Writes the pool for the project. The earlier one stays unless the project takes this one."""
    earlier, draft = set(folder.glob("pool-*.csv")), folder / "draft.csv"
    _native.write_csv(draft, n_rows, columns, threads)
    digest = hashlib.sha256(np.memmap(draft, mode="r")).hexdigest()  # type: ignore[arg-type]
    pool = draft.replace(folder / f"pool-{digest[:16]}.csv")
    try:
        remarks = _native.init_project(project, pool, settings, threads)
    except ValueError:
        if pool not in earlier:
            pool.unlink()
        raise
    _stop(project)
    for file in earlier - {pool}:
        file.unlink()
    return remarks


def _serve(project: Path, options: list[str]) -> str:
    """Starts the project's server, and gives its address."""
    command = [sys.executable, "-m", "al_learn._server", "label", str(project), "--json", *options]
    with tempfile.TemporaryFile() as log:
        # In a session of its own, it is spared when a notebook's cell is interrupted.
        pipe = subprocess.PIPE
        server = _servers[project] = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=log, start_new_session=True
        )
        assert server.stdout
        if line := server.stdout.readline():
            return json.loads(line)["url"]
        _stop(project)
        log.seek(0)
        raise OSError(f"cannot serve the page: {log.read().decode(errors='replace').strip()}")


def _stop(project: Path) -> None:
    if server := _servers.pop(project, None):
        with server:
            server.terminate()
