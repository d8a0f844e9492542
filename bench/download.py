"""python -m bench.download FOLDER [NAME ...]"""

import io
import math
import tempfile
import zlib
from pathlib import Path
from urllib.request import urlopen

import click
import numpy as np
import pandas as pd

from bench.sources import SOURCES, Fingerprint, Source

TIMEOUT_SECONDS = 60
# Copies of one table differ in the last digits of their numbers.
SUM_TOLERANCE = 1e-4


class NotReady(Exception):
    """Says why the benchmarks cannot use a table."""


def fingerprint(frame: pd.DataFrame) -> Fingerprint:
    numbers = frame.select_dtypes("number")
    labels = frame.drop(columns=numbers.columns)
    text = ",".join(frame.columns) + labels.to_csv(index=False, lineterminator="\n")
    # The arcsinh keeps columns of large numbers from hiding the others.
    cells = np.arcsinh(numbers.fillna(-1).to_numpy(float)).ravel()
    # Each place has its own weight, because the splits depend on the order of the rows.
    weights = np.cos(np.arange(cells.size))
    weighted_sum = round(float(cells @ weights), 6)
    return Fingerprint(*frame.shape, zlib.crc32(text.encode()), weighted_sum)


def difference(path: Path, expected: Fingerprint) -> str | None:
    """How the file, read as the benchmarks read it, differs from the reference copy."""
    found = fingerprint(pd.read_csv(path))
    if found.n_rows != expected.n_rows:
        return f"it has {found.n_rows} rows, not {expected.n_rows}"
    if found.n_columns != expected.n_columns:
        return f"it has {found.n_columns} columns, not {expected.n_columns}"
    if found.text_crc != expected.text_crc:
        return "its header or its text is not the same"
    if not math.isclose(found.weighted_sum, expected.weighted_sum, abs_tol=SUM_TOLERANCE):
        return "its numbers or their order are not the same"
    return None


def check_existing(path: Path, source: Source) -> None:
    advice = "Delete it to download it again."
    try:
        how = difference(path, source.fingerprint)
    except Exception as error:  # pandas, gzip and the codecs each have their own errors
        raise NotReady(f"cannot read {path}: {error}. {advice}") from error
    if how:
        raise NotReady(f"{path} differs from the reference copy: {how}. {advice}")


def fetch(source: Source) -> pd.DataFrame:
    try:
        with urlopen(source.url, timeout=TIMEOUT_SECONDS) as response:
            content = response.read()
    except Exception as error:  # a cut connection is not an OSError
        raise NotReady(f"cannot download {source.url}: {error}") from error
    try:
        return source.recipe(io.BytesIO(content))
    except Exception as error:  # a proxy's login page can break a recipe in any way
        raise NotReady(f"{source.url} is not the expected table: {error!r}") from error


def download(path: Path, source: Source) -> None:
    frame = fetch(source)
    # A rename within one disk is atomic, so an interrupted command leaves no half file.
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        frame.to_csv(draft, index=False)
        how = difference(draft, source.fingerprint)
        if how:
            aside = path.with_suffix(".differs.csv")  # a name that the benchmarks do not read
            draft.replace(aside)
            raise NotReady(f"the download differs from the reference copy: {how}. See {aside}")
        draft.replace(path)


def provide(name: str, folder: Path) -> str:
    """Make sure that the table is in the folder, and say what that took."""
    existing = sorted(folder.glob(f"{name}.csv*"))  # as `bench.common.table` finds it
    if existing:
        check_existing(existing[0], SOURCES[name])
        return "already there"
    download(folder / f"{name}.csv", SOURCES[name])
    return "downloaded"


@click.command(epilog=f"The names: {', '.join(SOURCES)}.")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(SOURCES)), metavar="[NAME ...]")
def main(folder: Path, names: tuple[str, ...]) -> None:
    """Download the named benchmark tables, or all of them, into FOLDER.

    Each is checked against the copy behind the published figures.
    A file that is already there is checked too, and never replaced.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise click.ClickException(f"Cannot make the folder: {error}") from error
    failed = []
    for name in names or SOURCES:
        try:
            click.echo(f"{name}: {provide(name, folder)}, and matches the reference copy")
        except (NotReady, OSError) as error:
            click.echo(f"{name}: FAILED, {error}", err=True)
            failed.append(name)
    click.echo(f"For the benchmarks, set JAXWOLF_DATA to {folder.resolve()}")
    if failed:
        raise click.ClickException(f"These tables are not ready: {' '.join(failed)}")


if __name__ == "__main__":
    main()
