"""`posbasket import`, `end-of-day`, `imports` and `undo`."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import click

from posbasket.cli.options import FILE_PATH, json_option, shop_option
from posbasket.cli.output import print_json, print_lines, print_to_stderr
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.import_prompts import COLUMN_ROLES, AmbiguousDateOrderError
from posbasket.core.money import round_to_cents
from posbasket.shop import Shop
from posbasket.shop.imports import ImportRecord, ImportSummary, Source


def _parse_columns(_context: click.Context, _option: click.Parameter, assignments: tuple[str, ...]) -> dict[str, str]:
    """Parse the ROLE=HEADER values of `--column` into a mapping from role to header."""
    columns = {}
    for assignment in assignments:
        role, separator, header = assignment.partition("=")
        if role not in COLUMN_ROLES or not separator:
            message = _("“{value}” is not valid. Write ROLE=HEADER, where ROLE is one of: {roles}.")
            raise click.BadParameter(message.format(value=assignment, roles=", ".join(COLUMN_ROLES)))
        columns[role] = header
    return columns


def _parse_answers(_context: click.Context, _option: click.Parameter, assignments: tuple[str, ...]) -> dict[str, str]:
    """Parse the TOPIC=VALUE values of `--answer` into a mapping from topic to value."""
    answers: dict[str, str] = {}
    for assignment in assignments:
        topic, _separator, value = assignment.rpartition("=")  # a topic may quote a cell, which may contain "="
        if not topic or not value:
            message = _("“{value}” is not valid. Write TOPIC=VALUE, such as tax=included.")
            raise click.BadParameter(message.format(value=assignment))
        if answers.setdefault(topic, value) != value:
            raise click.BadParameter(_("“{topic}” has two different answers.").format(topic=topic))
    return answers


_answer_option = click.option(
    "--answer",
    "answers_by_topic",
    multiple=True,
    callback=_parse_answers,
    metavar="TOPIC=VALUE",
    help="The answer to a question that an import asked. It is remembered. May be repeated.",
)


@click.command("import")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--date-order",
    type=click.Choice(["dmy", "mdy", "ymd"]),
    help="Day, month or year first, where the file leaves it open.",
)
@click.option(
    "--column", "columns", multiple=True, callback=_parse_columns, metavar="ROLE=HEADER", help="May be repeated."
)
@_answer_option
@click.option("--inventory", type=FILE_PATH, help="A file of id, tab, name, for baskets that are written as ids.")
@click.option("--products", type=FILE_PATH, help="A product list with a header: names, categories, prices and costs.")
@shop_option
@json_option
def import_files(
    paths: tuple[Path, ...],
    date_order: str | None,
    columns: dict[str, str],
    answers_by_topic: dict[str, str],
    inventory: Path | None,
    products: Path | None,
    shop_path: Path,
    as_json: bool,
) -> None:
    """Import till exports: files, folders or archives. Receipts that are already in are counted once."""
    with Shop.open(shop_path) as shop:
        summary = shop.end_of_day.import_selected_files(
            paths,
            date_order=date_order,
            columns=columns,
            answers_by_topic=answers_by_topic,
            inventory=inventory,
            products=products,
        ).summary
        assert summary
        if as_json:
            print_json(asdict(summary))
        else:
            print_lines(_format_summary(summary))
        print_to_stderr(*summary.notes)
        _finish_import(shop, as_json)


@click.command("end-of-day")
@click.option(
    "--folder", "export_directory", type=click.Path(file_okay=False, exists=True), help="Look here, from now on."
)
@_answer_option
@shop_option
@json_option
def run_end_of_day(
    export_directory: str | None, answers_by_topic: dict[str, str], shop_path: Path, as_json: bool
) -> None:
    """Import the new exports in the export folder, which is that of the first import, and make the daily backup."""
    with Shop.open(shop_path, create=bool(export_directory)) as shop:
        if export_directory:
            shop.update_settings(export_folder=export_directory)
        result = shop.end_of_day.import_new_files(answers_by_topic=answers_by_topic, raise_prompts=False)
        summary = result.summary
        waiting = {file_name: _format_prompt(prompt) for file_name, prompt in result.waiting_files.items()}
        if as_json:
            print_json({"import": summary and asdict(summary), "passed_over": result.skipped_files, "waiting": waiting})
        elif summary or not waiting:
            print_lines(_format_summary(summary) if summary else [_("There is no new export.")])
        print_to_stderr(*(summary.notes if summary else ()))
        for file_name, reason in result.skipped_files.items():
            print_to_stderr(_("Passed over: {file}. {why}").format(file=file_name, why=reason))
        _finish_import(shop, as_json)
    if waiting:
        *other_messages, last_message = waiting.values()
        print_to_stderr(*other_messages)
        raise PosbasketError(last_message)


def _format_prompt(prompt: PosbasketError) -> str:
    if isinstance(prompt, AmbiguousDateOrderError):
        return _("{question} Give it once to `posbasket import`, with that file.").format(question=prompt)
    return str(prompt)


def _finish_import(shop: Shop, as_json: bool) -> None:
    """Print the shop's totals, unless `as_json`, and make the daily backup."""
    status = shop.get_status()  # also with `as_json`: this fills the cache that makes `posbasket status` fast
    if not as_json:
        text = _("The shop now holds {receipts:,} receipts and {products:,} products.")
        print_lines([text.format(receipts=status.receipts, products=status.products)])
    try:
        result = shop.backups.back_up_after_import(lambda: _spawn_backup_process(shop.path))
    except (PosbasketError, OSError) as error:  # the import is committed, so the command still succeeds
        print_to_stderr(_("The import is saved, but today's backup failed. {why}").format(why=error))
    else:
        if result and result.warning:
            print_to_stderr(result.warning)


def _spawn_backup_process(shop_path: Path) -> None:
    """Start `posbasket backup --daily` as a detached process, so that this command need not wait for it."""
    program = [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-m", "posbasket"]
    subprocess.Popen(
        [*program, "backup", "--daily", "--shop", str(shop_path)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _format_receipt_counts(record: ImportRecord) -> str:
    text = _("Receipts: {added:,} new, {updated:,} updated, {known:,} already in")
    return text.format(added=record.receipts_added, updated=record.receipts_updated, known=record.receipts_known)


def _format_record(record: ImportRecord, sources: Sequence[Source]) -> str:
    """Return one line for the import, which ends with the answers that it used."""
    outcome = _("Undone") if record.undone else _format_receipt_counts(record)
    answers = dict.fromkeys(f"{topic}={value}" for source in sources for topic, value in source.answers.items())
    suffix = "  " + _("Answers: {answers}").format(answers=", ".join(answers)) if answers else ""
    return f"{record.id:>4}  {record.made_at}  {', '.join(record.files)}  {outcome}{suffix}"


def _serialize_sources(sources: Sequence[Source]) -> dict[str, object]:
    """Return the JSON keys that describe how an import read its files."""
    return {
        "answers": {topic: value for source in sources for topic, value in source.answers.items()},
        "sources": [
            {
                "files": [file.name for file in source.files],
                "columns": source.columns,
                "date_order": source.date_order or None,
                "answers": source.answers,
                "questions": [asdict(question) for question in source.questions.values()],
            }
            for source in sources
        ],
    }


def _format_summary(summary: ImportSummary) -> Iterator[str]:
    yield _("Import {id}: {files}").format(id=summary.id, files=", ".join(summary.files + summary.tills))
    if summary.rows_read:
        yield _("Rows: {read:,} read, {kept:,} kept").format(read=summary.rows_read, kept=summary.rows_kept)
        for reason, count in summary.rows_skipped.items():
            yield _("  {count:,} skipped: {reason}").format(count=count, reason=reason)
        yield _format_receipt_counts(summary)
    if summary.first_day:
        yield _("Days: {first} to {last}").format(first=summary.first_day, last=summary.last_day)
    if summary.net_sales is not None:
        yield _("Net sales: {amount:,}").format(amount=round_to_cents(summary.net_sales))
    if summary.products_listed:
        yield _("Products listed: {count:,}").format(count=summary.products_listed)
    if summary.newly_hidden:
        yield _("Left out of baskets (`posbasket products show NAME` brings one back):")
        yield from (f"  {name}: {reason}" for name, reason in summary.newly_hidden.items())


@click.command("imports")
@click.argument("import_id", metavar="[ID]", type=int, required=False)
@shop_option
@json_option
def list_imports(import_id: int | None, shop_path: Path, as_json: bool) -> None:
    """List the imports, the newest first. With an ID, list the rows that this import skipped."""
    with Shop.open(shop_path, create=False) as shop:
        if import_id is None:
            records = shop.imports.list_imports()
            readings = shop.imports.get_readings()
            values = [asdict(record) | _serialize_sources(readings.get(record.id, [])) for record in records]
            lines = [_format_record(record, readings.get(record.id, [])) for record in records]
        else:
            skipped_groups = shop.imports.get_skipped_rows(import_id)
            values = [vars(group) for group in skipped_groups]
            lines = [f"{group.file}: {group.reason}: {', '.join(map(str, group.rows))}" for group in skipped_groups]
    if as_json:
        print_json(values)
    else:
        print_lines(lines)


@click.command("undo")
@click.argument("import_id", metavar="ID", type=int)
@shop_option
@json_option
def undo_import(import_id: int, shop_path: Path, as_json: bool) -> None:
    """Undo an import. `posbasket imports` shows the IDs. Receipts that other imports hold too remain."""
    with Shop.open(shop_path, create=False) as shop:
        record = shop.imports.undo_import(import_id)
    if as_json:
        print_json(asdict(record))
    else:
        print_lines([_("Import {id} is undone: {files}").format(id=record.id, files=", ".join(record.files))])
